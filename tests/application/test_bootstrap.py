"""The composition root supplies what each handler declares."""

import asyncio
import inspect
from typing import get_origin

from core.application.bootstrap import Application
from core.application.runtime.method import find_method
from core.application.runtime.method_index import METHOD_MODULES


def test_each_service_parameter_receives_its_annotated_type(database):
    async def check_services():
        async with Application(database) as application:
            for method in map(find_method, METHOD_MODULES):
                annotations = inspect.get_annotations(method.handler)
                for name in method.service_names:
                    expected_type = get_origin(annotations[name]) or annotations[name]
                    assert isinstance(getattr(application, name), expected_type), (method.name, name)

    asyncio.run(check_services())
