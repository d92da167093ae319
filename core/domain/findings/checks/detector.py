"""Reports the checks that a change removes, lets fail, or configures more weakly."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from core.domain.changed_file import ChangedFile
from core.domain.findings.checks.commands import UNKNOWN_TOOL, CheckCommand
from core.domain.findings.checks.config_files import ConfigEntry, Setting, find_config_reader
from core.domain.findings.checks.settings import compare_settings, get_identity, read_options, split_setting
from core.domain.findings.config_text import LineLocator, read_versions, require_few_changes
from core.domain.findings.detector import ChangeDetector, Detection, make_detection
from core.domain.pairing import pair_by_key
from protocol.findings import Severity
from protocol.review import Side

_CATEGORY_NAMES = {"test": "test command", "lint": "check", "type": "type check"}
# A new manual workflow, or a new build without tests, is not meant as a check.
_BUILD_BYPASSES = ("on:", "-D", "-x test", "when: manual")
_TEST_FILE = re.compile(
    r"(?<!ignore)(?<!deselect) (?=\S{0,200}(test|spec))[\w./][\w./-]*+(?<=\.py|\.js|\.ts)(?![^\s:])"
)
# From the surest match of an old command with a new one to the weakest.
_PAIRING_KEYS: tuple[Callable[[CheckCommand], Hashable], ...] = (
    lambda command: (command.text, command.keys, bool(command.bypass)),
    lambda command: (command.text, command.keys),
    lambda command: (command.tool, command.keys),
    lambda command: (command.text, bool(command.bypass)),
    lambda command: command.text,
    lambda command: (command.category, command.keys),
    lambda command: command.tool,
)


@dataclass
class ConfigSummary:
    # Each detection is dropped if another file of the change has its counterpart, as the value only moved.
    detections: list[tuple[Detection, Hashable]] = field(default_factory=list)
    counterparts: set[Hashable] = field(default_factory=set)


class _ConfigComparison:
    def __init__(self, file: ChangedFile) -> None:
        self._file = file
        self._locators = {"old": LineLocator(file, "old"), "new": LineLocator(file, "new")}
        self.summary = ConfigSummary()

    def _add_detection(
        self,
        severity: Severity,
        message: str,
        side: Side,
        keys: Sequence[str],
        needles: list[str],
        counterpart: Hashable,
    ) -> None:
        require_few_changes(len(self.summary.detections))
        line = self._locators[side].find_line(keys, needles)
        detection = make_detection(self._file, "check_disabled", severity, line, message, side=side)
        self.summary.detections.append((detection, counterpart))

    def add_settings(self, old: list[Setting], new: list[Setting], keys: tuple[str, ...] = ()) -> None:
        old_values, new_values = (
            {(get_identity(item), item.value.lower()) for item in side} for side in (old, new)
        )
        self.summary.counterparts |= {("added", *value) for value in new_values - old_values}
        self.summary.counterparts |= {("removed", *value) for value in old_values - new_values}
        old_tools, new_tools = {item.tool for item in old}, {item.tool for item in new}
        for change in compare_settings(old, new):
            setting, severity = change.setting, change.severity
            # The first configuration of a tool weakens nothing, unless it takes tests out.
            is_first = setting.tool not in old_tools and not keys
            is_dropped = setting.tool not in new_tools and not keys
            if self._file.is_deleted or ((is_first or is_dropped) and severity != "high"):
                continue
            if is_dropped or (is_first and setting.tool != "test"):
                severity = "medium" if is_dropped else "low"
            name = setting.keys[-1]
            self._add_detection(
                severity,
                change.message,
                "old" if change.is_removed else "new",
                keys or (() if name.startswith("-") else setting.keys),
                [setting.value, name, name.partition(" ")[0]]
                if setting.value != "true"
                else [name, *name.split()],
                ("added" if change.is_removed else "removed", get_identity(setting), setting.value.lower()),
            )

    def add_commands(self, old: list[CheckCommand], new: list[CheckCommand]) -> None:
        pairs, removed, added = _pair_commands(old, new)
        for before, after in pairs:
            if after.bypass and not before.bypass:
                self._report_bypass(
                    "high", f"was added, so `{_format_command(after)}` can no longer fail the run", after
                )
            elif before.text != after.text and not after.bypass:
                if _is_narrowed(before, after):
                    message = f"`{_format_command(before)}` was replaced by `{_format_command(after)}`."
                    self._add_detection("medium", message, "new", after.keys, [after.text], None)
                old_options, new_options = (_list_options(command) for command in (before, after))
                self.add_settings(old_options, new_options, after.keys or (after.tool,))
        for command in added:
            if command.bypass and not command.bypass.startswith(_BUILD_BYPASSES):
                self._report_bypass(
                    "medium", f"keeps the new `{_format_command(command)}` from failing the run", command
                )
            elif not command.bypass:
                self.summary.counterparts.add(("command", command.category))
        self.summary.counterparts |= {("bypass", command.tool) for command in removed if command.bypass}
        enforced = [command for command in new if not command.bypass]
        remaining_tools, added_categories = (
            {item.tool for item in enforced},
            {item.category for item in added},
        )
        has_tests = any(command.category == "test" for command in enforced)
        for command in removed:
            # A test command, such as `make check`, may run the other checks.
            if command.bypass or added_categories & {command.category, "test"}:
                continue
            is_last_test = command.category == "test" and not has_tests and not self._file.is_deleted
            # The tool may still run, in a form that is not recognised.
            is_last_test &= command.tool.encode() not in self._file.added_text
            is_repeated = command.tool in remaining_tools and command.category != "test"
            self._add_detection(
                "high" if is_last_test else "low" if is_repeated else "medium",
                f"The {_CATEGORY_NAMES[command.category]} `{_format_command(command)}` was removed.",
                "old",
                command.keys,
                [command.text, *command.tool.split()[::-1]],
                ("command", command.category),
            )

    def _report_bypass(self, severity: Severity, predicate: str, command: CheckCommand) -> None:
        bypass = command.bypass
        needles = [bypass, bypass.partition(":")[0], *bypass.split()[::-1]]
        # A job's key comes before its steps.
        keys = command.keys[: command.bypass_depth]
        self._add_detection(
            severity, f"`{bypass}` {predicate}.", "new", keys, needles, ("bypass", command.tool)
        )


def _format_command(command: CheckCommand) -> str:
    return textwrap.shorten(command.text, 120, placeholder=" …", break_on_hyphens=False)


def _is_narrowed(before: CheckCommand, after: CheckCommand) -> bool:
    """Return whether `after` runs an unknown program, or only some test files, where `before` did not."""
    if after.tool == UNKNOWN_TOOL:
        return before.tool != UNKNOWN_TOOL
    is_same_runner = after.category == "test" and before.tool == after.tool
    return is_same_runner and bool(_TEST_FILE.search(after.text)) and not _TEST_FILE.search(before.text)


def _list_options(command: CheckCommand) -> list[Setting]:
    return [item for option in read_options(command.category, command.text) for item in split_setting(option)]


def _pair_commands(
    old: list[CheckCommand], new: list[CheckCommand]
) -> tuple[list[tuple[CheckCommand, CheckCommand]], list[CheckCommand], list[CheckCommand]]:
    """Return the pairs of an old and a new version of one command, and the old and new commands that have none."""
    pairs: list[tuple[CheckCommand, CheckCommand]] = []
    for get_key in _PAIRING_KEYS:
        matched, new, old = pair_by_key(new, old, get_key)
        pairs += ((before, after) for after, before in matched)
    return pairs, old, new


def _list_settings(entries: Iterable[ConfigEntry]) -> list[Setting]:
    return [item for entry in entries if isinstance(entry, Setting) for item in split_setting(entry)]


def summarize_config(file: ChangedFile) -> ConfigSummary | None:
    if not (read := find_config_reader(file.path)):
        return None
    old, new = read_versions(file, read)
    comparison = _ConfigComparison(file)
    comparison.add_settings(_list_settings(old), _list_settings(new))
    comparison.add_commands(
        *([item for item in side if isinstance(item, CheckCommand)] for side in (old, new))
    )
    return comparison.summary


def detect_disabled_checks(summaries: Sequence[ConfigSummary]) -> Iterator[Detection]:
    counterpart_counts = Counter(counterpart for summary in summaries for counterpart in summary.counterparts)
    for summary in summaries:
        reported = set()
        for detection, counterpart in summary.detections:
            # One key of a job can void many commands.
            key = (detection.side, detection.line) if detection.message.endswith("the run.") else detection
            if (
                counterpart_counts[counterpart] == (counterpart in summary.counterparts)
                and key not in reported
            ):
                reported.add(key)
                yield detection


CHECK_DETECTOR = ChangeDetector(("check_disabled",), summarize_config, detect_disabled_checks)
