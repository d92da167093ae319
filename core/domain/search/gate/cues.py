"""English and Chinese cue phrases for negation and attribution, in the manner of NegEx. None is
product-specific.

The patterns match normalized text: lower case, single spaces, "we" for the project's name, and link labels in
brackets (see `inline`).
"""

import re

_WORD_EDGE = r"(?!(?<=[a-z])[a-z])"


def build_alternation(listing: str) -> str:
    """Return a whole-word regex alternation of the entries in `listing`, which a comma and white space separate."""
    entries = (re.sub(r"\n *", "", entry) for entry in re.split(r",\s+", listing.strip()))
    return f"{_WORD_EDGE}(?:{'|'.join(entries)}){_WORD_EDGE}"


def compile_cue(listing: str) -> re.Pattern[str]:
    return re.compile(build_alternation(listing))


_ADVERBS = r"(?:(?:yet|still|now|also|even|ever|\w+ly|be|been|going to|and will not|at all) ){0,4}"
_NOT = build_alternation(r"not, \w+n't, cannot, never, no longer, nor, neither")
_BE = build_alternation("is, are, was, were, remains?")
_HAVE = build_alternation(r"""
    support, provide, offer, implement, include, have, handle, do, perform, contain, feature, understand,
    know about, come with, ship(?: with)?, allow(?: for)?, deal with, work (?:with|on), run on, expose,
    compatible with,
    (?:aim|attempt|try|plan|planning|intend|intended|designed|meant|able|possible) (?:to|for|on)
""")
_OFFERED = build_alternation("supported, implemented, available, provided, included, handled, offered")
_ADD = build_alternation("add, support, implement, offer, provide")

CLAUSE_END = compile_cue(r"""
    [;；，|：—], \s[-–]{1,2}\s, (?<!such as)(?<!e\.g\.):\s,
    but(?! also), however, although, though, whereas, while, because, since, so that,
    ,\s(?=(?:and |or )?(?:so|which|just|only|it|we|you|they|this|there|then|use|please|see|making|instead)\b),
    and (?=(?:it|we|you|is|has|can|supports|provides|works|uses|does)\b),
    但是?, 即可, 就能, 不过, 然而, (?<=[\u3400-\u9fff]),\s?, ,\s?(?=[\u3400-\u9fff])
""")
LIST_SEPARATOR = compile_cue("[,、/和或及], or, and, nor, like, such as, support for")

NEGATION_BEFORE = compile_cue(rf"""
    {_NOT} {_ADVERBS}{_HAVE}(?! to\b), no longer (?:support|provide|offer|include|ship)s,
    lacks?, lacking, (?:dropped|removed) support for,
    no (?:[\w-]+ ){{0,2}}(?:support|plans?|way|intention|concept|notion|option|mechanism|attempt)
    \s(?:for|to|of),
    {_BE} (?:still )?missing(?= \w), (?:not|un) ?{_ADVERBS}(?:supported|implemented) (?:are|is|include),
    (?:不|未|没有?|无法)(?:再|会|能|打算|计划|考虑|直接|原生)*(?:支持|提供|实现|包含|包括|具备|内置|兼容|处理)
""")
ADJACENT_NEGATION_BEFORE = compile_cue(rf"""
    ^\W*(?:no|not), ,\sno, neither, nor,
    (?:is|are|has|have|does|there's|with|and|offers|provides|contains|also) {_ADVERBS}no,
    (?:is|are|it's|has|have)(?: \w+ly)?(?: not|n't), (?:does|will|can|we do) ?(?:not|n't|'t), won't,
    没有, 无$, 暂无, 尚无, 无法, 不能, 不是, 并非, 缺少
""")
NEGATION_AFTER = compile_cue(rf"""
    (?:^\W*(?:support )?|(?:is|are|was|has|have|will) ?){_ADVERBS}(?:not|n't|no longer|never) {_ADVERBS}
    (?:{_OFFERED}|possible|planned|a goal|in scope),
    (?:^\W*|{_BE} ){_ADVERBS}(?:unsupported|unimplemented|(?:out of|outside|beyond) (?:the )?scope),
    {_BE} {_ADVERBS}(?:missing|a non-goal)\W*$, (?:^ |support )(?:was|has been) (?:removed|dropped),
    ^\W*(?:support)?\W*(?:no|not yet)\W*$, (?:不|未|没有?)[被予]?(?:支持|实现|提供)\W*$
""")
PLAN_BEFORE = compile_cue(rf"""
    (?:plans?|planning|planned|hope|intend|like|going) to (?:\w+ )?{_ADD}, working on (?:adding|support),
    (?:will|may|might) (?:\w+ly |also |soon |later )?(?:support|implement),
    (?:we|i) (?:will|may|might) add support,
    future (?:versions?|releases?|plans?|work), ^\W*(?:todo|planned|coming soon|soon|in the future),
    (?:计划|将会?|即将|未来|后续|以后|打算|考虑)(?:版本|中|会|将|再)*(?:支持|增加|添加|加入|实现|提供|推出)
""")
PLAN_AFTER = compile_cue(rf"""
    {_BE} {_ADVERBS}(?:planned|coming|on the (?:road ?map|way|to-?do)|in the works|under development),
    {_BE} {_ADVERBS}(?:an? )?(?:wip|todo|(?:work )?in progress)\W*$,
    (?:will|may|might) be (?:supported|implemented|added(?! (?:to|as|at|for|when|automatically))),
    coming soon, support in (?:a|the) future,
    ^\W*(?:support)?\W*(?:planned|todo|wip|soon|upcoming|in (?:progress|work|development)|work in progress)\W*$,
    计划中, 开发中, ^进行中, 规划中, 敬请期待, 待实现, 待开发, 即将(?:推出|上线|支持)
""")
EXCEPTION = compile_cue(r"except(?: for)?, with the exception of, apart from, excluding")
COMPLETENESS = compile_cue(r"support\w*, implement\w*, compatible, compliant")
REPLACEMENT = compile_cue(
    r"(?:instead of|rather than|as opposed to|in place of|而不是|而非)(?: ?[\w-]+){0,2}? ?\W*$"
)

TRAILING_DENIAL = re.compile(r"\bwhich we do(?:es)? ?(?:not|n't)(?: (?:yet|have|support|offer))*\W*$")
# "--no-color" turns off something that is there.
NEGATED_OPTION = re.compile(r"(?<!\w)--?(?:\[no-\]|no[-_]?|without-|disable-)$")
# Every program has these options, whatever it does.
STANDARD_OPTION = re.compile(r"-(?:version|help)")
# "Windows needs WSL" offers it only by way of something else.
NEEDS_OTHER = re.compile(
    r" (?:needs|requires) (?:an? |the )?\w+\W*$| (?:only )?(?:via|through|under) \w+\W*$"
)
# "The string is not a valid X" is about a value, and not about the project.
THING_SUBJECT = re.compile(
    r"\W*(?:the|an?) (?!we\b|library|project|tool|package|crate|program|app)\w+ (?:is|are|was) "
)
# These look like denials and are not.
PSEUDO_NEGATION = compile_cue(
    rf"{_NOT} (?:only|just|limited|restricted), no (?:matter|more|problem), 不仅, 不只, 不但"
)
NON_REQUIREMENT_BEFORE = compile_cue(r"""
    \s?(?:longer )?(?:need|require|depend|want|affect|matter|worry|dependenc|cover|mention|mean)\w*
""")
NON_REQUIREMENT_AFTER = re.compile(r"(?: \w+){0,3} (?:required|needed|necessary)\b")
CONDITION = compile_cue(r"""
    may not, might not, if, when, unless, whether, in case, until, once, where, which, who, \w+s that,
    (?:in|on) \w+s with,
    如果, 若, 是否
""")
BY_DEFAULT = compile_cue("by default, 默认")
QUALIFIER = compile_cue(r"""
    (?:in|on|for|when|with|within|inside|unless|if|under|from|by|of|to|without|during|via|across)
    (?! (?:we|this|the (?:moment|box|time being|library|project)|now|design|purpose|any kind|its own)\b),
    模式, 情况, 时(?!间), 下$
""")
PART_SUBJECT = compile_cue(r"""
    ^\W*(?:these|those|some|certain),
    ^\W*(?:the|this) (?:\S+ ){0,2}(?:mode|backend|driver|option|method|function)
""")
REDIRECTION = re.compile(r"\b(?:(?:this|it|we) (?:is not|isn't) (?:the|for)|elsewhere|somewhere else)\b")
NEGATIVE = compile_cue(rf"""
    {_NOT}, no, without, the need, rid of, avoid\w*, unable, (?:non|anti)-$,
    无需, 无须, 不需要?, 不用, 不依赖, 避免, 不会, 不要, [无非不]$
""")
NEGATED_VERB = re.compile(rf"(?: (?!for|who|that|which|if|and)\w+){{0,3}} ?{_NOT}")

OUR_SUBJECT = re.compile(
    r"\W*(?:[^,]{0,60}, )?" + build_alternation("we, our, this (?:library|project|tool|package|crate), 本")
)
OTHER_SUBJECT = compile_cue(r"""
    ^\W*(?:(?:most|many|some|all|several) )?(?:other|existing|traditional|similar|competing),
    ^\W*(?:most|many|some|older|your) (?:[\w-]+ ){1,2}(?:do|does|don't|doesn't|have|lack|only|can't|cannot|like),
    ^\W*(?:for [^,]{1,40},\s)?(?:the )?⟦[^⟧]*⟧ \w+s,
    ^\W*the (?!\S*\bwe\b|main|core|standard|same|client)\S+ (?:library|package|gem|crate|project)\s
    (?:also )?(?:is|has|can|\w+s),
    ^\W*you (?:\w+ )?(?:want|need|prefer) ⟦,
    ^\W*(?:(?:the|an?|also|note that) )?[⟦⟨][^⟧⟩]*[⟧⟩](?:'s)?(?: \w+)? ?
    (?:is|has|was|does|can|provides|supports|offers|allows|lets|adds|uses|implements|是|提供|支持),
    ^\W*(?:其[他它]|传统|大多数|市面上)
""")
NAMED_SUBJECT = re.compile(
    r"\W*(?:(?:note that|and|also|unfortunately),? )?([\w.+/-]+)(?:'s \w+)? "
    + build_alternation(
        r"is (?:an?|the|\w+'s), has no, does not, doesn't, only supports, supports, offers, lacks"
    )
)
# A full sentence whose subject is not the project, as against a slogan or "It does X".
NON_PROJECT_SUBJECT = re.compile(
    r"(?!.*\b(?:we|our)\b)\W*"
    + build_alternation(
        r"the (?!\w+est|most|only|ultimate|missing), these, those, t?here, every, if, when, my, i"
    )
)
FINITE_CLAUSE = compile_cue(r"is, are, was, were, has, have, can, will, you, we, :")
NON_NAME_WORD = compile_cue(r"""
    we, it, this, that, there, here, which, what, \w+ly, also, now, still, library, project, tool, and
""")
EXTERNAL_REFERENCE = compile_cue(r"""
    (?:inspired(?:,[^,]*,)? by|inspiration|similar to|unlike|compar(?:ed|ing) (?:to|with)|in contrast to
    |thanks to|than)\b[^,]*$,
    (?:(?:alternative|successor) to|replacement for|borrowed from|instead of|(?:just|much|of) like)\b[^,]*$,
    ^\W*like\b[^,]*$, similar (?:\w+ ){1,4}to\b[^,]*$, (?:foundation|basis|building blocks?) for,
    pronounce\w*, (?:range|variety) of (?:applications|purposes|use cases), covered (?:with|by), tested (?:by|using),
    (?:hit|hitting|(?:exceed|reach|encounter|respect|honou?r|obey)\w*|falls? back to|server's)(?: an?| the)? $,
    used to (?:build|implement|write), (?:your|their) own, recommend\w*, consider, suggest\w*,
    you(?:'ll| will)? (?:need|have) to, you(?:'ll| will) want to,
    you should, i also, check out, take a look, looking for, sponsor\w*,
    (?:licen[sc]ed|released|distributed) under, widely used, pip(?:e|ed|ing) (?:it )?to, ^\W*i(?:'m|'ve)?,
    (?!we'|it'|that'|t?here'|let')\w+'s (?:built.in|own|native) $, (?:in|to|on) your(?: \w+){0,2} $,
    install(?:ed)? (?:\w+ )?(?:with|from|via|using), adheres? to, combined? with, for example,, \(see,
    类似, 借鉴, 参考了, 灵感, 相比, 感谢, 自行, 替代, 自己的
""")
ADVERTISEMENT = compile_cue(r"""
    sponsor\w*, brought to you, free trial, discount, coupon, promo code, \d+% off,
    sign up (?:for|at|now|today), 赞助, 广告(?:位|合作|[:：】]), 试用, 优惠, 折扣, 推荐[:：], 邀请码,
    注册(?:即|后|送)
""")
THANKS = re.compile(r"(?:thanks to|(?:sponsored|supported|backed) by|sponsors?|赞助商?)(?:</\w+>|[^\w<])*$")
DESCRIBES_LINK = re.compile(r"[⟧⟩](?:,| [-–—]) (?:an?|which)\b[^.;]*$")
CONTACT_DETAILS = compile_cue(r"""
    (?:follow|join|ask|reach|contact|chat|help|support|discuss\w*|questions?)(?: \w+){0,3}
    \s(?:on|at|in|our|the)\W*[⟨⟦],
    (?:get(?:ting)? (?:\w+ )?|and )help (?:by|from|on|at), ask (?:\w+ )?questions? (?:on|at|in),
    (?:for|to) hire,
    @[\w-]+\.(?:com|org|net|io)\b, mailto:, (?:follow|join|contact) (?:us|me|our), 加入.{0,12}群, 关注.{0,8}公众号
""")
DELEGATION = compile_cue(r"""
    (?:third|3rd).party,
    please visit, (?:installed|available|maintained|distributed) separately,
    (?:separate|external|another|other|related|community|stand-?alone) (?:package|project|library|tool|crate)s?,
    (?:use|using|try|see|via|through|by|with|install|consider|at|like|love|out|as) (?:the |an? )?⟦,
    (?:you (?:can|could) (?:also )?|: )use (?:the )?⟨, (?:it|this|that|them) yourself,
    (?:moved|extracted|split) (?:in)?to (?:its own|an? \w+ (?:package|project|repo\w*)),
    recommend\w* (?:\w+ ){0,4}⟦, on your own(?! \w), up to (?:you|the user), left to, delegated to,
    (?:prs?|pull requests?|contributions?) (?:are |is )?welcome,
    (?:pro|enterprise|premium|paid|commercial) (?:version|edition|plan|tier|only),
    建议(?:[在你您]|使用), 推荐使用, 第三方(?:库|工具|项目|插件), 独立项目,
    (?:使用|配合|借助|参考|见|移步) ?⟦, (?:专业|企业|商业|付费|捐赠)版
""")
HYPOTHETICAL = compile_cue(r"""
    if you (?:need|want|require|prefer), would, could, might, maybe, for example, for instance, imagine,
    suppose, let's say, say you, requires?, 如果, 如需, 假设, 需要
""")
# "lock-free" is no lock, and "example.com" no example.
MEANING_CHANGING_SUFFIX = re.compile(
    r"(?:/\w+)*-(?:free|less|like|style|inspired|agnostic)\b|'s |\.(?:com|org|io|net)\b"
)
# After these, as in "plugin system", the word before is still what is spoken of.
GENERIC_HEAD_NOUN = compile_cue(r"""
    support\w*, system, api, manage\w+, mechanisms?, options?, settings?, config\w*, polic\w+, logic, \w+ed,
    handling, \w+ly, and, for, with, from, the, that, when, via, using, are, can, will, all, any, your, after
""")
# As in "2 kB gzipped", where the word tells how something was measured.
SIZE_BEFORE = re.compile(r"\d ?(?:[kmg]i?b|bytes|b)\W{1,2}(?:\w+\W){0,2}$")
SIZE_AFTER = re.compile(r"\D{0,8}\d[\d.]* ?[kmg]i?b\b")

AFFIRMATION_BEFORE = compile_cue(r"""
    supports?, supporting, we (?:also )?(?:publish|ship|distribute)\w*, provides?, offers?, includes?,
    features, implements, (?:comes|ships) with, handles, built-?in, native, compatible with,
    works (?:with|on), runs on, capable of, (?:we|it|this \w+) (?:also |now )?(?:is an?|has|can),
    支持, 提供, 内置, 自带, 实现了, 具[有备], 兼容
""")
AFFIRMATION_AFTER = compile_cue(rf"""
    ^\W*support, ^(?:\W+\w+){{0,5}} {_BE} {_ADVERBS}(?:{_OFFERED}|built.in|enabled),
    ^(?:\W+\w+){{0,2}} can be (?:enabled|configured|turned on), out of the box, ^功能, ^支持
""")
USAGE_DESCRIPTION = compile_cue(r"""
    allows?, lets, enables?, you can, can (?:also )?be,
    ^\W*(?:we|it|this \w+) (?:also |now |\w+ly )?(?:will|\w+s),
    可以, 能够, 允许, 实现, 开启, 启用
""")

_ANSWER = r"\W*(?:(?:a|tl;dr|(?:short )?answer)\W+)?"
YES = re.compile(_ANSWER + build_alternation("yes, sure, absolutely, of course, 是的, 可以, 支持, 当然"))
NO = re.compile(
    _ANSWER
    + build_alternation(r"""
        (?:no|nope|sorry|unfortunately|sadly)\s*[.,!:;—-], no$, (?:it|we) (?:does not|doesn't|can't|cannot)\W,
        not (?:yet|currently|at|directly|right now|supported|implemented),
        (?:目前|暂时?)?不(?:支持|可以|能|行)
    """)
)
NOT_YET = compile_cue(r"""
    \W*(?:not (?:yet|(?:yet )?(?:supported|implemented)(?: yet)?)|coming soon|planned|暂不支持)\W*
""")
HOW_TO = re.compile(r"\W*" + build_alternation("how (?:do|can|to), 如何, 怎[么样]"))

REMOVAL = re.compile(
    r"\W*(?:breaking\W+)?"
    + build_alternation("remove[ds]?, drop(?:ped|s)?, 移除了?, 删除了?, 去掉了?")
    + r"(?: the| support for| deprecated)*\W*"
)
ADDITION = re.compile(
    r"\W*(?:feat\S*\s+)?"
    + build_alternation(r"(?:add|implement|introduce)\w*, support(?:s|ed|ing)?, new, 新增, 增加, 添加, 支持")
)
# What a README says of itself, its pictures and its community.
META_CONTENT = compile_cue(r"""
    (?:screenshot|tutorial|blog|video|chat|forum|demo|example|article|talk|benchmark|badge|logo|wiki)s?,
    (?:test|code) coverage, test suites?, unit.test(?:s|ing)?, case stud\w+, issue trackers?,
    package managers?, chat ?rooms?, \w+ benchmarks?,
    (?:\w+ )?documentation, api docs, translations?, discussions?, issues?, coverage,
    截图, 教程, 博客, 视频, (?:在线)?文档, 演示
""")
REFINEMENT = compile_cue(
    r"improve\w*, better, more, fix, refactor, faster, tests?, docs, 优化, 改进, 完善, 更多"
)
