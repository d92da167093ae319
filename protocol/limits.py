"""Limits that a client can reach. Each is documented in docs/security.md."""

KIB = 1024
MIB = 1024 * KIB

MAX_MESSAGE_BYTES = MIB
# The size of one page of results. The rest of a message is reserved for the envelope and the cursor.
MAX_PAGE_BYTES = 900 * KIB
# Small enough that an Item fits one message together with its Turn or a copy of its text.
MAX_ITEM_BYTES = 400 * KIB
MAX_PROMPT_BYTES = 256 * KIB
MAX_SETTINGS_BYTES = 64 * KIB
MAX_BATCH_REQUESTS = 1000
MAX_PATH_CHARS = 4096
MAX_REQUEST_PATHS = 5000

MAX_FILE_BYTES = 128 * KIB
MAX_EDITABLE_FILE_BYTES = 16 * MIB
MAX_LIST_ENTRIES = 750

MAX_DIFF_FILES = 500
MAX_DIFF_LINES = 4000
MAX_DIFF_TEXT_BYTES = 256 * KIB
MAX_GIT_OUTPUT_BYTES = 8 * MIB
MAX_COMPARED_FILE_BYTES = 256 * MIB
MAX_CHECKED_FILE_BYTES = 2 * MIB

MAX_BACKUP_FILE_BYTES = 256 * MIB
MAX_BACKUP_TOTAL_BYTES = 1024 * MIB
MAX_UNDO_STORE_BYTES = 4096 * MIB
UNDO_RETENTION_DAYS = 30
