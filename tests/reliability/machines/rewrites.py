"""Rules that replace much at once: a commit, a file in several parts, or a batch of files."""

import hashlib

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.application.files.test_transfers import upload_text
from tests.reliability.crash_scenarios import BATCH_PATHS
from tests.reliability.machines.workspace import FIXTURE_FILES, WorkspaceMachine
from tests.support.turns import record_turn

_PATHS = st.sampled_from(FIXTURE_FILES)


class RewriteMachine(WorkspaceMachine):
    @rule(path=_PATHS, run_gc=st.booleans())
    def amend_commit(self, path, run_gc):
        self.edit_file(path)
        self.repo.git("add", "-f", path)
        parents = self.repo.git("rev-parse", "HEAD^@")
        assert self.apply_change("git/commit", run_gc=run_gc, message="Amended", amend=True)
        assert self.repo.git("rev-parse", "HEAD^@") == parents

    @rule(path=_PATHS, part_chars=st.integers(40, 200))
    def save_in_parts(self, path, part_chars):
        self.edit_file(path)
        text, digest = self.make_unique_text(), hashlib.sha256((self.repo / path).read_bytes()).hexdigest()
        upload = upload_text(self.server, text, part_chars)
        assert self.apply_change("file/write", path=path, expectedSha256=digest, **upload)
        assert self.repo.read(path) == text

    @rule(is_reverted=st.booleans())
    def revert_or_discard_batch(self, is_reverted):
        old_files = {path: self.make_unique_text(1) for path in BATCH_PATHS}
        self.repo.commit(old_files)
        with record_turn(self.workspace) as turn_id:
            for path in BATCH_PATHS:
                self.edit_file(path)
        if is_reverted:
            self.apply_change("turn/revert", turnId=turn_id)
        else:
            files = self.workspace.get_diff()
            targets = [{"path": path, "expectedRevision": files[path]["revision"]} for path in BATCH_PATHS]
            self.apply_change("git/bulk", action="discard", files=targets)
        assert {path: self.repo.read(path) for path in BATCH_PATHS} == old_files
