//! Runs git, within limits of time, output and disk.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::{Error, Result, disk_usage};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// The listing of about a million files. A few nested trees can describe billions.
const MAX_OUTPUT_BYTES: u64 = 128 << 20;
const MAX_MESSAGE_BYTES: u64 = 16 << 10;

/// All that an isolated git sees of our environment: where programs, proxies and certificates are.
const INHERITED: [&str; 12] = [
    "PATH",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "GIT_EXEC_PATH",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
];

pub(super) struct Git {
    command: Command,
    settings: usize,
    input: Vec<u8>,
    timeout: Duration,
    disk_limit: Option<(PathBuf, u64)>,
}

pub(super) struct Output {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    stderr: String,
}

impl Git {
    fn new() -> Self {
        let mut command = Command::new("git");
        command.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        Self {
            command,
            settings: 0,
            input: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            disk_limit: None,
        }
    }

    /// In a repository of ours. It obeys no configuration but ours, runs no hook, and reaches no
    /// network unless a [`super::Remote`] lets it.
    pub fn isolated(git_dir: &Path) -> Self {
        let mut git = Self::new();
        for (name, _) in env::vars_os() {
            if !INHERITED
                .iter()
                .any(|inherited| name.eq_ignore_ascii_case(inherited))
            {
                git.command.env_remove(name);
            }
        }
        git.env("GIT_DIR", git_dir)
            // With no HOME at all, curl would still find the account's `.netrc`.
            .env("HOME", "/dev/null")
            .env("LC_ALL", "C")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .config("core.bare", "true")
            .config("core.hooksPath", "/dev/null")
            .config("core.bigFileThreshold", "8m")
            .config("protocol.allow", "never")
    }

    /// In the user's own checkout, whose configuration says where its objects are and whether to
    /// trust it.
    pub fn in_checkout(folder: &Path) -> Self {
        let mut git = Self::new();
        git.command.current_dir(folder);
        git
    }

    /// Goes through the environment, which other users cannot read as they can a command line.
    pub fn config(mut self, key: &str, value: &str) -> Self {
        let index = self.settings;
        self.settings += 1;
        self.env(&format!("GIT_CONFIG_KEY_{index}"), key)
            .env(&format!("GIT_CONFIG_VALUE_{index}"), value)
            .env("GIT_CONFIG_COUNT", (index + 1).to_string())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Stops git once `folder` holds more than `bytes`.
    pub fn disk_limit(mut self, folder: &Path, bytes: u64) -> Self {
        self.disk_limit = Some((folder.to_owned(), bytes));
        self
    }

    /// Starts a git to converse with. It ends when its input closes.
    pub fn converse(mut self) -> io::Result<Child> {
        self.spawn(Stdio::null())
    }

    fn spawn(&mut self, stderr: Stdio) -> io::Result<Child> {
        let child = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn();
        child.map_err(|error| io::Error::new(error.kind(), format!("cannot run git: {error}")))
    }

    pub fn run(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.succeeded {
            Ok(output.stdout)
        } else {
            Err(output.error())
        }
    }

    /// What it prints, without the last line end.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?)
            .trim_end_matches('\n')
            .to_owned())
    }

    /// The line that it prints, or None if it fails.
    pub fn answer(self) -> Result<Option<String>> {
        let output = self.output()?;
        if !output.succeeded {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&output.stdout);
        Ok(Some(line.trim_end().to_owned()))
    }

    /// Fails only at a limit, whatever git's exit status.
    pub fn output(mut self) -> Result<Output> {
        // A group of its own lets us stop its helpers with it.
        self.command.process_group(0);
        let mut child = self.spawn(Stdio::piped())?;
        let group = Pid::from_raw(child.id() as i32);
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            unreachable!("all three are piped")
        };
        let (done, watched) = mpsc::channel::<()>();
        let git = &self;

        let (stdout, stderr, overrun) = thread::scope(|scope| {
            if git.input.is_empty() {
                drop(stdin);
            } else {
                // A git that stops reading says why on its standard error.
                scope.spawn(move || stdin.write_all(&git.input));
            }
            let messages = scope.spawn(move || {
                let start = read_at_most(&mut stderr, MAX_MESSAGE_BYTES);
                io::copy(&mut stderr, &mut io::sink()).and(start)
            });
            let watcher = scope.spawn(move || git.watch(&watched).inspect(|_| stop(group)));
            let stdout = read_at_most(stdout, MAX_OUTPUT_BYTES);
            let flooded = stdout
                .as_ref()
                .is_ok_and(|bytes| bytes.len() as u64 == MAX_OUTPUT_BYTES);
            let flood = flooded
                .then(|| Error::too_large("the list of files or of changes", MAX_OUTPUT_BYTES));
            if flooded {
                stop(group);
            }
            let stderr = messages.join().expect("reading does not panic");
            drop(done);
            (
                stdout,
                stderr,
                watcher.join().expect("watching does not panic").or(flood),
            )
        });

        let succeeded = child.wait()?.success();
        match overrun.or_else(|| self.disk_overrun()) {
            Some(error) => Err(error),
            None => Ok(Output {
                succeeded,
                stdout: stdout?,
                stderr: String::from_utf8_lossy(&stderr?).into_owned(),
            }),
        }
    }

    /// Waits until the channel closes or a limit is passed.
    fn watch(&self, done: &mpsc::Receiver<()>) -> Option<Error> {
        let start = Instant::now();
        while done.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if start.elapsed() > self.timeout {
                return Some(Error::Timeout(format!(
                    "git did not finish within its limit of {:?}",
                    self.timeout
                )));
            }
            if let Some(error) = self.disk_overrun() {
                return Some(error);
            }
        }
        None
    }

    fn disk_overrun(&self) -> Option<Error> {
        let (folder, limit) = self.disk_limit.as_ref()?;
        (disk_usage(folder) > *limit).then(|| Error::too_large("the checkout", *limit))
    }
}

impl Output {
    pub fn error(&self) -> Error {
        let lines = self
            .stderr
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with("hint:"));
        let lines: Vec<&str> = lines
            .map(|line| line.strip_prefix("fatal: ").unwrap_or(line))
            .take(3)
            .collect();
        let message = format!("git: {}", lines.join("; "));
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| self.stderr.contains(phrase));
        if says(&[
            "could not read Username",
            "Authentication failed",
            "error: 401",
            "error: 403",
        ]) {
            Error::Denied(
                "the host refuses access to the repository, or has none by that name".into(),
            )
        } else if says(&[
            "' not found",
            "not our ref",
            "couldn't find remote ref",
            "unadvertised object",
        ]) {
            Error::NotFound(message)
        } else {
            Error::Failed(message)
        }
    }
}

fn stop(group: Pid) {
    // It fails only if the group has ended by itself.
    killpg(group, Signal::SIGKILL).ok();
}

fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
