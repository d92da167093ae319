"""Chooses remotes and remote branches from git's configuration."""

from collections.abc import Mapping
from typing import NamedTuple

from core.domain.remotes.urls import redact_credentials
from protocol.errors import WorkbenchError

_FALSE_VALUES = ("false", "no", "off", "0", "")


def is_true(value: str | None) -> bool:
    """Return whether the configuration `value` is set, and is not one of git's spellings of false."""
    return (value or "").lower() not in _FALSE_VALUES


class BranchAddress(NamedTuple):
    """A branch of a remote. `tracking_ref` is the local ref that records its commit."""

    remote: str
    branch: str
    tracking_ref: str

    @property
    def name(self) -> str:
        return f"{self.remote}/{self.branch}"


class RemoteConfig:
    """Git's configuration, as a map from each canonical key to its values in order."""

    def __init__(self, values: Mapping[str, list[str]]) -> None:
        self._values = values
        self.remotes = [
            key.removeprefix("remote.").removesuffix(".url")
            for key in values
            if key.startswith("remote.") and key.endswith(".url") and key.count(".") > 1
        ]

    def get_value(self, key: str) -> str | None:
        return self._values[key][-1] if key in self._values else None

    def get_pull_rebase(self, branch: str) -> str | None:
        return self.get_value(f"branch.{branch}.rebase") or self.get_value("pull.rebase")

    def should_check_submodules(self) -> bool:
        """Return whether `git push` would check or push the commits of submodules."""
        return is_true(self.get_value("push.recursesubmodules") or self.get_value("submodule.recurse"))

    def require_remote(self, remote: str | None) -> str:
        """Return `remote`, or raise INVALID_REQUEST unless it is the name of a configured remote."""
        if remote is not None and remote in self.remotes:
            return remote
        problem = (
            f"{redact_credentials(remote)} is not the name of a remote" if remote else "No remote is chosen"
        )
        remedy = (
            f"Pass one of these as `remote`: {', '.join(self.remotes[:20])}."
            if self.remotes
            else "Add one with `git remote add origin URL`."
        )
        raise WorkbenchError("INVALID_REQUEST", f"{problem}. {remedy}")

    def find_fetch_remote(self, branch: str | None) -> str | None:
        """Return the remote that `branch` tracks, else `origin`, else the only remote."""
        if (remote := self.get_value(f"branch.{branch}.remote")) and branch and remote != ".":
            return remote
        if len(self.remotes) == 1:
            return self.remotes[0]
        return "origin" if "origin" in self.remotes else None

    def find_push_remote(self, branch: str) -> str | None:
        return (
            self.get_value(f"branch.{branch}.pushremote")
            or self.get_value("remote.pushdefault")
            or self.find_fetch_remote(branch)
        )

    def find_upstream(self, branch: str) -> BranchAddress | None:
        """Return the branch of a named remote that `branch` tracks."""
        remote, ref = (
            self.get_value(f"branch.{branch}.remote"),
            self.get_value(f"branch.{branch}.merge") or "",
        )
        if remote is None or remote not in self.remotes or not ref.startswith("refs/heads/"):
            return None
        return self.build_address(remote, ref.removeprefix("refs/heads/"))

    def split_remote_prefix(self, ref: str) -> BranchAddress | None:
        """Return the branch that `ref` names, if it has the form `origin/main`."""
        name = ref.removeprefix("refs/remotes/")
        remote = max(
            (remote for remote in self.remotes if name.startswith(f"{remote}/")), key=len, default=None
        )
        return self.build_address(remote, name.removeprefix(f"{remote}/")) if remote else None

    def build_address(self, remote: str, branch: str) -> BranchAddress:
        """Return the address of `branch`, with the conventional tracking ref if no refspec gives it one."""
        return BranchAddress(
            remote, branch, self.map_to_tracking_ref(remote, branch) or f"refs/remotes/{remote}/{branch}"
        )

    def map_to_tracking_ref(self, remote: str, branch: str) -> str | None:
        """Return the ref under `refs/remotes/` that the fetch refspecs of `remote` map `branch` to."""
        ref = f"refs/heads/{branch}"
        for refspec in self._values.get(f"remote.{remote}.fetch", []):
            source, _, destination = refspec.removeprefix("+").partition(":")
            prefix, wildcard, suffix = source.partition("*")
            is_match = ref.startswith(prefix) and ref.endswith(suffix) if wildcard else ref == source
            if is_match and destination.startswith("refs/remotes/"):
                return destination.replace("*", ref.removeprefix(prefix).removesuffix(suffix))
        return None
