"""Classifies a section by its heading, its file name or its list's lead-in sentence."""

import re
from collections.abc import Iterable
from typing import Literal

from core.domain.search.gate.cues import compile_cue

Topic = Literal[
    "features",
    "done",
    "absent",
    "limits",
    "planned",
    "history",
    "others",
    "comparison",
    "setup",
    "maintenance",
    "examples",
]

# Titles are in lower case, without numbers or symbols, and with "we" for the project's name.
# A word that products also use for their own parts counts only as a whole title.
_TITLES: dict[Topic, re.Pattern[str]] = {
    "absent": compile_cue(r"""
        not (?:yet |currently )?(?:supported|implemented|planned|included|covered), out of scope, non ?goals?,
        (?:anti|non) ?features, ^(?:currently )?(?:unsupported|unimplemented),
        ^missing(?: features?| functionality)?$, what ?(?:s|is)? (?:still )?missing,
        won ?t (?:do|fix|implement), ^why not (?:use|we),
        (?:when|why) (?:not to use|you should ?n[o ]?t|should ?n ?t (?:i|you)),
        (?:what|things) (?:\w+ ){1,3}(?:is|does|do|can) ?(?:not|n t|t)(?: \w+)?$,
        不支持, 未实现, 未完成, 非目标
    """),
    "done": compile_cue("^(?:done|completed?|implemented|shipped)(?: \\w+)?$, ^已(?:经)?(?:完成|实现|支持)"),
    "planned": compile_cue(r"""
        road ?map, wish ?list, ^(?:\w+ )?to ?dos?(?: list| v\w*)?$, ^(?:features? )?planned, ^upcoming,
        ^(?:the )?future$, future (?:work|plans?|features?|ideas|improvements|enhancements|development|goals),
        ^(?:\w+ )?ideas, ^plans?$, coming (?:soon|next), ^what ?(?:s|is) next$, ^(?:work )?in progress$,
        (?:possible|potential|proposed|planned) (?:features|improvements|enhancements), ^backlog$,
        ^help wanted$, ^to (?:add|be (?:done|implemented))$, 路线图, ^待办, 待实现, 待开发, 待完成,
        (?:开发|未来|后续|更新|近期|功能|版本)(?:计划|规划), ^(?:计划|规划)中?$, ^计划(?:支持|功能)
    """),
    "comparison": compile_cue(r"""
        comparisons?, compared, (?:we|it) compares?, compares? (?:with|to), we (?:vs|versus), (?:^vs|vs we),
        ^alternatives?, alternatives$, differences? (?:from|with|to), ^why not, benchmarks?,
        ^(?:motivation|background|rationale|prior art)$, 对比, 比较, 区别, 基准测试, ^背景$
    """),
    "others": compile_cue(r"""
        (?:related|similar|other|sister|companion|more|recommended|community|external|^my) (?:\w+ ){0,2}
            (?:projects?|tools?|librar(?:y|ies)|software|work|packages?|crates?|apps?|links|implementations),
        other (?:programming )?languages, other (?:\w+ )?versions,
        something else, ^(?:pro|ent|enterprise) (?:changes|changelog|upgrade),
        (?:third|rd) ?party, see also, ecosystem, unofficial, showcase, further reading, blog posts?,
        ^add ?ons, checklist, (?:with|in|by) other (?:programs|tools|languages),
        (?:built|made|powered) (?:with|on|by|upon), based on we, who ?(?:s|is)? us(?:es|ing), used by,
        widely used, adopters, in the wild, testimonials?, (?:people|users|they|others) (?:are )?say(?:ing)?,
        (?:projects|apps|companies|sites|tools) (?:that |which |who )?(?:are )?us\w+,
        sponsor(?:s|ed|ing|ship)?, backers,
        donat(?:e|ions?), buy me, for enterprise$, ^we ?cloud$,
        (?:pro|enterprise|premium|paid|commercial) (?:version|edition|features),
        (?:专业|企业|商业|付费|pro ?)版, reporting (?:bugs|issues), bug reports, feedback$, 反馈$,
        acknowledge?ments?, thanks?, inspir(?:ations?|ed), contribut(?:e|ing|ors?|ions?),
        ^(?:\w+ )?(?:licen[sc](?:e|es|ing)|articles|talks)$, ^(?:language |official )?(?:bindings?|ports|wrappers)$,
        ^(?:related|(?:our )?users|credits?|authors?|maintainers?|community|links|resources|references)$,
        star(?:gazers?|s)? (?:history|trend|over time),
        ^(?:get(?:ting)? help|problems|bugs|communication|funding|contact)$, ^help (?:and )?(?:docs|support)$,
        ^(?:copyright|disclaimer|friends|partners|translations)$, ^we (?:documentation|docs|文档)$,
        (?:相关|类似|同类|友情|推荐|第三方|其[他它])的?(?:项目|链接|文章|工具|资源|软件|阅读|插件|客户端|语言),
        推荐$, 生态, 社区$, 交流, 赞助, 捐赠, 捐助, 打赏, 致谢, 鸣谢, 感谢, 贡献, 许可, 开源协议, 免责, 作者$,
        获取帮助, 联系(?!人), 参考(?:资料|文献|链接|项目), ^参考$, 谁在, 的用户$, 用户案例, 使用的(?:组件|库|开源),
        公众号$
    """),
    "limits": compile_cue(r"""
        limitations?, known (?:issues|problems|bugs), caveats?, disadvantages, drawbacks, ^cons$,
        ^restrictions$, 局限, 已知问题, 缺点, 不足, ^(?:使用)?限制$
    """),
    "history": compile_cue(r"""
        change ?logs?, release notes?, ^(?:recent |version |release )?(?:changes|history)$, ^news$,
        ^releases$, ^announcements?$, ^(?:migration|upgrade) (?:guide|notes)$, what ?s new,
        更新(?:日志|记录|历史), 版本(?:历史|记录), 发布日志, 变更
    """),
    "maintenance": compile_cue(r"""
        ^(?:local )?(?:develop(?:ment|ing|ers)?|hacking)(?: (?:setup|environment|guide|notes|we))?$,
        ^(?:(?:run|running|execut\w+) (?:the )?)?(?:unit )?tests(?: and \w+)?$, ^(?:tech\w* )?stacks?$,
        ^(?:releasing|release (?:process|policy)|code (?:style|quality|of conduct)|(?:semantic )?versioning)$,
        ^security (?:policy|issues|vulnerabilities), disclosure$, ^cit(?:ing we|ation)$, 技术栈,
        ^(?:本地|参与)?开发(?:环境|指南)?$
    """),
    "setup": compile_cue(r"""
        ^(?:install(?:ation|ing)?|build(?:ing)?|compil(?:ing|ation)|develop(?:ment|ing)?|packaging),
        ^(?:downloads?|deploy(?:ment|ing)?)$, ^(?:migrating|upgrading), ^how to (?:build|install),
        ^(?:testing|requirements|prerequisites|dependencies|troubleshooting|support|agents)$,
        ^(?:安装|编译|构建|开发|测试|环境要求), ^依赖$
    """),
    "examples": compile_cue(
        "examples?, demos?, recipes, cookbook, screenshots?, ^preview$, 示例, 例子, 演示"
    ),
    "features": compile_cue(r"""
        features?, highlights, capabilities, advantages, benefits, ^supported,
        ^why (?:use |should i use )?we$,
        ^(?:introduction|overview|about|description|what is (?:we|it|this)|what (?:it|we) (?:does|can do))$,
        功能, 特性, 特点, 特色, 亮点, 优势, 简介, 介绍, 概述, ^支持
    """),
}
# The last sentence before a list.
_LEAD_INS: dict[Topic, re.Pattern[str]] = {
    "absent": compile_cue(r"""
        (?:not|\w+n't|never|no plans?)(?: [\w']+){0,3} (?:support|implement|provide|include|offer|plan)\w*,
        (?:not|\w+n't)(?: \w+)? (?:have|do)\W*$, (?:we|it) is not:, unsupported, out of scope,
        (?:are|is|what's) (?:still |currently )?missing(?! (?:from|in) (?!we\b|this|our)), missing features,
        somewhere else, elsewhere, not for you, 不支持, 未实现, 不包[括含]
    """),
    "planned": compile_cue(r"""
        planned, plans? to, planning, road ?map, in the future, upcoming, todo, to be (?:added|implemented),
        future (?:\w+ )?(?:enhancements|features|versions|releases|work),
        (?:like|want|hope) to (?:add|implement), 计划(?!任务), 将来, 未来, 待实现
    """),
    "others": compile_cue(r"""
        (?:other|similar|related|third.party|community|these|following) (?:[\w-]+ ){0,2}
            (?:projects|libraries|tools|packages|companies|people|crates), inspired by, thanks to,
        community.provided, name comes from, used (?:by|in), built (?:on|with), alternatives,
        (?:advantages|features|benefits) of (?!\S*\bwe\b|this|using)\S+,
        感谢, 以下(?:开源)?项目
    """),
    "limits": compile_cue("limitations, drawbacks, disadvantages, downsides, 缺点"),
    "setup": compile_cue("relies on, depends on, requires, dependencies"),
    "features": compile_cue(r"""
        features?, highlights, (?<!for )supports?, supported, provides, offers, includes, advantages,
        we (?:is|has|can), 支持, 功能, 特性, 特点, 提供
    """),
}
# The text under these is not the project's word about itself today, whatever smaller headings say.
_OVERRIDING: tuple[Topic, ...] = (
    "others",
    "history",
    "absent",
    "planned",
    "comparison",
    "limits",
    "maintenance",
    "setup",
)
# "We bring features that are missing from X:" and "... that X does not have:" introduce the project's own.
_OTHERS_LACK = re.compile(
    r"\b(?:we|it) (?:also )?(?:bring|add|ha[sv]|offer|provide|support|include)\w*.* (?:that|which) "
    r"(?:(?:are|is) (?:missing|absent|lacking|not \w+) (?:from|in|by) (?!we\b|this|our)"
    r"|(?!we\b|it\b|are\b|is\b).{1,40} (?:lacks?|do(?:es)? ?(?:not|n't)))"
)
_CLOSING_DENIAL = re.compile(
    r"\W*(?:(?:all of )?which|and|but|these)?,? ?(?:we|i|it) (?:do(?:es)? ?(?:not|n't)|lacks?|ha(?:ve|s) none)"
    r"(?: (?:yet|have|support|offer|do|provide|any|of|these|those|them|that))*\W*$"
    r"|\W*none of (?:which|these|those|them) (?:we|is|are) "
    r"|\W*(?:这些|以上)?(?:我们|本项目|we)\s*[都均]?(?:不支持|没有)\W*$"
)
_MAX_TITLE_WORDS = 9
_MAX_LABEL_WORDS = 3


def classify_title(title: str) -> Topic | None:
    """Return the topic of the heading `title`, which `ProjectNames.normalize_text` has normalized."""
    if re.fullmatch(r"[^\w⟦]*⟦[^⟧]*⟧\W*", title):
        return "others"
    words = re.findall(r"[^\W\d_]+", re.sub(r":\w+:", "", title))
    return _find_first_topic(_TITLES, " ".join(words)) if len(words) <= _MAX_TITLE_WORDS else None


def classify_lead_in(lead: str) -> Topic | None:
    """Return the topic of the list that the normalized sentence `lead` introduces."""
    lead = lead.strip()
    if len(lead.split()) <= _MAX_LABEL_WORDS and len(lead) < 30 and (topic := classify_title(lead)):
        return topic
    last = re.split(r"[.!?] |。|\bbut\b", lead.rstrip(".。"))[-1]
    if not last.endswith((":", "：")) and "following" not in last:
        return None
    return "features" if _OTHERS_LACK.search(last) else _find_first_topic(_LEAD_INS, last)


def is_denied_by_closing(closing: str) -> bool:
    """Return whether the normalized sentence `closing`, after a list, says that the project lacks its items."""
    return bool(_CLOSING_DENIAL.match(closing))


def resolve_topic(topics: Iterable[Topic | None]) -> Topic | None:
    """Return a block's topic, given the `topics` of its file, headings and lead-ins, outermost first."""
    found = [topic for topic in topics if topic]
    if "done" in found:
        found = ["features" if topic in ("done", "planned") else topic for topic in found]
    return next((topic for topic in _OVERRIDING if topic in found), found[-1] if found else None)


def _find_first_topic(patterns: dict[Topic, re.Pattern[str]], text: str) -> Topic | None:
    return next((topic for topic, pattern in patterns.items() if pattern.search(text)), None)
