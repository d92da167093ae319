"""Parses remote URLs, removes their credentials, and builds each host's page for opening a pull request."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

# The user name of an HTTP URL is often a token, so all of the userinfo goes. An SSH user name is no secret.
# The last alternative is a password with an unescaped slash.
_USERINFO = re.compile(
    r"(?<![\w+])(ssh://[^\s/:@]+@(?![^\s/@]*@))|(?<=://)(?:[^\s/]*@|[^\s/:@\[]*:(?!\d*/)[^\s@]*@)"
)
_QUERY_SECRET = re.compile(r"(?i)([?&][\w-]{0,40}(?:token|key|password|secret|sig|signature)=)[^\s&'\"]+")
_SCP_URL = re.compile(r"(?:[^/@]*@)?([^/:@]+):(?!:|//)(.+)")
_HOSTNAME = re.compile(r"\w[\w.-]*")
_SSH_PORT_443_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}
# Servers commonly reject a request line above 8 KiB, and a login redirect encodes the URL once more.
_MAX_URL_CHARS = 6000


class HostedRepository(NamedTuple):
    """A repository on a host. `scheme` is http, https or ssh, and `path` has no `.git` suffix."""

    scheme: str
    host: str
    port: int | None
    path: str

    @property
    def name(self) -> str:
        return f"{self.host}/{self.path}"

    @property
    def owner(self) -> str:
        return self.path.partition("/")[0]

    @property
    def origin(self) -> str:
        """The scheme and authority of the host's web pages."""
        if self.scheme == "ssh":
            return f"https://{self.host}"
        return f"{self.scheme}://{self.host}{f':{self.port}' if self.port else ''}"

    def with_host(self, host: str) -> HostedRepository:
        """Return a copy on `host`, or on the web host that this SSH host serves."""
        return self._replace(host=_SSH_PORT_443_HOSTS.get(host, host))


def redact_credentials(text: str) -> str:
    """Return `text` without the credentials of any URL in it."""
    return _QUERY_SECRET.sub(r"\1***", _USERINFO.sub(lambda match: match[1] or "", text))


def parse_remote_url(url: str) -> HostedRepository | None:
    """Return the repository that `url` names, or None for a local path or a remote helper's address."""
    if scp_match := _SCP_URL.fullmatch(url):
        url = f"ssh://{scp_match[1]}/{scp_match[2]}"
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    path = parts.path.strip("/").removesuffix(".git")
    if parts.scheme not in ("http", "https", "ssh", "git", "git+ssh") or not (
        path and _HOSTNAME.fullmatch(host)
    ):
        return None
    return HostedRepository(parts.scheme if parts.scheme.startswith("http") else "ssh", host, port, path)


def build_compare_url(
    target: HostedRepository, source: HostedRepository, base: str, branch: str, title: str, body: str
) -> tuple[str, bool]:
    """Return the page that proposes `branch` of `source` for `base` of `target`, and whether it carries `body`."""
    url, field_names = _build_compare_page(target, source, base, branch)
    fields = list(zip(field_names, (title, body), strict=False))
    while fields:
        if len(filled_url := f"{url}&{urlencode(fields, quote_via=quote)}") <= _MAX_URL_CHARS:
            return filled_url, len(fields) == 2 or not body
        fields.pop()
    return url, not body


def _build_compare_page(
    target: HostedRepository, source: HostedRepository, base: str, branch: str
) -> tuple[str, tuple[str, ...]]:
    """Return the page's URL, and the names of the query parameters for a title and a body if it has them."""
    host, path = source.host, quote(source.path, safe="/%~")
    branch_text, base_text = quote(branch, safe="", errors="replace"), quote(base, safe="", errors="replace")
    if "gitlab" in host:
        query = f"merge_request%5Bsource_branch%5D={branch_text}&merge_request%5Btarget_branch%5D={base_text}"
        return f"{source.origin}/{path}/-/merge_requests/new?{query}", (
            "merge_request[title]",
            "merge_request[description]",
        )
    if host == "bitbucket.org":
        return f"{source.origin}/{path}/pull-requests/new?source={branch_text}&dest={base_text}", ()
    server_match = re.fullmatch(r"(?:(.*/)?(scm/))?(~?)([^/]+)/([^/]+)", path)
    if server_match and (server_match[2] or "bitbucket" in host or source.port == 7999):
        context_path, _, is_personal, project, name = server_match.groups("")
        page = f"{context_path}{'users' if is_personal else 'projects'}/{project}/repos/{name}/pull-requests"
        query = f"create&sourceBranch=refs%2Fheads%2F{branch_text}&targetBranch=refs%2Fheads%2F{base_text}"
        return f"{source.origin}/{page}?{query}", ()
    if host == "ssh.dev.azure.com" or "/_git/" in path:
        page = re.sub(r"^https://ssh\.([^/]+)/v3/(.+)/", r"https://\1/\2/_git/", f"{source.origin}/{path}")
        return f"{page}/pullrequestcreate?sourceRef={branch_text}&targetRef={base_text}", ()
    # GitHub, Gitea and Forgejo share this form.
    owner_prefix = "" if source.name == target.name else f"{quote(source.owner)}:"
    commit_range = f"{base_text}...{owner_prefix}{branch_text}".replace("%2F", "/")
    return f"{target.origin}/{quote(target.path, safe='/%~')}/compare/{commit_range}?expand=1", (
        "title",
        "body",
    )
