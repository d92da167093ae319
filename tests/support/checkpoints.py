"""Helpers that take, list and restore checkpoints."""


def create_checkpoint(workspace, **params):
    return workspace.call("checkpoint/create", **params)["checkpoint"]["id"]


def list_checkpoints(workspace, **params):
    return workspace.call("checkpoint/list", **params)["checkpoints"]


def restore_checkpoint(workspace, checkpoint_id, **params):
    return workspace.call("checkpoint/restore", checkpointId=checkpoint_id, **params)


def get_changes_since(workspace, checkpoint_id):
    files = workspace.call("git/diff", checkpointId=checkpoint_id)["files"]
    return {file["path"]: file["status"] for file in files}
