"""The user's private settings file. Settings are never read from the current directory."""

import contextlib
import os
import tempfile
from pathlib import Path

import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from core.adapters.locks import FileLocks
from core.domain.key_normalization import fold_key, normalize_keys
from core.domain.settings import DEFINITIONS
from protocol.errors import WorkbenchError

FORMAT_VERSION = 1

_NAME_BY_NORMALIZED_KEY = {
    fold_key(alias): name for name, definition in DEFINITIONS.items() for alias in (name, definition.variable)
}


class _StoredModel(BaseModel):
    # Preserve the fields that a later release adds.
    model_config = ConfigDict(extra="allow")


class StoredAgent(_StoredModel):
    command: list[str]
    env: dict[str, str] = {}


class StoredSettings(_StoredModel):
    version: int = FORMAT_VERSION
    values: dict[str, str] = {}
    agents: dict[str, StoredAgent] = {}

    @model_validator(mode="before")
    @classmethod
    def _normalize_document(cls, document: object) -> object:
        """Accept a setting outside `values`, under its environment variable's name, or in any letter case."""
        document = normalize_keys(document, cls)
        if not isinstance(document, dict) or not isinstance(values := document.get("values", {}), dict):
            return document
        top_level_values = {
            key: value for key, value in document.items() if fold_key(key) in _NAME_BY_NORMALIZED_KEY
        }
        values_by_name = {
            _NAME_BY_NORMALIZED_KEY.get(fold_key(key), key): value
            for key, value in (values | top_level_values).items()
        }
        other_fields = {key: value for key, value in document.items() if key not in top_level_values}
        return other_fields | {
            "values": {name: value for name, value in values_by_name.items() if value is not None}
        }


def get_settings_path() -> Path:
    return platformdirs.user_config_path("code-workbench") / "settings.json"


def lock_settings() -> contextlib.AbstractAsyncContextManager[None]:
    """Return a context manager that holds the inter-process lock on the settings file."""
    get_settings_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLocks(get_settings_path().parent / "locks").lock_exclusive(b"settings")


def load_settings() -> StoredSettings:
    """Return the stored settings, or the defaults if there is no file. Raise CONFLICT if it is invalid."""
    try:
        stored = StoredSettings.model_validate_json(
            get_settings_path().read_text("utf-8-sig").strip() or "{}"
        )
    except FileNotFoundError:
        return StoredSettings()
    except UnicodeDecodeError:
        raise WorkbenchError(
            "CONFLICT", f"{get_settings_path()} is not UTF-8. Save it again in that encoding."
        ) from None
    except ValidationError as error:
        first_error = error.errors(include_input=False)[0]
        cause = " ".join([*map(str, first_error["loc"]), first_error["msg"]])
        raise WorkbenchError(
            "CONFLICT", f"{get_settings_path()} cannot be read ({cause}). Fix or remove it."
        ) from None
    if stored.version > FORMAT_VERSION:
        raise WorkbenchError(
            "CONFLICT", f"{get_settings_path()} was written by a newer Workbench. Upgrade this one."
        )
    return stored


def save_settings(stored: StoredSettings) -> None:
    """Replace the settings file atomically, with mode 0600. A symlink to the file is preserved."""
    target = get_settings_path().resolve()
    descriptor, temporary_path = tempfile.mkstemp(dir=target.parent, prefix=".settings-")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(stored.model_dump_json(indent=2) + "\n")
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary_path, target)
    finally:
        Path(temporary_path).unlink(missing_ok=True)
