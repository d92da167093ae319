"""Command-line parsing. Only the module of the requested command is imported."""

import argparse
import importlib
import pkgutil
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from app_server.cli import commands
from protocol.version import PRODUCT_VERSION

_EPILOG = """\
examples:
  workbench diff                 review the workspace's changes
  workbench trust                allow changes in this project
  workbench discard src/app.py   discard one file's changes
  workbench undo                 restore them

exit status: 0 success, 1 failure, 2 usage error, 3 project not trusted or permission denied,
4 conflict or concurrent modification"""
# Maps a git or shell command name to the equivalent Workbench command.
_COMMAND_SUGGESTIONS = {
    "add": "stage",
    "reset": "unstage",
    "checkout": "discard",
    "mv": "move",
    "rm": "delete",
    "init": "trust",
    "merge": "worktree merge",
    "redo": "undo ID",
}


def parse_command_line(argv: list[str]) -> argparse.Namespace:
    """Parse `argv`, or exit with help or a usage error.

    In the result, `run_command` is the command's entry point and `usage_error` exits with a usage error.
    """
    command_names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    parser = _create_parser("workbench", add_help=False, usage="%(prog)s [options] COMMAND ...")
    parser.add_argument("-h", "--help", action="store_true", help="show this help, or a command's")
    parser.add_argument("--version", action="version", version=f"workbench {PRODUCT_VERSION}")
    parser.add_argument("command_args", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    global_options = vars(parser.parse_args(argv))
    is_help_requested, command_args = global_options.pop("help"), global_options.pop("command_args")
    if command_args[:1] == ["help"]:
        is_help_requested, command_args = True, command_args[1:]
    if not command_args:
        _show_overview(parser, command_names)
    name, *remaining_args = command_args
    if name not in command_names:
        parser.error(_format_unknown_command(name, command_names))
    defaults = {"directory": ".", "database": None, "json": False} | global_options
    return _parse_command(name, ["--help"] if is_help_requested else remaining_args, defaults)


def _parse_command(name: str, command_args: list[str], defaults: dict[str, object]) -> argparse.Namespace:
    module = _import_command(name)
    parser = _create_parser(f"workbench {name}")
    parser.description = module.__doc__
    parser.epilog = "examples:\n" + "\n".join(f"  {example}" for example in module.EXAMPLES)
    parser.set_defaults(**defaults, run_command=module.run_command, usage_error=parser.error)
    if hasattr(module, "add_arguments"):
        module.add_arguments(parser)
    args, unparsed_args = parser.parse_known_args(command_args)
    if not unparsed_args:
        return args
    # Only the intermixed parser accepts `diff a --stat b`, and only the plain one `grep -- --force`.
    return (
        parser.parse_args(command_args)
        if unparsed_args[0].startswith("-")
        else parser.parse_intermixed_args(command_args)
    )


def _create_parser(name: str, *, add_help: bool = True, usage: str | None = None) -> argparse.ArgumentParser:
    """Create a parser with the global options, which are accepted before or after any command."""
    parser = argparse.ArgumentParser(
        name, usage, add_help=add_help, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    global_options = parser.add_argument_group("global options", argument_default=argparse.SUPPRESS)
    global_options.add_argument(
        "-C", dest="directory", metavar="PATH", help="run as if started in this directory"
    )
    global_options.add_argument(
        "--database",
        type=Path,
        metavar="PATH",
        help="default: $WORKBENCH_DATABASE, else in your data directory",
    )
    global_options.add_argument("--json", action="store_true", help="print results and errors as JSON")
    return parser


def _show_overview(parser: argparse.ArgumentParser, command_names: list[str]) -> NoReturn:
    summaries = "\n".join(
        f"  {name:<12}{(_import_command(name).__doc__ or '').splitlines()[0]}" for name in command_names
    )
    parser.description = (
        f"Review, test and undo what coding agents do to a repository.\n\ncommands:\n{summaries}"
    )
    parser.epilog = _EPILOG
    parser.print_help()
    parser.exit()


def _format_unknown_command(name: str, command_names: list[str]) -> str:
    import difflib

    suggestion = _COMMAND_SUGGESTIONS.get(name) or "".join(
        difflib.get_close_matches(name.lower(), command_names, 1)
    )
    hint = f"Did you mean `workbench {suggestion}`?" if suggestion else "`workbench --help` lists them."
    return f"there is no command {name!a}. {hint}"


def _import_command(name: str) -> ModuleType:
    return importlib.import_module(f"{commands.__name__}.{name}")
