"""The parts of GitHub's replies that search reads."""

from typing import Any

from pydantic import Base64Bytes, BaseModel, Field

from core.domain.search.candidates import Candidate, parse_full_name


class License(BaseModel):
    spdx_id: str | None = None


class RepositoryRecord(BaseModel):
    id: int
    full_name: str = Field(max_length=200)
    html_url: str = Field(max_length=500)
    private: bool = False
    description: str | None = None
    topics: list[str] | None = None
    stargazers_count: int | None = None
    language: str | None = None
    license: License | None = None
    archived: bool = False
    size: int = 0
    pushed_at: str | None = None
    default_branch: str | None = None

    def to_candidate(self) -> Candidate | None:
        """None for a repository that is not public."""
        if self.private or parse_full_name(self.full_name) is None:
            return None
        license_id = self.license.spdx_id if self.license else None
        return Candidate(
            name=self.full_name,
            url=self.html_url,
            id=self.id,
            description=self.description and self.description[:350],
            topics=tuple(self.topics or ()),
            stars=self.stargazers_count,
            language=self.language,
            license=None if license_id == "NOASSERTION" else license_id,
            archived=self.archived,
            size_kib=self.size,
            pushed_at=self.pushed_at,
            default_branch=self.default_branch,
        )


class CodeHit(BaseModel):
    repository: RepositoryRecord

    def to_candidate(self) -> Candidate | None:
        return self.repository.to_candidate()


class IssueHit(BaseModel):
    repository_url: str

    def to_candidate(self) -> Candidate | None:
        name = parse_full_name("/".join(self.repository_url.split("/")[-2:]))
        return Candidate(name, url="") if name else None


class Page[Item: BaseModel](BaseModel):
    incomplete_results: bool = False
    items: list[Item]


class File(BaseModel):
    path: str
    content: Base64Bytes


class TreeEntry(BaseModel):
    path: str
    type: str
    mode: str = ""
    size: int = 0


class Tree(BaseModel):
    tree: list[TreeEntry]


class GraphError(BaseModel):
    type: str | None = None
    message: str = ""


class GraphErrors(BaseModel):
    errors: list[GraphError] = []


class GraphReply(BaseModel):
    data: dict[str, dict[str, Any] | None]
