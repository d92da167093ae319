"""The migrations of the database and the undo store. A released migration is never edited: append another."""

DATABASE_MIGRATIONS = (
    """
    CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        canonical_path TEXT NOT NULL UNIQUE,
        display_name TEXT NOT NULL,
        trust_state TEXT NOT NULL,
        settings TEXT NOT NULL,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        last_opened_at TEXT NOT NULL
    );
    CREATE TABLE threads (
        id TEXT PRIMARY KEY,
        project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
        parent_thread_id TEXT REFERENCES threads ON DELETE SET NULL,
        title TEXT NOT NULL,
        mode TEXT NOT NULL,
        status TEXT NOT NULL,
        workspace_path TEXT NOT NULL,
        worktree_path TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        archived_at TEXT
    );
    CREATE INDEX threads_by_project ON threads (project_id);
    CREATE INDEX threads_by_parent ON threads (parent_thread_id);
    CREATE TABLE turns (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        ordinal INTEGER NOT NULL,
        message_id TEXT,
        -- Set while the Turn is active, to the workspace that it holds.
        holds_path TEXT,
        status TEXT NOT NULL,
        agent TEXT,
        stop_reason TEXT,
        error_code TEXT,
        error_message TEXT,
        started_at TEXT,
        completed_at TEXT,
        prompt TEXT NOT NULL,
        UNIQUE (thread_id, ordinal),
        UNIQUE (thread_id, message_id)
    );
    CREATE INDEX active_turns ON turns (holds_path) WHERE holds_path IS NOT NULL;
    CREATE TABLE items (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL,
        turn_id TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
        ordinal INTEGER NOT NULL,
        kind TEXT NOT NULL,
        status TEXT NOT NULL,
        summary TEXT NOT NULL,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        payload TEXT NOT NULL,
        UNIQUE (turn_id, ordinal)
    );
    CREATE INDEX items_by_kind ON items (thread_id, kind);
    CREATE TABLE approvals (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL,
        turn_id TEXT NOT NULL,
        item_id TEXT NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE,
        category TEXT NOT NULL,
        status TEXT NOT NULL,
        requested_at TEXT NOT NULL,
        resolved_at TEXT,
        decision TEXT,
        request TEXT NOT NULL
    );
    CREATE INDEX approvals_by_turn ON approvals (turn_id);
    CREATE TABLE events (
        -- Never reused, so that each server can follow the log by it.
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        event_id TEXT NOT NULL,
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        sequence INTEGER NOT NULL,
        type TEXT NOT NULL,
        turn_id TEXT,
        item_id TEXT,
        timestamp TEXT NOT NULL,
        payload TEXT NOT NULL,
        UNIQUE (thread_id, sequence)
    )
    """,
    """
    ALTER TABLE turns ADD COLUMN command TEXT;
    ALTER TABLE turns ADD COLUMN interrupt_requested_at TEXT;
    ALTER TABLE turns ADD COLUMN revert_undo_id TEXT;
    -- The agent's own name for the conversation, by which the next Turn takes it up.
    ALTER TABLE turns ADD COLUMN agent_session TEXT
    """,
    """
    ALTER TABLE threads ADD COLUMN base_ref TEXT;
    CREATE TABLE viewed_marks (
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        path TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        UNIQUE (thread_id, path, fingerprint)
    );
    CREATE TABLE comments (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        path TEXT NOT NULL,
        side TEXT NOT NULL,
        line INTEGER NOT NULL,
        line_text TEXT NOT NULL,
        -- The lines around it when it was written, by which it is found again.
        anchor TEXT NOT NULL,
        body TEXT NOT NULL,
        resolved INTEGER NOT NULL,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL
    );
    CREATE INDEX comments_by_thread ON comments (thread_id, path)
    """,
    """
    CREATE TABLE test_pages (
        item_id TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
        number INTEGER NOT NULL,
        -- A JSON array of results that fits a message.
        tests TEXT NOT NULL,
        UNIQUE (item_id, number)
    )
    """,
    """
    -- A ProjectIdentity as JSON. NULL until the project's directory is next seen.
    ALTER TABLE projects ADD COLUMN identity TEXT
    """,
    """
    ALTER TABLE threads ADD COLUMN is_unread INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE turns ADD COLUMN image_ids TEXT NOT NULL DEFAULT '[]';
    CREATE TABLE prompt_images (
        id TEXT PRIMARY KEY,
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        mime_type TEXT NOT NULL,
        data TEXT NOT NULL
    );
    CREATE INDEX prompt_images_by_thread ON prompt_images (thread_id);
    CREATE TABLE queued_prompts (
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        message_id TEXT NOT NULL,
        agent TEXT NOT NULL,
        image_ids TEXT NOT NULL,
        prompt TEXT NOT NULL,
        UNIQUE (thread_id, message_id)
    );
    CREATE TABLE agent_profiles (
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        agent TEXT NOT NULL,
        options TEXT NOT NULL,
        commands TEXT NOT NULL,
        accepts_images INTEGER NOT NULL,
        selected TEXT NOT NULL,
        UNIQUE (thread_id, agent)
    )
    """,
    """
    CREATE TABLE drafts (
        -- A Thread's id, or a workspace's path.
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        revision TEXT NOT NULL,
        writer_id TEXT NOT NULL,
        content BLOB NOT NULL,
        UNIQUE (scope, key)
    );
    CREATE TRIGGER delete_thread_drafts AFTER DELETE ON threads
    BEGIN
        DELETE FROM drafts WHERE scope = old.id;
    END
    """,
    """
    -- Counts the Turns of a workspace. NULL for a test run outside any Turn.
    ALTER TABLE turns ADD COLUMN number INTEGER;
    CREATE TEMP TABLE turn_numbers (id TEXT PRIMARY KEY, number INTEGER);
    INSERT INTO turn_numbers
        SELECT turns.id, row_number() OVER (PARTITION BY workspace_path ORDER BY started_at, ordinal)
        FROM turns JOIN threads ON threads.id = thread_id WHERE stop_reason IS NOT 'recorded';
    UPDATE turns SET number = (SELECT number FROM turn_numbers WHERE turn_numbers.id = turns.id);
    DROP TABLE turn_numbers;
    CREATE INDEX turns_by_completion ON turns (completed_at)
    """,
    """
    ALTER TABLE turns ADD COLUMN source TEXT;
    ALTER TABLE turns ADD COLUMN missed_checkpoint_count INTEGER NOT NULL DEFAULT 0;
    -- These three are the fields of a HookSession.
    ALTER TABLE turns ADD COLUMN hook_session TEXT;
    ALTER TABLE turns ADD COLUMN agent_process TEXT;
    ALTER TABLE turns ADD COLUMN run_id TEXT;
    CREATE INDEX turns_by_hook_session ON turns (hook_session) WHERE hook_session IS NOT NULL
    """,
    """
    CREATE TABLE squash_merges (
        project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
        squash_commit TEXT NOT NULL,
        -- The worktree's commit that the squash merged.
        tip TEXT NOT NULL,
        UNIQUE (tip, squash_commit)
    )
    """,
    """
    CREATE TABLE dismissed_findings (
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        finding_id TEXT NOT NULL,
        PRIMARY KEY (thread_id, finding_id)
    )
    """,
    """
    ALTER TABLE threads ADD COLUMN worktree_branch TEXT;
    UPDATE threads SET worktree_branch = 'deepcode/' || id WHERE worktree_path IS NOT NULL;
    ALTER TABLE threads ADD COLUMN is_worktree_external INTEGER NOT NULL DEFAULT 0
    """,
    """
    CREATE TABLE attempts (
        thread_id TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
        -- The `messageId` of the prompt, and the index of this attempt's agent in `agents`.
        group_id TEXT NOT NULL,
        agent_index INTEGER NOT NULL
    )
    """,
    """
    ALTER TABLE threads ADD COLUMN setup_status TEXT;
    CREATE TABLE setup_runs (
        thread_id TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
        run_id TEXT NOT NULL,
        command TEXT NOT NULL,
        error_message TEXT,
        output TEXT NOT NULL,
        output_end INTEGER NOT NULL
    );
    CREATE TABLE stop_requests (
        thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
        kind TEXT NOT NULL,
        PRIMARY KEY (thread_id, kind)
    );
    CREATE TABLE ports (
        port INTEGER PRIMARY KEY,
        project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
        thread_id TEXT UNIQUE REFERENCES threads ON DELETE CASCADE
    )
    """,
    """
    CREATE TABLE viewed_patches (
        thread_id TEXT NOT NULL,
        path TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        -- The SHA-256 of the content that the patch applies to.
        old_digest TEXT NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (thread_id, path, old_digest),
        FOREIGN KEY (thread_id, path, fingerprint) REFERENCES viewed_marks (thread_id, path, fingerprint)
            ON DELETE CASCADE
    )
    """,
)

UNDO_MIGRATIONS = (
    """
    CREATE TABLE entries (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        workspace_path TEXT NOT NULL,
        -- 1 from before the change begins until it is known to have ended.
        pending INTEGER NOT NULL,
        operation TEXT NOT NULL,
        summary TEXT NOT NULL,
        paths TEXT NOT NULL,
        path_count INTEGER NOT NULL,
        not_kept TEXT NOT NULL,
        byte_size INTEGER NOT NULL,
        undoes TEXT,
        undone_by TEXT,
        created_at TEXT NOT NULL
    );
    CREATE INDEX entries_by_workspace ON entries (workspace_path, position);
    CREATE INDEX pending_entries ON entries (workspace_path) WHERE pending;
    CREATE TABLE bodies (
        id TEXT PRIMARY KEY REFERENCES entries (id) ON DELETE CASCADE,
        manifest TEXT NOT NULL,
        -- NULL where the content is in a file named after the entry.
        content BLOB
    )
    """,
    """
    -- A worktree from which its project was changed: the entry is listed there too.
    ALTER TABLE entries ADD COLUMN made_from TEXT;
    CREATE INDEX entries_by_origin ON entries (made_from) WHERE made_from IS NOT NULL
    """,
)
