"""Maps the rows of a table to a wire model. Each column has the name of its field."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from typing import Any

from pydantic_core import to_json

from protocol.base import WireModel


class Table[M: WireModel]:
    """Generic operations on one table. `json_columns` are stored as JSON text.

    The methods that take a `clause` are for this package only. A clause is constant SQL; `values` are bound.
    """

    def __init__(
        self, connection: sqlite3.Connection, name: str, model: type[M], json_columns: Collection[str] = ()
    ) -> None:
        self._connection = connection
        self._name = name
        self._model = model
        self._json_columns = json_columns
        column_names = {row["name"] for row in connection.execute(f"PRAGMA table_info({name})")}
        self._columns = [field for field in model.model_fields if field in column_names]

    def get(self, row_id: str) -> M | None:
        return self.select_first("WHERE id = ?", row_id)

    def select_first(self, clause: str, *values: object) -> M | None:
        return next(self.select_models(f"{clause} LIMIT 1", *values), None)

    def select_models(self, clause: str, *values: object) -> Iterator[M]:
        """Yield the matching rows. They are fetched lazily, so consume them before the next `await`."""
        cursor = self._connection.execute(
            f"SELECT {', '.join(self._columns)} FROM {self._name} {clause}", values
        )
        try:
            for row in cursor:
                fields = dict(zip(self._columns, row, strict=True))
                for column in self._json_columns:
                    fields[column] = fields[column] and json.loads(fields[column])
                yield self._model(**fields)
        finally:
            cursor.close()

    def insert(self, model: M, **other_columns: object) -> M:
        """Insert and return `model`. `other_columns` are the columns that it has no field for."""
        row = self._encode_row({column: getattr(model, column) for column in self._columns} | other_columns)
        self._connection.execute(
            f"INSERT INTO {self._name} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            list(row.values()),
        )
        return model

    def update(self, row_id: str, **columns: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        self._connection.execute(
            f"UPDATE {self._name} SET {assignments} WHERE id = ?",
            [*self._encode_row(columns).values(), row_id],
        )

    def delete_by_id(self, row_id: str) -> None:
        self.delete_where("WHERE id = ?", row_id)

    def delete_where(self, clause: str, *values: object) -> int:
        """Delete the matching rows, and return their count."""
        return self._connection.execute(f"DELETE FROM {self._name} {clause}", values).rowcount

    def select_value(self, expression: str, clause: str = "", *values: object) -> Any:
        """Return `expression` for the first matching row, or None."""
        return next((row[0] for row in self.select_columns(expression, clause, *values)), None)

    def select_columns(self, columns: str, clause: str = "", *values: object) -> list[sqlite3.Row]:
        return self._connection.execute(f"SELECT {columns} FROM {self._name} {clause}", values).fetchall()

    def get_next_number(self, column: str, clause: str, *values: object) -> int:
        """Return the maximum of `column` in the matching rows plus one, or 1 if there is none."""
        return int(self.select_value(f"max({column})", clause, *values) or 0) + 1

    def _encode_row(self, row: dict[str, object]) -> dict[str, object]:
        return {
            column: to_json(value).decode() if column in self._json_columns and value is not None else value
            for column, value in row.items()
        }
