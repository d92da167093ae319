"""Create, compare, update, merge and clean worktrees.

Run `update`, `merge` and `clean` inside the worktree, or pass its branch or directory."""

import argparse

from app_server.cli.attempts import (
    format_project_undo_hint,
    resolve_worktree,
    run_diff_action,
    run_keep_action,
    run_list_action,
)
from app_server.cli.branch_output import print_branch_change
from app_server.cli.commands.commit import print_hook_changes
from app_server.cli.context import CommandContext, open_client
from app_server.cli.output import print_notice, print_result
from app_server.cli.setup_progress import follow_setup
from core.application.worktree import create_service, merge_service, remove_service, update_service
from protocol.branch import WorktreeUpdateParams
from protocol.errors import WorkbenchError
from protocol.worktree import WorktreeCreateParams, WorktreeMergeParams, WorktreeRemoveParams, WorktreeResult

EXAMPLES = [
    'cd "$(workbench worktree new "Retry failed uploads")"',
    "workbench worktree list",
    "workbench worktree update --rebase",
    "workbench worktree merge --squash",
    "workbench worktree clean --delete-branch",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["new", "list", "diff", "keep", "update", "merge", "clean"])
    parser.add_argument(
        "name", nargs="?", metavar="TITLE|WORKTREE", help="a title for `new`; otherwise a branch or directory"
    )
    parser.add_argument(
        "others", nargs="*", metavar="WORKTREE", help="diff: the new side; keep: those to clean"
    )
    parser.add_argument("--stat", action="store_true", help="diff: show only each file's line counts")
    parser.add_argument("--stop", action="store_true", help="keep: interrupt attempts that are still running")
    parser.add_argument("--branch", help="new: the branch, instead of a name derived from the title")
    parser.add_argument("--base", metavar="REF", help="new: the branch, tag or commit to start from")
    parser.add_argument("--rebase", action="store_true", help="update: rebase onto the base, not merge it")
    parser.add_argument("--squash", action="store_true", help="merge: as one commit")
    parser.add_argument("-m", "--message", help="merge: the commit's message")
    parser.add_argument("--into", metavar="BRANCH", help="merge: the project's branch, if it is not the base")
    parser.add_argument("--delete-branch", action="store_true", help="clean: also delete the branch")
    parser.add_argument(
        "--force", action="store_true", help="update, clean, keep: proceed even if data would be lost"
    )


async def run_command(args: argparse.Namespace) -> int:
    if args.others and args.action not in ("diff", "keep"):
        raise WorkbenchError("INVALID_REQUEST", f"`worktree {args.action}` takes at most one argument.")
    async with open_client(args) as client:
        context = await resolve_worktree(client, args.directory, None if args.action == "new" else args.name)
        return await {
            "new": _run_new_action,
            "list": run_list_action,
            "diff": run_diff_action,
            "keep": run_keep_action,
            "update": _run_update_action,
            "merge": _run_merge_action,
            "clean": _run_clean_action,
        }[args.action](context, args)


async def create_worktree(
    context: CommandContext, title: str | None, branch: str | None = None, base: str | None = None
) -> WorktreeResult:
    """Fork the current Thread into a new worktree, and wait for its setup."""
    params = WorktreeCreateParams(
        thread_id=context.thread.id, fork=True, title=title, branch=branch, branch_from_title=True, base=base
    )
    result = await context.client.call(create_service.create_worktree, params)
    if result.empty_submodules:
        print_notice(
            f"submodules left empty: {', '.join(result.empty_submodules)}. `git submodule update --init` fetches them."
        )
    if result.thread.setup_status:
        result.thread.setup_status = (await follow_setup(context, result.thread)).status
    return result


async def _run_new_action(context: CommandContext, args: argparse.Namespace) -> int:
    result = await create_worktree(context, args.name, args.branch, args.base)
    return print_result(args, result, result.path)


async def _run_update_action(context: CommandContext, args: argparse.Namespace) -> int:
    params = WorktreeUpdateParams(
        thread_id=context.thread.id, strategy="rebase" if args.rebase else "merge", force=args.force
    )
    return print_branch_change(args, await context.client.call(update_service.update_worktree, params))


async def _run_merge_action(context: CommandContext, args: argparse.Namespace) -> int:
    params = WorktreeMergeParams(
        thread_id=context.thread.id,
        strategy="squash" if args.squash else "merge",
        message=args.message,
        into=args.into,
    )
    result = await context.client.call(merge_service.merge_worktree, params)
    print_hook_changes(result)
    summary = f"{result.branch} is now at {result.commit.id[:7]} {result.commit.subject}."
    return print_result(args, result, f"{summary} {format_project_undo_hint(context, result.undo_id)}")


async def _run_clean_action(context: CommandContext, args: argparse.Namespace) -> int:
    params = WorktreeRemoveParams(
        thread_id=context.thread.id, disposition="clean", force=args.force, delete_branch=args.delete_branch
    )
    result = await context.client.call(remove_service.remove_worktree, params)
    if result.undo_id is None:
        summary = f"{context.project.canonical_path} has no repository, so nothing was removed."
        return print_result(args, result, f"{summary} The Thread no longer uses {result.path}.")
    not_kept_suffix = f" Not kept: {', '.join(result.not_kept)}." if result.not_kept else ""
    return print_result(
        args, result, f"Cleaned.{not_kept_suffix} {format_project_undo_hint(context, result.undo_id)}"
    )
