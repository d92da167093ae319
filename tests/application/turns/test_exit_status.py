"""`turn/complete` derives a Turn's final status from its command's `exitStatus`."""


def test_exit_status_determines_the_final_status(workspace):
    for exit_status, expected in {
        0: ("completed", None),
        7: ("failed", "The command ended with status 7."),
        129: ("interrupted", None),
        130: ("interrupted", None),
        137: ("failed", "The command ended with status 137."),
        143: ("interrupted", None),
    }.items():
        turn_id = workspace.start_turn(command="make")["id"]
        turn = workspace.call("turn/complete", turnId=turn_id, exitStatus=exit_status)["turn"]
        assert (turn["status"], turn["errorMessage"]) == expected


def test_error_message_replaces_the_default_message(workspace):
    turn_id = workspace.start_turn(command="make")["id"]
    turn = workspace.call("turn/complete", turnId=turn_id, exitStatus=127, errorMessage="Not found")["turn"]
    assert (turn["status"], turn["errorMessage"]) == ("failed", "Not found")


def test_command_that_exits_cleanly_after_trust_is_revoked_is_interrupted(workspace):
    turn_id = workspace.start_turn(command="make")["id"]
    workspace.server.call("project/update", projectId=workspace.project_id, trustState="untrusted")
    assert workspace.call("turn/complete", turnId=turn_id, exitStatus=0)["turn"]["status"] == "interrupted"
