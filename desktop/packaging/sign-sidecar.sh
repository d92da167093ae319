#!/bin/sh
# Signs the frozen sidecar in FOLDER from the inside out. Tauri then signs the app around it.
# Usage: sign-sidecar.sh FOLDER IDENTITY   ("-" signs ad hoc)
set -eu
folder=$1
identity=$2

sign() {
    if [ "$identity" = - ]; then
        # The hardened runtime loads only libraries of its own team, and ad hoc code has none.
        codesign --force --sign - "$1"
    else
        codesign --force --sign "$identity" --options runtime --timestamp "$1"
    fi
}

# find follows no symlink, so each file is signed once and the links stay links.
find "$folder/_internal" -type f | while IFS= read -r path; do
    case $(file -b "$path") in
        *Mach-O*) sign "$path" ;;
    esac
done
# PyInstaller signs the library in Python.framework, but not the framework itself.
find "$folder/_internal" -depth -type d -name '*.framework' | while IFS= read -r path; do
    sign "$path"
done
sign "$folder/workbench"
codesign --verify --strict "$folder/workbench"
