"""Maps the options of an ACP permission request to the decisions of `approval/respond`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from core.domain.paging import take_page
from protocol.base import JsonObject
from protocol.limits import KIB
from protocol.turn import Decision

OptionKind = Literal["allow_once", "allow_always", "reject_once", "reject_always"]
_DECISIONS: dict[OptionKind, Decision] = {
    "allow_once": "approved_once",
    "allow_always": "approved_session",
    "reject_once": "denied",
    "reject_always": "denied",
}
_MAX_OPTION_COUNT = 100
_MAX_OPTIONS_BYTES = 64 * KIB
_MAX_NAME_CHARS = 1000


class PermissionOption(NamedTuple):
    id: str
    name: str
    kind: OptionKind


def get_default_option_ids(options: Sequence[PermissionOption]) -> dict[Decision, str | None]:
    """Return the option id that each decision selects when `optionId` is omitted; None cancels the request.

    An approval is absent if several options match it: they are then different answers, as to a question.
    """

    def list_ids(kind: OptionKind) -> list[str]:
        return [option.id for option in options if option.kind == kind]

    defaults: dict[Decision, str | None] = {}
    if len(allow_once_ids := list_ids("allow_once")) == 1:
        defaults["approved_once"] = allow_once_ids[0]
    # An agent may persist `allow_always` in its settings, so a session grant repeats `allow_once` instead.
    if len(allow_ids := allow_once_ids or list_ids("allow_always")) == 1:
        defaults["approved_session"] = allow_ids[0]
    # Codex lists "decline" and "cancel" in either order, and its "cancel" aborts the whole Turn.
    defaults["denied"] = min(list_ids("reject_once"), key=lambda id_: id_ == "cancel", default=None)
    return defaults


def serialize_options(options: Sequence[PermissionOption]) -> list[JsonObject]:
    """Return the bounded `options` list of an Approval's request, in the agent's order."""
    entries: list[JsonObject] = [
        {"id": id_, "name": name[:_MAX_NAME_CHARS], "kind": kind, "decision": _DECISIONS[kind]}
        for id_, name, kind in options
        if len(id_) <= _MAX_NAME_CHARS
    ]
    return take_page(entries, _MAX_OPTION_COUNT, _MAX_OPTIONS_BYTES)[0]
