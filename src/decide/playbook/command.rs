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

const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(2);

/// Only the operator's configuration makes one, so no playbook or manifest can name a program.
#[derive(Clone)]
pub struct Program {
    pub info: ToolInfo,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
}

/// A child that does not outlive its call.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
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
        let mut child = Command::new(&self.program)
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

        let output = stdout.recv_timeout(left()).map_err(|_| late())?;
        if output.len() as u64 > MAX_OUTPUT_BYTES {
            return Err(ToolError::new(
                Class::Result,
                format!("it wrote more than {MAX_OUTPUT_BYTES} bytes"),
            ));
        }
        let status = loop {
            match child.0.try_wait() {
                Ok(Some(status)) => break status,
                Ok(None) if left().is_zero() => return Err(late()),
                Ok(None) => thread::sleep(POLL),
                Err(cause) => return Err(ToolError::new(Class::Unavailable, cause.to_string())),
            }
        };
        if !status.success() {
            let said = stderr.recv_timeout(left()).unwrap_or_default();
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

/// What a pipe holds, cut one byte past the limit. The rest is read and dropped.
fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut pipe, mut bytes) = (pipe?, Vec::new());
        pipe.by_ref().take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()?;
        std::io::copy(&mut pipe, &mut std::io::sink()).ok()
    });
    receiver
}
