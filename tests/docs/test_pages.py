"""Links resolve, and the commands that prose and help name exist with their options."""

import importlib
import pkgutil
import re
import shlex

import pytest

from app_server.cli import commands
from app_server.cli.arguments import parse_command_line
from tests.docs.pages import MANUAL
from tests.support.schema import ROOT


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", [*MANUAL, "desktop/README.md"])
def test_links_resolve(name):
    page = ROOT / name
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), anchor


@pytest.mark.parametrize("page", MANUAL)
def test_commands_in_prose_exist(page, capsys):
    for line in re.findall(r"`workbench ([^`\n]+)`", (ROOT / page).read_text()):
        try:
            parse_command_line(["1" if word == "N" else word for word in shlex.split(line)])
        except SystemExit as end:
            assert end.code == 0 or "arguments are required" in capsys.readouterr().err, line


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(commands.__path__)])
def test_examples_in_help_parse(name):
    module = importlib.import_module(f"{commands.__name__}.{name}")
    for example in module.EXAMPLES:
        line = re.sub(r'^cd "\$\((.*)\)"$| [<>] \S+$', r"\1", example)
        assert parse_command_line(shlex.split(line)[1:]).run_command is module.run_command
