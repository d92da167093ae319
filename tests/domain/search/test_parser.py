import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.domain.search.candidates import Candidate
from core.domain.search.evaluation import evaluate_project
from core.domain.search.gate import ProjectContent
from core.domain.search.parser import parse_request
from core.domain.search.query_plan import plan_queries
from core.domain.search.ranking import is_lead
from protocol.search import ChannelQueries, FeatureSpec, SearchSpec


def describe_spec(request):
    spec = parse_request(request).spec
    groups = {"": spec.must_have, "?": spec.nice_to_have, "-": spec.exclusions}
    features = [mark + one.feature for mark, group in groups.items() for one in group]
    constraints = (spec.language, spec.license, spec.maintained and "maintained", spec.alternative_to)
    return ("; ".join(features) + "".join(f" [{text}]" for text in constraints if text)).strip()


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        (
            "a Python HTTP client with HTTP/2 and SOCKS proxy support",
            "HTTP client; HTTP/2; SOCKS proxy [Python]",
        ),
        (
            "I need a self-hosted bookmark manager that supports tags. Dark mode would be nice, but no Docker.",
            "bookmark manager; self-hosted; tags; ?Dark mode; -Docker",
        ),
        (
            "Is there an open source tool to convert Markdown to PDF, ideally with tables and math?",
            "convert Markdown to PDF; ?tables; ?math",
        ),
        (
            "file manager written in Rust with previews, without Electron or Qt",
            "file manager; previews; -Electron; -Qt [Rust]",
        ),
        (
            "Looking for a fast JSON parser for C++ that doesn’t require exceptions and has SIMD",
            "JSON parser; SIMD; -exceptions [C++]",
        ),
        ('notes app like Notion with "drag and drop"; plugins are not required', "notes; drag and drop"),
        ("wiki with no-code forms and sync with Dropbox", "wiki; no-code forms; sync with Dropbox"),
        ("site generator with Sass, preferably RSS, sitemap", "site generator; Sass; ?RSS; ?sitemap"),
        ("an embedded key-value store in Go", "key-value store; embedded [Go]"),
        (
            "A CLI tool for resizing images, e.g. photos. It must not need Java.",
            "resizing images; CLI; -Java",
        ),
        ("GitHub projects that not only lint but also format", "lint; format"),
        ("Go语言的高性能网络框架", "网络框架 [Go]"),
        ("a CLI that converts Python to JavaScript", "CLI; converts Python to JavaScript"),
        ("a text editor not written in Java", "text editor; -written in Java"),
        ("Does this code base do rate limiting?", "rate limiting"),
        ("does this project support OAuth or SAML?", "OAuth or SAML"),
        ("\ufeffJOB QUEUE WITH RETRIES\r\n- cron\r\n- priorities", "JOB QUEUE; RETRIES; cron; priorities"),
        (
            "我想找一个支持中文全文搜索和离线使用的笔记软件，最好能导出 PDF，不要 Electron",
            "笔记; 中文全文搜索; 离线; ?导出 PDF; -Electron",
        ),
        ("找一个用 Rust 写的终端文件管理器，支持图片预览、标签页", "终端文件管理器; 图片预览; 标签页 [Rust]"),
        ("帮我找一个数据库，支持并发写入和智能合并功能", "数据库; 并发写入; 智能合并"),
        ("这个项目是否支持断点续传？", "断点续传"),
        ("I'm after a terminal UI for git", "terminal UI; git"),
        ("Which Python libraries can extract tables from PDFs?", "extract tables; PDFs [Python]"),
        ("How do I watch a directory in Python?", "watch a directory [Python]"),
        ("markdown parser, footnotes, rust", "markdown parser; footnotes [Rust]"),
        ("a linter that supports Go, Rust", "linter; Go; Rust"),
        ("a CLI to check for broken links in Markdown", "check for broken links; Markdown; CLI"),
        ("a markdown to pdf converter", "markdown to pdf converter"),
        ("file server w/ upload, w/o Docker", "file server; upload; -Docker"),
        (
            "We're building a shop and need a job library for Rails backed by Postgres (not Redis)",
            "job; Rails; Postgres; -Redis",
        ),
        ("read and write Excel files in Java", "read Excel files; write Excel files [Java]"),
        ("a wiki without Docker, Java or Node", "wiki; -Docker; -Java; -Node"),
        ("a wiki, no Docker, search, tags", "wiki; search; tags; -Docker"),
        ("MQTT broker; websockets optional", "MQTT broker; ?websockets"),
        ("Can anyone recommend a TOML parser with comments built in?", "TOML parser; comments"),
        ("something that turns HTML into Markdown", "HTML into Markdown"),
        ("a tool to securely send files between computers", "send files; computers"),
        ("an alternative to postman for the terminal", "terminal [postman]"),
        ("有没有类似 ngrok 的工具", "[ngrok]"),
        ("Postman alternative", "[Postman]"),
        ("Google Reader replacement in Go", "[Go] [Google Reader]"),
        ("Postman 的开源替代品", "[Postman]"),
        (
            "we're on Postgres already and I just want something to send newsletters",
            "send newsletters; ?Postgres",
        ),
        ("I live in the terminal. Is there a file manager with tabs? Thanks!", "file manager; tabs"),
        ("我平时写博客比较多，想找一个图床，最好有插件", "图床; ?插件"),
        ("rust markdown parser tables", "markdown parser; tables [Rust]"),
        ("backup dedup encryption s3 golang", "backup; dedup; encryption; s3 [Go]"),
        ("disk usage analyzer", "disk usage analyzer"),
        ("pasword manger", "password manager"),
        ("redis caching with retries and presets", "redis caching; retries; presets"),
        ("a wiki, Apache licensed, still maintained", "wiki [Apache] [maintained]"),
        ("wiki under MIT or BSD", "wiki [MIT or BSD]"),
        ("wiki, not GPL", "wiki [not GPL]"),
        ("rate limiting for Apache", "rate limiting; Apache"),
        ("还在维护的 MIT 协议的图床", "图床 [MIT] [maintained]"),
        ("如何在Go里实现限流", "限流 [Go]"),
        ("哪个库可以做中文分词", "中文分词"),
        ("敏感词过滤 Java", "敏感词过滤 [Java]"),
        ("支持ＨＴＴＰ／２的客户端", "客户端; HTTP/2"),
    ],
)
def test_reads_a_request(request_text, expected):
    assert describe_spec(request_text) == expected


@pytest.mark.parametrize(
    "request_text", ["", " \n", "please, with and", "a good open source tool", "请帮我找一个工具", "?!"]
)
def test_a_request_without_content_has_no_spec(request_text):
    assert parse_request(request_text) is None


def test_what_is_not_used_and_what_is_corrected_are_named():
    request = parse_request("our team is small, so we need a fast notes app like Notion with encyption")
    assert (request.ignored, request.corrections) == (
        ["our team is small", "fast", "Notion"],
        {"encyption": "encryption"},
    )


def test_a_quoted_word_is_not_corrected():
    assert describe_spec('a "manger" scene') == "manger; scene"


def evaluate_readme(request_text, readme):
    spec = parse_request(request_text).spec
    content = ProjectContent(("it",), ["README.md"], {"README.md": f"# It\n\n{readme}\n".encode()})
    finding = evaluate_project(Candidate("a/it", ""), content, spec)
    return finding.verdicts[0].status, is_lead(finding, spec)


@pytest.mark.parametrize(
    ("request_text", "readme", "expected"),
    [
        ("Chinese full-text search", "It supports full-text search in Chinese.", ("supported", True)),
        (
            "Chinese full-text search",
            "It supports full-text search.\n\nIt has Chinese docs.",
            ("unknown", True),
        ),
        ("key-value store", "It is a key/value storage engine.", ("supported", True)),
        ("key-value store", "It is a fast key-value database.", ("supported", True)),
        ("key-value store", "It is an app store.", ("unknown", False)),
        ("全文搜索引擎", "一个全文检索引擎。", ("unknown", True)),
        ("全文搜索引擎", "一个游戏引擎。", ("unknown", False)),
    ],
)
def test_the_subject_decides_whether_a_project_is_a_lead(request_text, readme, expected):
    assert evaluate_readme(request_text, readme) == expected


@pytest.mark.parametrize(
    ("request_text", "looser"), [("key-value store with TTL", "key value"), ("密码管理", "password")]
)
def test_the_plan_falls_back_on_part_of_the_subject(request_text, looser):
    assert looser in plan_queries(parse_request(request_text).spec).repository


WORDS = [
    "with",
    "and",
    "or",
    "not",
    "for",
    "to",
    "a",
    "tool",
    "alternative",
    "like",
    "MIT",
    "I need",
    "Go",
    ",",
    '"',
    "\0",
    "x" * 250,
    "a-b",
    "的",
    "支持",
    "搜索",
    "在",
    "C++",
    "İ",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12), st.sampled_from(["", " "]))
def test_any_request_gives_a_valid_plan_or_no_spec(words, gap):
    if request := parse_request(gap.join(words)):
        queries = plan_queries(request.spec)
        assert all(len(query) <= 180 for query in queries.repository + queries.code + queries.issue)


def test_given_queries_lose_their_qualifiers_and_operators():
    spec = SearchSpec(
        must_have=[FeatureSpec(feature="job queue")],
        queries=ChannelQueries(
            repository=["task OR job language:go is:private -beta one two three"], topic=["Job Queue"]
        ),
    )
    queries = plan_queries(spec)
    assert queries.repository[:2] == ["task job beta one two", "job queue"]
    assert queries.topic == ["job-queue"]
