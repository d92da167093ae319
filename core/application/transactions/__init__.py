"""The one undoable write path to a workspace's files, index and HEAD."""
