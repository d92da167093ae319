"""One module for each command, named after it.

A module's docstring is its help, and the first line its summary. It defines `EXAMPLES`,
`async def run_command(args) -> int` and, if it takes arguments, `add_arguments(parser)`.
"""
