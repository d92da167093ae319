"""A git host on loopback: the real `git http-backend`, and the part of GitHub's GraphQL API that `gh pr` uses.

It also answers as an HTTP proxy, so that git and `gh` reach it under a host name without a port.
"""

import base64
import os
import re
import subprocess

from tests.fakes.loopback import Loopback, Reply
from tests.support.repo import Repo, clean_environment

# The only host that gh addresses without TLS.
HOST = "github.localhost"
USER, PASSWORD, GH_TOKEN = "ada", "correct-horse-9", "dummy-token"
REPOSITORY = "acme/app"
FEATURE_FIELDS = ["isInMergeQueue", "checkRunCount", "event", "workflowRun"]


class GitHost(Loopback):
    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.requires_login = False
        self.pull_requests = []
        self.checks = []
        self.bare = self.create_repository(REPOSITORY)
        self.clone_url = f"{self.url}/{REPOSITORY}.git"

    def create_repository(self, name):
        path = self.directory / f"{name}.git"
        path.mkdir(parents=True)
        bare = Repo.__new__(Repo)
        bare.path = path
        bare.git("init", "-q", "--bare", "-b", "main")
        return bare

    def read_refs(self):
        return dict(
            line.split()
            for line in self.bare.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        )

    def get_environment(self, gh_path):
        """Return variables with which git and `gh` send every request, for any host, to this fake."""
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), self.url)
        return proxies | {
            "PATH": f"{os.path.dirname(gh_path)}{os.pathsep}{os.environ['PATH']}",
            "GH_HOST": HOST,
            "GH_TOKEN": GH_TOKEN,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
        }

    def handle_request(self, request):
        if request.path == "/graphql":
            if not request.headers.get("authorization", "").endswith(GH_TOKEN):
                return Reply(401, {"message": "Bad credentials"})
            return Reply(
                200, {"data": self._answer_query(**request.json())}, {"Content-Type": "application/json"}
            )
        credentials = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.requires_login and request.headers.get("authorization") != f"Basic {credentials}":
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        return self._run_backend(request)

    def _run_backend(self, request):
        variables = {
            "GIT_PROJECT_ROOT": str(self.directory),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REMOTE_USER": USER,
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": "&".join(map("=".join, request.query.items())),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        environment = clean_environment(os.devnull) | variables
        output = subprocess.run(
            ["git", "http-backend"], env=environment, input=request.body, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def _answer_query(self, query, variables=None, **_):
        if "__type(" in query:
            fields = {"fields": [{"name": name} for name in FEATURE_FIELDS]}
            return dict.fromkeys(re.findall(r"(\w+): ?__type", query), fields)
        if "createPullRequest" in query:
            self.pull_requests.append(variables["input"] | {"state": "OPEN"})
            return {"createPullRequest": {"pullRequest": self._build_node(len(self.pull_requests))}}
        if "pullRequests(" in query:
            nodes = [self._build_node(number) for number in range(len(self.pull_requests), 0, -1)]
            branch = variables.get("headBranch") or variables.get("headRefName")
            states = variables.get("state") or variables.get("states") or ["OPEN", "CLOSED", "MERGED"]
            nodes = [node for node in nodes if node["headRefName"] == branch and node["state"] in states]
            return {
                "repository": {"pullRequests": {"totalCount": len(nodes), "nodes": nodes, "pageInfo": {}}}
            }
        if "pullRequest(" in query:
            return {"repository": {"pullRequest": self._build_node(variables["pr_number"])}}
        name = {"id": "R_1", "name": variables["name"], "owner": {"login": variables["owner"]}}
        return {"repository": name | {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}}

    def _build_node(self, number):
        stored = self.pull_requests[number - 1]
        owner, _, branch = stored["headRefName"].rpartition(":")
        contexts = {"nodes": self.checks, "pageInfo": {"hasNextPage": False}}
        return {
            "id": f"PR_{number}",
            "number": number,
            "url": f"http://{HOST}/{REPOSITORY}/pull/{number}",
            "title": stored["title"],
            "state": stored["state"],
            "isDraft": stored.get("draft", False),
            "baseRefName": stored["baseRefName"],
            "headRefName": branch,
            "headRefOid": stored.get("headRefOid") or self.read_refs().get(f"refs/heads/{branch}", ""),
            "headRepositoryOwner": {"login": owner or "acme"},
            "isCrossRepository": bool(owner),
            "reviewDecision": stored.get("reviewDecision", ""),
            "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": contexts}}}]},
        }


def make_check_run(name, conclusion):
    """Return a check run as GitHub's API gives it. A `conclusion` of None means that it is running."""
    return {
        "__typename": "CheckRun",
        "name": name,
        "status": "COMPLETED" if conclusion else "IN_PROGRESS",
        "conclusion": conclusion,
        "detailsUrl": f"http://{HOST}/{REPOSITORY}/runs/{name}",
    }
