//! A program as a tool: arguments as JSON on standard input, the result as JSON on standard output.

use std::{
    io::{Read, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use super::{Tool, ToolCall, ToolError, ToolErrorClass as Class, ToolInfo};

const MAX_OUTPUT_BYTES: usize = 1 << 20;
const POLL: Duration = Duration::from_millis(2);
/// How long the pipes of a program that has ended may be quiet. What it started may hold them open.
const QUIET: Duration = Duration::from_millis(100);

/// Only the operator's configuration makes one, so no playbook or manifest can name a program.
#[derive(Clone)]
pub struct Program {
    pub info: ToolInfo,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
}

/// A program that is stopped, with all that it started, unless it has ended by itself.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(Some(_)) = self.0.try_wait() {
            return;
        }
        #[cfg(unix)]
        let _ = nix::sys::signal::killpg(
            nix::unistd::Pid::from_raw(self.0.id() as i32),
            nix::sys::signal::Signal::SIGKILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Tool for Program {
    fn info(&self) -> ToolInfo {
        self.info.clone()
    }

    fn call(&self, call: &ToolCall) -> Result<Value, ToolError> {
        let started = Instant::now();
        let left = || call.timeout.saturating_sub(started.elapsed());
        let late = || ToolError::new(Class::Timeout, "it did not reply in time");
        let mut command = Command::new(&self.program);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .args(&self.arguments)
            .current_dir(&self.directory)
            .env("KNOWABLE_IDEMPOTENCY_KEY", &call.idempotency_key)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map(Running)
            .map_err(|cause| {
                ToolError::new(Class::Unavailable, format!("it cannot be started: {cause}"))
            })?;

        // Each pipe has a thread, so that a full one blocks nothing else.
        let (stdin, input) = (child.0.stdin.take(), format!("{}\n", call.arguments));
        thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        let (stdout, stderr) = (collect(child.0.stdout.take()), collect(child.0.stderr.take()));

        let mut output = Vec::new();
        let too_long = || {
            ToolError::new(Class::Result, format!("it wrote more than {MAX_OUTPUT_BYTES} bytes"))
        };
        let status = loop {
            output.extend(stdout.try_iter().flatten());
            match child.0.try_wait() {
                _ if output.len() > MAX_OUTPUT_BYTES => return Err(too_long()),
                Ok(Some(status)) => break status,
                Ok(None) if left().is_zero() => return Err(late()),
                Ok(None) => thread::sleep(POLL),
                Err(cause) => return Err(ToolError::new(Class::Unavailable, cause.to_string())),
            }
        };
        let is_whole =
            |output: &[u8]| !status.success() || serde_json::from_slice::<Value>(output).is_ok();
        while let Ok(more) =
            stdout.recv_timeout(if is_whole(&output) { QUIET } else { left().max(QUIET) })
        {
            output.extend(more);
        }
        if output.len() > MAX_OUTPUT_BYTES {
            return Err(too_long());
        }
        if !status.success() {
            let said =
                Vec::from_iter(std::iter::from_fn(|| stderr.recv_timeout(QUIET).ok()).flatten());
            let said = String::from_utf8_lossy(&said);
            let last = said
                .trim()
                .lines()
                .next_back()
                .map(|line| format!(": {}", String::from_iter(line.chars().take(200))));
            return Err(ToolError::new(
                Class::Failed,
                format!("{status}{}", last.unwrap_or_default()),
            ));
        }
        serde_json::from_slice(&output).map_err(|cause| {
            ToolError::new(Class::Result, format!("its output is not JSON: {cause}"))
        })
    }
}

/// What comes through a pipe, piece by piece, to one byte past the limit. The rest is dropped.
fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut pipe, mut piece) = (pipe?.take(MAX_OUTPUT_BYTES as u64 + 1), vec![0; 64 << 10]);
        while let Ok(length @ 1..) = pipe.read(&mut piece) {
            sender.send(piece[..length].to_vec()).ok()?;
        }
        drop(sender);
        std::io::copy(&mut pipe.into_inner(), &mut std::io::sink()).ok()
    });
    receiver
}
