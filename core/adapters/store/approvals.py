"""Queries of the `approvals` table."""

import sqlite3

from core.adapters.store.table import Table
from protocol.conversation import Approval


class ApprovalTable(Table[Approval]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "approvals", Approval, ["request", "decision"])

    def find_by_item_id(self, item_id: str) -> Approval | None:
        return self.select_first("WHERE item_id = ?", item_id)

    def find_pending(self, approval_id: str) -> Approval | None:
        return self.select_first("WHERE id = ? AND status = 'pending'", approval_id)

    def find_resolved(self, approval_id: str) -> Approval | None:
        return self.select_first("WHERE id = ? AND status != 'pending'", approval_id)

    def list_pending(self, turn_id: str) -> list[Approval]:
        return list(self.select_models("WHERE turn_id = ? AND status = 'pending'", turn_id))
