"""The entry point of `workbench`. It imports almost nothing, because agents run `workbench hook` at every tool call."""

import sys

_OPTIONS_WITH_VALUE = ("-C", "--database")


def main() -> int:
    argv = sys.argv[1:]
    options, operands = _split_arguments(argv)
    if operands[:1] == ["hook"] and options.keys().isdisjoint(("-h", "--help")):
        from app_server.hook.client import run_hook

        run_hook(operands[1:], options.get("--database"))

    from app_server.cli.runner import run_command_line

    return run_command_line(argv)


def _split_arguments(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the options and operands of `argv`. Unlike argparse, which exits with status 2, it rejects nothing."""
    options, operands = {}, []
    remaining_args = iter(argv)
    for argument in remaining_args:
        if argument in _OPTIONS_WITH_VALUE:
            options[argument] = next(remaining_args, "")
        elif argument.startswith("-"):
            name, _, value = argument.partition("=")
            options[name] = value
        else:
            operands.append(argument)
    return options, operands
