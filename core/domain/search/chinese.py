"""Splits a Chinese request into what it asks for. It knows grammar, and no product domain."""

import re
from collections.abc import Iterator

from core.domain.search.clauses import Clause, split_at_markers

_OPENING = re.compile(
    r"^\s*(?:请问|请(?!求)|你好|麻烦|帮我|帮忙|给我|我们|我|想要|想|需要|正在|在(?=找)|要(?=找|一)|寻找|查找(?=一)|搜索(?=一)|找一下"
    r"|找(?!回)|求(?!解)|推荐(?=[一几个]|\s)|有没有|有什么|有哪些"
    r"|怎么样?|怎样|如何|哪[个些款](?:库|工具|项目|软件)?|这个(?:项目|代码库|仓库)|是否|[一几]?[个款套种些](?!人|性|子)|\s)+"
)
_BACKGROUND = re.compile(
    r"((?:我(?!们?(?:想|需要|在找|要))|最近|公司|团队)[^\n]{2,200}?)[，,。；]\s*(?:所以|现在)?(?:我们?)?"
    r"(?:想[找要加用]|需要|求|有没有)"
)
_SENTENCE_END = re.compile(r"[。！？；;!?\n]+")
# A one-character marker is often half of a word (功能, 并发, 参与), hence the guards.
_MARKER = re.compile(
    r"(?P<excluded>不要(?:使用|用|依赖)?|不(?:能|想|得|可以)(?:使用|用|有|依赖)?|不依赖于?|不使用|不用|不需要|无需|没有|排除|不含|不是)"
    r"|(?P<nice_to_have>最好是?|可选|优先(?!级|队列)|如果|希望还|尽量)"
    r"|(?P<dropped>类似于?|比如|例如|(?<![图镜影头摄画])像(?!素))"
    r"|(?P<must_have>必须是?|一定要|需要|要求|但是?)"
    r"|(?P<affirmed>的(?!话)|支[持援]|可以做?|能够|具有|具备|带有|自带|拥有|提供)"
    r"|(?P<next>[、：（）()]|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])"
    r"|包含|包括|并且|而且|以及|同时|还要|还有|用于|用来|基于|的话"
    r"|(?<![功性智技节可才])能(?!力|源|耗|量)|(?<![饱柔求总])和|(?<!参)与|(?<![合归])并(?![发行列])|且|(?<![普涉])及(?!时)"
    r"|(?<![宽磁附携])带(?!宽)|(?<![\u3400-\u9fff])[有要还也可](?!视|靠|扩|用|移|执|编|定|配|限|向|效|声|原))"
)
_AFTERTHOUGHT = re.compile(r"就?更好了?|是?加分项?|更佳")
_NOT_NEEDED = re.compile(r"无所谓|不重要|不是必须")
_GENERIC = re.compile(
    r"^(?:[一几][个款套种些]|开源|開源|实现(?=..)|免费|好用|简单|易用|轻量级?|优秀|成熟|现代化?|高性能|快速(?=$)|把|将|从|有(?![限向效声])(?=..))+"
    r"|(?:开源|项目|工具|软件|軟體|"
    r"应用程序|应用|程序|(?<=....)(?:平台|系统)|(?<!数据)(?<!知识)(?<!仓)库|功能|特性|能力|(?<=..)使用|吗|呢|吧|等|(?<=..)里)+$"
)


def split_background(request: str) -> tuple[str, str]:
    """Split `request` into the person's circumstances, which are no features, and what they ask for."""
    match = _BACKGROUND.match(request)
    return (match[1], request[match.end() :]) if match else ("", request)


def split_clauses(request: str) -> Iterator[Clause]:
    for sentence in _SENTENCE_END.split(request):
        yield from split_at_markers(_OPENING.sub("", sentence), _MARKER, _AFTERTHOUGHT, _NOT_NEEDED)


def strip_generic_words(run: str) -> str:
    """Return the Chinese characters `run` without the words that fit any project."""
    return _GENERIC.sub("", run)
