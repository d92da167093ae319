"""A directory named `owner__name`, as GitHub would describe and serve it."""

import base64
import gzip
import hashlib
import io
import os
import subprocess
import tarfile
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urljoin

from tests.fakes.loopback import Reply

TIMESTAMP = "2024-01-01T00:00:00Z"
_USER_LINKS = (
    "avatar events followers following gists html organizations received_events repos starred subscriptions"
)
_REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "
    "downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels "
    "languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags "
    "teams trees"
)


@dataclass
class Repository:
    directory: Path
    api: str
    fields: dict = field(default_factory=dict)
    """Overrides in its record, such as `private`, `size` or `topics`."""
    issues: list = field(default_factory=list)
    former_names: list = field(default_factory=list)
    tags: list = field(default_factory=list)
    export_ignored: list = field(default_factory=list)

    @property
    def name(self):
        return self.directory.name.replace("__", "/", 1)

    @property
    def url(self):
        """On the fake itself, so that no link or clone leads to the real GitHub."""
        return urljoin(self.api, f"/{self.name}")

    @property
    def id(self):
        return zlib.crc32(self.name.encode())

    @cached_property
    def files(self):
        found = {}
        for directory, directories, names in os.walk(self.directory):
            directories[:] = [name for name in directories if name != ".git"]
            for path in (Path(directory, name) for name in names):
                if not path.is_symlink():
                    found[path.relative_to(self.directory).as_posix()] = path.read_bytes()
        return dict(sorted(found.items()))

    @cached_property
    def commit(self):
        if (self.directory / ".git").exists():
            return subprocess.check_output(
                ["git", "rev-parse", "HEAD"], cwd=self.directory, text=True
            ).strip()
        return hashlib.sha1(repr(self.files).encode()).hexdigest()

    @cached_property
    def readme_path(self):
        return next((path for path in self.files if path.lower().partition(".")[0] == "readme"), None)

    @cached_property
    def readme(self):
        return self.files.get(self.readme_path, b"").decode(errors="replace").lower()

    @cached_property
    def searchable_files(self):
        return {path: data.lower() for path, data in self.files.items() if len(data) < 384 * 1024}

    @cached_property
    def archive(self):
        """As `git archive` writes it: one top directory, and the commit in the global header."""
        output = io.BytesIO()
        with tarfile.open(
            fileobj=output, mode="w:gz", compresslevel=1, pax_headers={"comment": self.commit}
        ) as tar:
            for path, data in self.files.items():
                if path in self.export_ignored:
                    continue
                member = tarfile.TarInfo(f"{self.name.replace('/', '-')}-{self.commit[:7]}/{path}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        return output.getvalue()

    def build_user(self):
        login = self.name.partition("/")[0]
        url = f"{self.api}/users/{login}"
        links = {f"{link}_url": url for link in _USER_LINKS.split()}
        return links | {
            "login": login,
            "id": 1,
            "node_id": "U",
            "gravatar_id": "",
            "site_admin": False,
            "type": "User",
            "url": url,
        }

    def build_minimal_record(self):
        url = f"{self.api}/repos/{self.name}"
        return {f"{link}_url": url for link in _REPOSITORY_LINKS.split()} | {
            "id": self.id,
            "node_id": "R",
            "name": self.name.partition("/")[2],
            "full_name": self.name,
            "owner": self.build_user(),
            "private": self.fields.get("private", False),
            "html_url": self.url,
            "description": self.fields.get("description"),
            "fork": False,
            "url": url,
        }

    def build_record(self):
        counts = "forks forks_count open_issues open_issues_count stargazers_count watchers watchers_count"
        flags = "has_downloads has_issues has_projects has_wiki has_pages has_discussions archived disabled"
        return (
            self.build_minimal_record()
            | dict.fromkeys([*counts.split(), "network_count", "subscribers_count"], 0)
            | dict.fromkeys(flags.split(), False)
            | dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], self.url)
            | dict.fromkeys(["mirror_url", "homepage", "language", "license"])
            | dict.fromkeys(["created_at", "updated_at", "pushed_at"], TIMESTAMP)
            | {"default_branch": "main", "topics": [], "size": -(-sum(map(len, self.files.values())) // 1024)}
            | self.fields
        )

    def build_entry(self, path):
        data = self.files[path]
        url = f"{self.api}/repos/{self.name}/contents/{path}"
        sha = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
        return {
            "name": path.rpartition("/")[2],
            "path": path,
            "sha": sha,
            "url": url,
            "git_url": url,
            "html_url": url,
        }

    def build_content(self, path):
        entry, data = self.build_entry(path), self.files[path]
        return entry | {
            "type": "file",
            "size": len(data),
            "encoding": "base64",
            "content": base64.encodebytes(data).decode(),
            "download_url": entry["url"],
            "_links": dict.fromkeys(["git", "html", "self"], entry["url"]),
        }

    def build_tree(self):
        entries = [
            {
                "path": path,
                "mode": "100644",
                "type": "blob",
                "sha": self.build_entry(path)["sha"],
                "size": len(data),
            }
            for path, data in self.files.items()
        ]
        return {"sha": self.commit, "tree": entries[:100_000], "truncated": len(entries) > 100_000}

    def build_issue(self, number):
        url = f"{self.api}/repos/{self.name}/issues/{number}"
        return (
            dict.fromkeys(["url", "comments_url", "events_url", "html_url", "labels_url"], url)
            | dict.fromkeys(["assignee", "closed_at", "milestone"])
            | {
                "id": number,
                "node_id": "I",
                "number": number,
                "title": self.issues[number - 1],
                "user": self.build_user(),
            }
            | {"comments": 0, "labels": [], "state": "open", "locked": False, "author_association": "NONE"}
            | {
                "created_at": TIMESTAMP,
                "updated_at": TIMESTAMP,
                "repository_url": f"{self.api}/repos/{self.name}",
            }
        )

    def serve_git(self, service, request):
        """Answer `request` for `service` in version 2 of git's smart HTTP protocol. The directory must be a
        checkout.
        """
        options = ["--advertise-refs"] if service == "info/refs" else []
        output = subprocess.check_output(
            ["git", "upload-pack", "--stateless-rpc", *options, self.directory],
            input=gzip.decompress(request.body) if "content-encoding" in request.headers else request.body,
            env=os.environ | {"GIT_PROTOCOL": "version=2"},
        )
        kind = "advertisement" if options else "result"
        return Reply(200, output, {"Content-Type": f"application/x-git-upload-pack-{kind}"})
