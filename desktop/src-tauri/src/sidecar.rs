//! Spawns the server process, forwards its output line by line, and stops it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde::Serialize;

/// The protocol's message size limit, plus a CRLF.
const MAX_LINE_BYTES: usize = 1024 * 1024 + 2;
const STDERR_TAIL_BYTES: usize = 2048;
/// An orphaned child, such as an ssh master, can hold the pipes open indefinitely.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    Line(String),
    Closed(String),
}

pub struct Sidecar {
    group: ProcessGroup,
    input: Mutex<ChildStdin>,
    /// Nothing is ever sent: it disconnects once the process has been reaped.
    exit: Mutex<Receiver<()>>,
}

impl Sidecar {
    /// `on_event` gets each line of output and, once the process has ended, `Closed`.
    pub fn start(
        mut command: Command,
        on_event: impl Fn(Event) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let group = ProcessGroup(Arc::new(Mutex::new(Some(child.id().cast_signed()))));
        let input = Mutex::new(child.stdin.take().expect("stdin is piped"));
        let (exit_sender, exit) = mpsc::channel();
        let supervised_group = group.clone();
        thread::spawn(move || {
            let reason = supervise_child(child, &supervised_group, on_event.clone());
            on_event(Event::Closed(reason));
            drop(exit_sender);
        });
        let exit = Mutex::new(exit);
        Ok(Self { group, input, exit })
    }

    pub fn is_running(&self) -> bool {
        lock_mutex(&self.group.0).is_some()
    }

    /// Blocks while the server is not reading.
    pub fn send(&self, lines: &str) -> io::Result<()> {
        lock_mutex(&self.input).write_all(lines.as_bytes())
    }

    /// Sends SIGTERM, then SIGKILL after `timeout`, and waits for the process to exit.
    pub fn stop(&self, timeout: Duration) {
        let exit = lock_mutex(&self.exit);
        self.group.signal(libc::SIGTERM);
        if exit.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
            self.group.signal(libc::SIGKILL);
            let _ = exit.recv();
        }
    }
}

/// The sidecar's process group, cleared at exit because the id can then be reused.
#[derive(Clone)]
struct ProcessGroup(Arc<Mutex<Option<libc::pid_t>>>);

impl ProcessGroup {
    fn signal(&self, signal: libc::c_int) {
        if let Some(id) = *lock_mutex(&self.0) {
            // SAFETY: killpg takes no pointers.
            unsafe { libc::killpg(id, signal) };
        }
    }

    fn kill_and_clear(&self) {
        self.signal(libc::SIGKILL);
        *lock_mutex(&self.0) = None;
    }
}

/// Forwards the output of `child` until it exits, and returns its exit status with the tail of its stderr.
fn supervise_child(
    mut child: Child,
    group: &ProcessGroup,
    on_event: impl Fn(Event) + Send + 'static,
) -> String {
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    let tail = Arc::new(Mutex::new(Vec::new()));
    let (reading_stdout, drained) = mpsc::channel::<()>();
    let reading_stderr = reading_stdout.clone();

    let (thread_group, thread_tail) = (group.clone(), tail.clone());
    thread::spawn(move || {
        if let Err(error) = forward_lines(stdout, on_event) {
            *lock_mutex(&thread_tail) = error.to_string().into_bytes();
            thread_group.signal(libc::SIGTERM);
        }
        drop(reading_stdout);
    });
    let thread_tail = tail.clone();
    thread::spawn(move || {
        forward_stderr(stderr, &thread_tail);
        drop(reading_stderr);
    });

    let status = child
        .wait()
        .map_or_else(|error| error.to_string(), |status| status.to_string());
    group.kill_and_clear();
    let _ = drained.recv_timeout(DRAIN_TIMEOUT);
    let stderr_text = String::from_utf8_lossy(&lock_mutex(&tail)).into_owned();
    let reason = format!("The server stopped ({status}).\n{stderr_text}");
    reason.trim_end().to_owned()
}

fn forward_lines(stdout: ChildStdout, on_event: impl Fn(Event)) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 * 1024, stdout);
    let mut line = Vec::new();
    loop {
        line.clear();
        let mut bounded = reader.by_ref().take(MAX_LINE_BYTES as u64);
        bounded.read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") {
            let text = String::from_utf8_lossy(line.trim_ascii_end());
            on_event(Event::Line(text.into_owned()));
        } else if line.len() == MAX_LINE_BYTES {
            return Err(io::Error::other("It wrote a line of more than 1 MiB."));
        } else {
            return Ok(());
        }
    }
}

/// Copies `stderr` to ours, and retains the last `STDERR_TAIL_BYTES` in `tail`.
fn forward_stderr(mut stderr: ChildStderr, tail: &Mutex<Vec<u8>>) {
    let mut chunk = [0; 4096];
    while let Ok(count @ 1..) = stderr.read(&mut chunk) {
        let _ = io::stderr().write_all(&chunk[..count]);
        let mut tail = lock_mutex(tail);
        tail.extend_from_slice(&chunk[..count]);
        let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
        tail.drain(..excess);
    }
}

/// Locks `mutex`, ignoring poisoning: a panic cannot leave any guarded value inconsistent.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
