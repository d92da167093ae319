"""A fake GitHub that serves a directory of `owner__name` directories, under GitHub's documented limits.

To try searches by hand: python -m tests.fakes.github DIRECTORY [--latency SECONDS]
"""

import argparse
import re
import threading
import time
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from tests.fakes.loopback import Loopback, Reply
from tests.fakes.repository import Repository

TOKEN = "ghp_fakeGitHubTestToken0123456789"
# Requests without and with a token, and the window in seconds.
LIMITS = {
    "core": (60, 5000, 3600),
    "search": (10, 30, 60),
    "code_search": (0, 10, 60),
    "graphql": (0, 5000, 3600),
}
NOT_FOUND = Reply(404, {"message": "Not Found"})


def _make_validation_error(message):
    return Reply(422, {"message": message, "documentation_url": "https://docs.github.com/rest/search"})


class GitHub(Loopback):
    def __init__(self, directory, prefix=""):
        super().__init__()
        self.prefix = prefix
        self.api = self.url + prefix
        self.repositories = {
            repository.name: repository
            for repository in (Repository(path, self.api) for path in sorted(Path(directory).glob("*__*")))
        }
        self.downloads = Downloads(self)
        self.used = Counter()
        self._resets = {}
        self._counting = threading.Lock()

    def __enter__(self):
        self.downloads.__enter__()
        return super().__enter__()

    def __exit__(self, *error):
        self.downloads.__exit__(*error)
        super().__exit__(*error)

    def get_environment(self, token=False, download_hosts=False):
        """Return the variables that point search at this fake. `download_hosts` adds the quota-free download
        hosts.
        """
        hosts = {
            "GITHUB_ARCHIVE_URL": f"{self.downloads.url}/codeload",
            "GITHUB_RAW_URL": f"{self.downloads.url}/raw",
        }
        return (
            {"GITHUB_API_URL": self.api}
            | ({"GITHUB_TOKEN": TOKEN} if token else {})
            | (hosts if download_hosts else {})
        )

    def handle_request(self, request):
        if clone := re.fullmatch(r"/([^/]+/[^/]+)/(info/refs|git-upload-pack)", request.path):
            repository = self.repositories.get(clone[1])
            if repository and (repository.directory / ".git").exists():
                return repository.serve_git(clone[2], request)
            return Reply(401, b"Repository not found.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        path = request.path.removeprefix(self.prefix)
        if request.path == self.prefix.removesuffix("/v3") + "/graphql":
            resource = "graphql"
        else:
            resource = (
                "code_search"
                if path == "/search/code"
                else "search"
                if path.startswith("/search/")
                else "core"
            )
        authorization = request.headers.get("authorization")
        if authorization not in (None, f"Bearer {TOKEN}"):
            return Reply(401, {"message": "Bad credentials"})
        if "user-agent" not in request.headers:
            return Reply(403, {"message": "Please make sure your request has a User-Agent header"})
        has_token = authorization is not None
        if not LIMITS[resource][has_token]:
            return Reply(401, {"message": "Requires authentication"})
        is_allowed, headers = self._charge_quota(resource, has_token)
        if not is_allowed:
            reply = Reply(403, {"message": "API rate limit exceeded"})
        elif resource == "graphql":
            reply = self._serve_graphql(request.json()["query"])
        elif resource == "core":
            reply = self._serve_repository(path, request, has_token)
        else:
            reply = self._serve_search(path.removeprefix("/search/"), request.query, has_token)
        return Reply(reply.status, reply.body, reply.headers | headers)

    def _charge_quota(self, resource, has_token):
        limit, window = LIMITS[resource][has_token], LIMITS[resource][2]
        with self._counting:
            if time.time() >= self._resets.setdefault(resource, int(time.time()) + window):
                self._resets[resource], self.used[resource] = int(time.time()) + window, 0
            self.used[resource] += 1
            return self.used[resource] <= limit, {
                "x-ratelimit-limit": limit,
                "x-ratelimit-remaining": max(limit - self.used[resource], 0),
                "x-ratelimit-reset": self._resets[resource],
                "x-ratelimit-resource": resource,
            }

    def _serve_search(self, kind, query, has_token):
        text, size, page = (
            query.get("q", ""),
            min(int(query.get("per_page", 30)), 100),
            int(query.get("page", 1)),
        )
        terms = [term.strip('"').lower() for term in re.findall(r'"[^"]*"|\S+', text)]
        qualifiers = [term for term in terms if ":" in term]
        words = [term for term in terms if ":" not in term]
        if not terms or len(" ".join(words)) > 256 or len(re.findall(r"\b(?:AND|OR|NOT)\b", text)) > 5:
            return _make_validation_error("Validation Failed")
        if page * size > 1000:
            return _make_validation_error("Only the first 1000 search results are available")
        if kind == "issues" and "is:issue" not in qualifiers:
            return _make_validation_error("Query must include 'is:issue' or 'is:pull-request'")
        finder = {"repositories": _find_repositories, "code": _find_code, "issues": _find_issues}.get(kind)
        if finder is None:
            return NOT_FOUND
        sees_private = has_token and "is:public" not in qualifiers
        hits = [
            hit
            for repository in self.repositories.values()
            if sees_private or not repository.fields.get("private")
            for hit in finder(repository, words, qualifiers)
        ]
        hits.sort(key=lambda hit: -hit["score"])
        found = {
            "total_count": len(hits),
            "incomplete_results": False,
            "items": hits[(page - 1) * size :][:size],
        }
        return Reply(200, found | ({"search_type": "lexical"} if kind == "issues" else {}))

    def _serve_repository(self, path, request, has_token):
        match = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?", path)
        if not match:
            return NOT_FOUND
        name, number, rest = match.groups("")
        for repository in self.repositories.values():
            if name in repository.former_names:
                url = f"{self.api}/repositories/{repository.id}{rest}"
                return Reply(301, {"message": "Moved Permanently", "url": url}, {"Location": url})
            is_visible = has_token or not repository.fields.get("private")
            if is_visible and (name.lower() == repository.name.lower() or number == str(repository.id)):
                return self._serve_resource(repository, rest, request)
        return NOT_FOUND

    def _serve_resource(self, repository, rest, request):
        kind, _, argument = rest.removeprefix("/git").removeprefix("/").partition("/")
        ref = request.query.get("ref", "HEAD") if kind in ("readme", "contents") else argument
        if not kind:
            return Reply(200, repository.build_record())
        if not repository.files and kind in ("commits", "trees"):
            return Reply(409, {"message": "Git Repository is empty."})
        if ref not in _list_refs(repository):
            return NOT_FOUND
        if kind == "tarball":
            return Reply(
                302,
                b"",
                {"Location": f"{self.downloads.url}/codeload/{repository.name}/legacy.tar.gz/{quote(ref)}"},
            )
        if kind == "commits" and request.headers["accept"] == "application/vnd.github.sha":
            return Reply(200, repository.commit.encode())
        if kind == "trees":
            return Reply(200, repository.build_tree())
        path = repository.readme_path if kind == "readme" else argument if kind == "contents" else None
        return Reply(200, repository.build_content(path)) if path in repository.files else NOT_FOUND

    def _serve_graphql(self, query):
        blobs = re.findall(r'(\w+): object\(expression: "HEAD:([^"]+)"\)', query)
        data = {}
        for alias, owner, name in re.findall(
            r'(\w+): repository\(owner: "([^"]+)", name: "([^"]+)"\)', query
        ):
            repository = self.repositories.get(f"{owner}/{name}")
            data[alias] = repository and {
                field: {"text": repository.files[path].decode(errors="replace")}
                if path in repository.files
                else None
                for field, path in blobs
            }
        return Reply(200, {"data": data})


class Downloads(Loopback):
    """codeload and raw.githubusercontent.com: another origin, with no API quota."""

    def __init__(self, github):
        super().__init__()
        self._github = github

    def handle_request(self, request):
        _, host, owner, name, rest = request.path.split("/", 4)
        repository = self._github.repositories.get(f"{owner}/{name}")
        if repository is None or not repository.files:
            return NOT_FOUND
        first, _, second = rest.partition("/")
        if host == "codeload" and second in repository.tags:
            return Reply(300, b"the given path has multiple possibilities")
        if host == "codeload" and second in _list_refs(repository):
            return Reply(200, repository.archive, {"Content-Type": "application/x-gzip"})
        if host == "raw" and first in _list_refs(repository) and second in repository.files:
            return Reply(200, repository.files[second])
        return NOT_FOUND


def _list_refs(repository):
    branch = repository.fields.get("default_branch", "main")
    return "HEAD", branch, f"heads/{branch}", f"refs/heads/{branch}", repository.commit


def _find_repositories(repository, words, qualifiers):
    topics = repository.fields.get("topics", [])
    fields = {
        "name": repository.name,
        "description": repository.fields.get("description", ""),
        "topics": " ".join(topics),
        "readme": repository.readme,
    }
    scope = next((one[3:] for one in qualifiers if one.startswith("in:")), "name,description,topics")
    text = " ".join(fields[name] for name in scope.split(",")).lower()
    expected_topics = [
        qualifier.removeprefix("topic:") for qualifier in qualifiers if qualifier.startswith("topic:")
    ]
    if all(word in text for word in words) and all(topic in topics for topic in expected_topics):
        yield repository.build_record() | {"score": sum(min(text.count(word), 5) for word in words)}


def _find_code(repository, words, qualifiers):
    for path, data in repository.searchable_files.items():
        if all(word.encode() in data for word in words):
            yield repository.build_entry(path) | {"repository": repository.build_minimal_record(), "score": 1}


def _find_issues(repository, words, qualifiers):
    for number, title in enumerate(repository.issues, 1):
        if all(word in title.lower() for word in words):
            yield repository.build_issue(number) | {"score": 1}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory")
    parser.add_argument("--latency", type=float, default=0)
    arguments = parser.parse_args()
    with GitHub(arguments.directory) as github:
        github.latency = github.downloads.latency = arguments.latency
        print(f"GITHUB_API_URL={github.api}\nGITHUB_TOKEN={TOKEN}", flush=True)
        threading.Event().wait()
