"""Normalizes the keys of user-written JSON: `must_have`, `MustHave` and `MUST-HAVE` all become `mustHave`."""

import re
from typing import Any, get_args, get_origin

from pydantic import BaseModel


def fold_key(name: str) -> str:
    """Return `name` in lower case, without hyphens, underscores or whitespace."""
    return re.sub(r"[-_\s]", "", name).lower()


def normalize_keys(value: Any, annotation: Any) -> Any:
    """Return `value` with each key replaced by the matching field alias of the models in `annotation`.

    Unknown keys, and values that do not match `annotation`, are unchanged.
    """
    origin, type_arguments = get_origin(annotation), get_args(annotation)
    if origin is list and isinstance(value, list):
        return [normalize_keys(item, type_arguments[0]) for item in value]
    if not isinstance(value, dict):
        return value
    if origin is dict:
        return {key: normalize_keys(item, type_arguments[1]) for key, item in value.items()}
    models = (
        model
        for model in (annotation, *type_arguments)
        if isinstance(model, type) and issubclass(model, BaseModel)
    )
    field_annotations = {
        field.alias or name: field.annotation
        for model in models
        for name, field in model.model_fields.items()
    }
    aliases = {fold_key(name): name for name in field_annotations}
    result: dict[str, Any] = {}
    for key, item in value.items():
        name = aliases.get(fold_key(key), str(key))
        # If two keys normalize to the same alias, neither may overwrite the other.
        name = key if name in value or name in result else name
        result[name] = normalize_keys(item, field_annotations.get(name))
    return result
