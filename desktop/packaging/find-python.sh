#!/bin/sh
# Usage: find-python.sh [--libpython] COMMAND...
# Prints the path of the first COMMAND that is Python 3.14 or later. With --libpython it must also have the
# shared library that PyInstaller needs.

needs_libpython=
if [ "$1" = --libpython ]; then
    needs_libpython=1
    shift
fi
for command; do
    # pyenv resolves a command by directory: to the user's default in /, and by .python-version in the checkout.
    for directory in / .; do
        (cd "$directory" && "$command" -I - "$needs_libpython") 2>/dev/null <<'PYTHON' && exit 0
import glob, os, sys
from sysconfig import get_config_var

assert sys.version_info >= (3, 14)
if sys.argv[1] and not get_config_var("PYTHONFRAMEWORK"):
    library = os.path.join(get_config_var("LIBDIR"), "libpython" + get_config_var("LDVERSION"))
    assert glob.glob(library + ".so*") or glob.glob(library + ".dylib")
print(os.path.realpath(sys.executable))
PYTHON
    done
done
exit 1
