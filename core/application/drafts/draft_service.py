"""The draft methods. A draft is opaque text in the database, so it needs neither trust nor an idle workspace."""

from core.adapters.clock import generate_id
from core.application.drafts.subscriptions import DraftSubscriptions
from core.application.files.transfers import TransferManager
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.paging import decode_cursor, encode_cursor, take_page
from protocol.draft import (
    MAX_DRAFT_BYTES,
    DraftChanged,
    DraftListParams,
    DraftListResult,
    DraftReadParams,
    DraftReadResult,
    DraftWriteParams,
    DraftWriteResult,
)
from protocol.errors import WorkbenchError

_MAX_PAGE_ENTRIES = 1000


@method("draft/list", Order.STREAM)
def list_drafts(
    context: RequestContext, params: DraftListParams, draft_subscriptions: DraftSubscriptions
) -> DraftListResult:
    """List the drafts of `scope` by key, and subscribe to `draft.changed`."""
    draft_subscriptions.add_session(context.session)
    after_key = decode_cursor(params.cursor, bytes)[0].decode(errors="replace") if params.cursor else ""
    drafts, has_more = take_page(
        context.database.drafts.iter_entries(params.scope, after_key), _MAX_PAGE_ENTRIES
    )
    return DraftListResult(
        drafts=drafts, next_cursor=encode_cursor(drafts[-1].key.encode()) if has_more else None
    )


@method("draft/read", Order.STREAM)
def read_draft(
    context: RequestContext, params: DraftReadParams, transfers: TransferManager
) -> DraftReadResult:
    """Return a draft's text and revision."""
    revision, data = context.database.drafts.find_content(params.scope, params.key) or (None, b"")
    download, content = transfers.create_download(context.session, data)
    return DraftReadResult(revision=revision, content=content, download=download)


@method("draft/write", Order.STREAM)
def write_draft(
    context: RequestContext,
    params: DraftWriteParams,
    transfers: TransferManager,
    draft_subscriptions: DraftSubscriptions,
) -> DraftWriteResult:
    """Store or delete a draft. If another writer has stored text that this client has not seen, the error is
    CONFLICT: read that text, merge it and write again.
    """
    drafts, scope, key = context.database.drafts, params.scope, params.key
    data = transfers.take_upload(context.session, params.upload, params.content or "").encode()
    if len(data) > MAX_DRAFT_BYTES:
        raise WorkbenchError(
            "FILE_TOO_LARGE", f"The draft is {len(data):,} bytes; the limit is {MAX_DRAFT_BYTES:,}."
        )
    revision = None if params.content is None else generate_id("rev")
    with context.database.transaction():
        if drafts.has_conflict(scope, key, params.expected_revision, params.writer_id):
            raise WorkbenchError(
                "CONFLICT", "Another client changed this draft after `expectedRevision`. Read it and merge."
            )
        if revision:
            drafts.replace_draft(scope, key, revision, params.writer_id, data)
        else:
            drafts.delete_draft(scope, key)
    draft_subscriptions.notify_others(context.session, DraftChanged(scope=scope, key=key))
    return DraftWriteResult(revision=revision)
