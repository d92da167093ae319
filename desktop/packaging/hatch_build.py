"""The Hatch build hook that builds the Inspector and adds it to the wheel."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InspectorBuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Workbench needs Node.js 26 or later, and npm is not on PATH.")
        desktop_directory = Path(self.root, "desktop")
        if not (desktop_directory / "node_modules").is_dir():
            subprocess.run(
                [npm, "ci", "--include=dev", "--no-audit", "--no-fund"], cwd=desktop_directory, check=True
            )
        subprocess.run([npm, "run", "build"], cwd=desktop_directory, check=True)
        build_data["artifacts"].append("/app_server/inspector/")
