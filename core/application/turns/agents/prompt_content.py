"""Validates a prompt, and resolves its images and the files that it mentions."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from core.adapters.files.path_queries import has_target, resolve_symlinks
from core.adapters.store.database import Database
from core.domain.paging import measure_json_bytes
from core.domain.paths import is_within
from protocol.agent import PromptImage, QueueAddParams
from protocol.errors import WorkbenchError
from protocol.limits import MAX_PROMPT_BYTES

if TYPE_CHECKING:
    from protocol.turn import TurnStartParams

_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n\0]{1,4096})"|([^\s\0]{1,4096}))')
_TRAILING_PUNCTUATION = ".,;:!?)"
_MAX_MENTIONS = 200


def validate_prompt(database: Database, params: TurnStartParams | QueueAddParams) -> None:
    """Raise INVALID_REQUEST if `params.prompt` is too large, or an image is not in the Thread."""
    if (prompt_bytes := measure_json_bytes(params.prompt)) > MAX_PROMPT_BYTES:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`prompt` is {prompt_bytes:,} bytes; the limit is {MAX_PROMPT_BYTES:,}.",
            reason="prompt_too_large",
            details={"limitBytes": MAX_PROMPT_BYTES},
        )
    for image_id in params.image_ids:
        get_image(database, params.thread_id, image_id)


def get_image(database: Database, thread_id: str, image_id: str) -> PromptImage:
    if image := database.prompt_images.find_in_thread(thread_id, image_id):
        return image
    raise WorkbenchError("INVALID_REQUEST", f"This Thread has no image {image_id}. `image/add` stores one.")


def find_mentioned_paths(prompt: str, root: bytes) -> list[str]:
    """Return the absolute path of each `@path` or `@"path"` in `prompt` that exists inside the workspace `root`."""
    paths: dict[str, None] = {}
    for mention in itertools.islice(_MENTION.finditer(prompt), _MAX_MENTIONS):
        for candidate in _iter_candidates(mention):
            path = os.path.join(root, candidate.encode(errors="replace"))
            if has_target(path) and is_within(resolve_symlinks(path), root):
                paths[os.fsdecode(os.path.normpath(path))] = None
                break
    return list(paths)


def _iter_candidates(mention: re.Match[str]) -> Iterator[str]:
    """Yield the mention's text, and then that text without the punctuation that ends a sentence."""
    yield mention[1] or mention[2]
    if stripped := (mention[2] or "").rstrip(_TRAILING_PUNCTUATION):
        yield stripped
