"""Compares two versions of a tool's settings, and describes those that became weaker."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.domain.findings.checks.config_files import Setting
from core.domain.findings.checks.setting_rules import SettingRule, find_setting_rule
from protocol.findings import Severity

_ON = {"true", "yes", "on", "1"}
_OFF = {"false", "no", "off", "0"}
_LEVELS = {
    name: level
    for level, names in enumerate(
        (
            "off 0 none allow false ignore",
            "warn 1 warning information basic",
            "error 2 deny true standard",
            "forbid strict",
        )
    )
    for name in names.split()
}
_OPTION_ALIASES = {"-A": "--allow", "-D": "--deny", "--ignore-paths": "--ignore"}
_OPTION = re.compile(
    r"""(?<!\S)(-[AD](?=warnings|clippy| )|--?[\w.-]++)(?=[= ]?("[^"]*"|'[^']*'|[^\s-]\S*)?)"""
)


@dataclass(frozen=True)
class WeakenedSetting:
    setting: Setting
    severity: Severity
    message: str
    # Whether `setting` is in the old version only.
    is_removed: bool = False


def read_options(category: str, command: str) -> Iterator[Setting]:
    """Yield the options of `command` that have a rule, as settings of the tool `category`."""
    for option, quoted_value in _OPTION.findall(command):
        name, value = _OPTION_ALIASES.get(option, option), quoted_value.strip("\"'")
        if name in ("-k", "-m"):
            yield from (
                Setting(category, (f"{name} not",), word) for word in re.findall(r"\bnot +(\w+)", value)
            )
        elif find_setting_rule(category, f"{name} {value}"):
            yield Setting(category, (f"{name} {value}",), "true")
        elif rule := find_setting_rule(category, name):
            is_switch = rule.weakening in ("on", "unset") and value != "false"
            yield Setting(category, (name,), "true" if is_switch else value)


def split_setting(setting: Setting) -> list[Setting]:
    """Return one setting for each item of `setting`, as INI files and options write a list as one string."""
    key = ".".join(setting.keys)
    if (setting.tool, key) == ("pytest", "addopts"):
        return [Setting("test", (), ""), *read_options("test", " ".join(setting.value.split()))]
    rule = find_setting_rule(setting.tool, key)
    if not rule or rule.weakening not in ("added", "removed"):
        return [setting]
    if setting.tool in ("pre-commit", "mypy"):
        items = [item.strip("^$() ") for item in re.split(r"[|,\n]", setting.value.replace("(?x)", ""))]
    elif re.search("filterwarnings|exclude.(lines|also)|text", key):
        items = [line.strip() for line in setting.value.splitlines()]
    else:
        items = re.split(r"[\s,]+(?![^{]{0,100}\})", setting.value)
    if "filterwarnings" in key:
        items = [item for item in items if item.startswith("ignore")]
    return [Setting(setting.tool, setting.keys, item) for item in items if item and not item.startswith("!")]


def get_identity(setting: Setting) -> tuple[str, str]:
    """Return the tool and the key of `setting`, without the differences between equivalent spellings."""
    key = ".".join(setting.keys).lower().replace("_", "-")
    if setting.tool in ("ruff", "flake8"):
        key = key.removeprefix("lint.").removeprefix("extend-")
    return setting.tool, key


def compare_settings(old: Iterable[Setting], new: Iterable[Setting]) -> Iterator[WeakenedSetting]:
    groups: defaultdict[tuple[str, str], tuple[list[Setting], list[Setting]]] = defaultdict(lambda: ([], []))
    for index, settings in enumerate((old, new)):
        for setting in settings:
            groups[get_identity(setting)][index].append(setting)
    strict_tools = {
        tool
        for (tool, key), (_, settings) in groups.items()
        if key in ("strict", "compileroptions.strict")
        and any(setting.value.lower() in _ON for setting in settings)
    }
    for (tool, key), (old_settings, new_settings) in groups.items():
        if old_settings == new_settings or not (rule := find_setting_rule(tool, key)):
            continue
        is_implied = tool in strict_tools and not re.search("nounused|nounchecked|nofallthrough|returns", key)
        if not (rule.weakening == "unset" and not new_settings and is_implied):
            yield from _compare_values(rule, old_settings, new_settings)


def _format_name(setting: Setting) -> str:
    key = ".".join(setting.keys[-3:])
    return f"`{key}`" if key.startswith("-") else f"{setting.tool}'s `{key}`"


def _compare_values(rule: SettingRule, old: list[Setting], new: list[Setting]) -> Iterator[WeakenedSetting]:
    gained, lost = _subtract_settings(new, old), _subtract_settings(old, new)
    name = _format_name((new or old)[0])
    is_option = name.startswith("`")
    if rule.weakening == "added":
        yield from (
            WeakenedSetting(item, rule.severity, f"`{item.value}` was added to {name}.") for item in gained
        )
    elif rule.weakening == "removed":
        # A linter's code also selects the longer codes that start with it, and a directory its subdirectories.
        values = {item.value for item in new}
        for item in lost if new or rule.tool != "pytest" else ():
            if not values & {"ALL", ".", *(item.value[:length] for length in range(len(item.value[:200])))}:
                severity: Severity = "medium" if gained else rule.severity
                yield WeakenedSetting(
                    item, severity, f"`{item.value}` was removed from {name}.", is_removed=True
                )
    elif not new:
        if _is_weakened_by_removal(rule, old[0].value.lower()):
            severity = "low" if rule.weakening == "level" else rule.severity
            suffix = "" if is_option and old[0].value == "true" else f", which was `{old[0].value}`,"
            yield WeakenedSetting(old[0], severity, f"{name}{suffix} was removed.", is_removed=True)
    else:
        for index, item in enumerate(gained):
            previous = lost[index].value if index < len(lost) else None
            if _is_weaker(rule, previous and previous.lower(), item.value.lower()):
                change = (
                    f"was set to `{item.value}`"
                    if previous is None
                    else f"went from `{previous}` to `{item.value}`"
                )
                is_switch = is_option and item.value == "true"
                yield WeakenedSetting(item, rule.severity, f"{name} {'was added' if is_switch else change}.")


def _subtract_settings(left: list[Setting], right: list[Setting]) -> list[Setting]:
    counts = Counter(setting.value for setting in right)
    result = []
    for setting in left:
        counts[setting.value] -= 1
        if counts[setting.value] < 0:
            result.append(setting)
    return result


def _is_weakened_by_removal(rule: SettingRule, old: str) -> bool:
    match rule.weakening:
        case "unset":
            return old in _ON
        case "lowered":
            return bool(_parse_number(old))
        case "level":
            return _LEVELS.get(old, 0) >= 2
    return False


def _is_weaker(rule: SettingRule, old: str | None, new: str) -> bool:
    match rule.weakening:
        case "on":
            return new in _ON and old not in _ON
        case "off" | "unset":
            return new in _OFF and old not in _OFF
        case "level":
            return new in _LEVELS and _LEVELS[new] < _LEVELS.get(old or "warn", 0)
    old_number, new_number = _parse_number(old or ""), _parse_number(new)
    if old_number is None or new_number is None:
        return False
    return new_number < old_number if rule.weakening == "lowered" else new_number > old_number


def _parse_number(value: str) -> float | None:
    match = re.match(r"-?\d+(\.\d+)?", value)
    return float(match[0]) if match else None
