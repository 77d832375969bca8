//! Cleaning up after a test process that was killed, or that keeps something in a `static`.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A shell that waits for its input to close, which happens however this process ends, and then runs a script.
pub struct Janitor(Child);

impl Janitor {
    pub fn hire(script: &str, arguments: &[&OsStr]) -> Self {
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!("read -r _ || {{ {script}; }}"))
            .arg("janitor")
            .args(arguments);
        // In a group of its own it outlives a Ctrl-C.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }
}

/// An orderly owner has cleaned up for itself, so the script is not run.
impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some(mut input) = self.0.stdin.take() {
            writeln!(input).ok();
        }
        self.0.wait().ok();
    }
}
