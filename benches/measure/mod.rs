//! Times a command and takes its peak memory.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};

const AS_METER: &str = "--as-meter";
const DEFAULT_RUNS: usize = 5;

pub struct Run {
    pub seconds: f64,
    /// Of the largest single process.
    pub megabytes: f64,
    pub stdout: String,
}

/// The benchmark's own arguments.
///
/// The system keeps one peak for all the children of a process, so each command runs under a fresh copy of the
/// benchmark. In that copy, this does the measuring and never returns.
pub fn arguments() -> Result<Vec<OsString>> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let (program, rest) = match &arguments[..] {
        [flag, program, rest @ ..] if flag == AS_METER => (program, rest),
        _ => {
            return Ok(arguments
                .into_iter()
                .filter(|argument| argument != "--bench")
                .collect());
        }
    };
    let start = Instant::now();
    let status = Command::new(program).args(rest).status()?;
    let seconds = start.elapsed().as_secs_f64();
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    eprintln!(
        "\n{seconds} {}",
        getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() as f64 * unit / 1e6
    );
    process::exit(status.code().unwrap_or(128));
}

/// The command must print JSON, so that a quick failure does not pass for speed.
pub fn run(folder: &Path, program: &Path, arguments: &[&str]) -> Result<Run> {
    let output = Command::new(env::current_exe()?)
        .arg(AS_METER)
        .arg(program)
        .args(arguments)
        .current_dir(folder)
        .output()?;
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    ensure!(
        stdout.trim_start().starts_with(['{', '[']),
        "{} failed in {}: {stderr}",
        program.display(),
        folder.display()
    );
    let (seconds, megabytes) = stderr
        .lines()
        .last()
        .and_then(|line| line.split_once(' '))
        .context("no measurement")?;
    Ok(Run {
        seconds: seconds.parse()?,
        megabytes: megabytes.parse()?,
        stdout: stdout.into_owned(),
    })
}

/// The median of `RUNS` runs of a command: by the binary that `FIRSTAPPLY` names, or else by this checkout's.
pub fn firstapply(folder: &Path, command: &[&str]) -> Result<Run> {
    let binary = env::var_os("FIRSTAPPLY")
        .map_or(env!("CARGO_BIN_EXE_firstapply").into(), PathBuf::from)
        .canonicalize()?;
    let count = env::var("RUNS")
        .map_or(Ok(DEFAULT_RUNS), |runs| runs.parse())?
        .max(1);
    let arguments = [command, &["--format", "json"]].concat();
    let runs = (0..count).map(|_| run(folder, &binary, &arguments));
    let mut runs = runs.collect::<Result<Vec<Run>>>()?;
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(runs.swap_remove(count / 2))
}
