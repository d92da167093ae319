use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::{Event, Sidecar};

const TIMEOUT: Duration = Duration::from_secs(30);

struct TestProcess {
    sidecar: Sidecar,
    events: Receiver<Event>,
}

impl TestProcess {
    fn spawn(script: &str) -> Self {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        let (sender, events) = mpsc::channel();
        let sidecar = Sidecar::start(command, move |event| drop(sender.send(event))).unwrap();
        Self { sidecar, events }
    }

    fn read_line(&self) -> String {
        match self.events.recv_timeout(TIMEOUT).unwrap() {
            Event::Line(line) => line,
            closed => panic!("expected a line, got {closed:?}"),
        }
    }

    fn read_exit_reason(&self) -> String {
        match self.events.recv_timeout(TIMEOUT).unwrap() {
            Event::Closed(reason) => reason,
            line => panic!("expected Closed, got {line:?}"),
        }
    }
}

#[test]
fn lines_are_forwarded_whole_and_in_order() {
    let process = TestProcess::spawn("cat");
    let largest = "é".repeat(512 * 1024);
    let lines = format!("one\r\n{largest}\nthree\u{2028}3\n");
    process.sidecar.send(&lines).unwrap();
    assert_eq!(process.read_line(), "one");
    assert!(process.read_line() == largest);
    assert_eq!(process.read_line(), "three\u{2028}3");
}

#[test]
fn the_closed_event_follows_the_last_line_with_the_exit_status() {
    let process = TestProcess::spawn("echo last; printf half; echo 'no such host' >&2; exit 3");
    assert_eq!(process.read_line(), "last");
    let expected = "The server stopped (exit status: 3).\nno such host";
    assert_eq!(process.read_exit_reason(), expected);
    assert!(!process.sidecar.is_running());
    assert!(process.sidecar.send("late\n").is_err());
}

#[test]
fn only_the_tail_of_stderr_is_retained() {
    let reason = TestProcess::spawn("printf '%3000s' '' >&2; echo end >&2").read_exit_reason();
    assert!(reason.ends_with("end") && reason.len() < 2200);
}

#[test]
fn an_oversized_line_stops_the_server() {
    let reason = TestProcess::spawn("exec 2>/dev/null; cat /dev/zero").read_exit_reason();
    assert!(reason.contains("more than 1 MiB"), "{reason}");
}

#[test]
fn stopping_lets_the_server_clean_up() {
    let process = TestProcess::spawn("trap 'echo cleaned; exit' TERM; echo ready; read never");
    assert_eq!(process.read_line(), "ready");
    process.sidecar.stop(TIMEOUT);
    assert!(!process.sidecar.is_running());
    assert_eq!(process.read_line(), "cleaned");
}

#[test]
fn a_server_that_will_not_stop_is_killed() {
    let process = TestProcess::spawn("trap '' TERM; echo ready; sleep 600");
    assert_eq!(process.read_line(), "ready");
    process.sidecar.stop(Duration::from_millis(50));
    assert!(process.read_exit_reason().contains("SIGKILL"));
}

#[test]
fn a_crashed_server_leaves_no_child() {
    let process = TestProcess::spawn("sleep 600 & echo $!; kill -9 $$");
    let child = process.read_line();
    process.read_exit_reason();
    let listing = Command::new("ps")
        .args(["-o", "stat=", "-p", &child])
        .output();
    let state = listing.unwrap().stdout;
    assert!(matches!(state.trim_ascii().first(), None | Some(b'Z')));
}

#[test]
fn a_missing_program_is_an_error() {
    assert!(Sidecar::start(Command::new("/no/such/server"), drop).is_err());
}
