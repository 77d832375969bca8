//! What reaches the terminal, and the exit status.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::inventory::read_file;
use super::paths;
use crate::analysis::Report;
use crate::finding::{Severity, SkipKind};
use crate::report::{actions, gitlab, json, line, printable, sarif, summary, text};
use crate::settings::FailOn;

/// Quicker work shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const DEFAULT_WIDTH: usize = 140;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
#[group(id = "output")]
pub struct OutputArgs {
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// The least severity that gives exit status 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// Annotated source
    #[default]
    Text,
    /// For scripts
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A Code Quality report for GitLab
    Gitlab,
    /// For a job's summary, or a note on a merge request
    Markdown,
    /// One line a finding, for editors and problem matchers
    Line,
}

impl OutputArgs {
    pub fn print(&self, report: &Report, fix_command: Option<&str>) -> Result<()> {
        match self.format {
            Format::Text => print_styled(&text::render(report, width(), fix_command)),
            Format::Json => print(json::render(report).as_bytes()),
            Format::Sarif => print(sarif::render(report, &line_end).as_bytes()),
            Format::Github => print(actions::render(report).as_bytes()),
            Format::Gitlab => {
                let working_directory = paths::working_directory()?;
                let in_repository = |path: &str| paths::in_repository(path, &working_directory);
                tell_of_opaque_modules(report);
                print(gitlab::render(report, &in_repository).as_bytes())
            }
            Format::Markdown => print(summary::render(report).as_bytes()),
            Format::Line => {
                tell_of_opaque_modules(report);
                print(line::render(report).as_bytes())
            }
        }
    }

    pub fn status(&self, report: &Report) -> ExitCode {
        u8::from(
            report
                .findings
                .iter()
                .any(|finding| self.fail_on.fails(finding.severity)),
        )
        .into()
    }
}

/// For the formats in which each entry needs a file, which a module's source is not.
fn tell_of_opaque_modules(report: &Report) {
    let mut opaque = report.skipped.clone();
    opaque.retain(|skipped| skipped.kind == SkipKind::OpaqueModule);
    say(&text::skipped(&opaque));
}

fn line_end(file: &str) -> &'static str {
    let bytes = read_file(Path::new(file)).unwrap_or_default();
    if bytes
        .split(|byte| *byte == b'\n')
        .next()
        .is_some_and(|line| line.ends_with(b"\r"))
    {
        "\r\n"
    } else {
        "\n"
    }
}

fn width() -> usize {
    console::Term::stdout()
        .size_checked()
        .map_or(DEFAULT_WIDTH, |(_, columns)| columns.into())
}

pub fn print(bytes: &[u8]) -> Result<()> {
    write(io::stdout().lock(), bytes)
}

/// Takes the colours out, unless a terminal wants them.
pub fn print_styled(text: &str) -> Result<()> {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => {
            print(anstream::adapter::strip_str(text).to_string().as_bytes())
        }
        _ => print(text.as_bytes()),
    }
}

/// A reader that has had enough, such as `head`, is no failure.
fn write(mut stream: impl Write, bytes: &[u8]) -> Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// Writes to standard error, where a failure has nowhere left to be told.
pub fn say(styled: &str) {
    write(anstream::stderr().lock(), styled.as_bytes()).ok();
}

pub fn complain(severity: Severity, message: &str) {
    let style = text::style_of(severity);
    say(&format!(
        "{style}{}{style:#}: {}\n",
        severity.as_str(),
        printable(message)
    ));
}

/// A bar on standard error, if that is a terminal and the work takes long. It leaves no trace.
pub struct Progress {
    start: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        Self {
            start: Instant::now(),
            bar: OnceLock::new(),
        }
    }

    pub fn show(&self, done: usize, total: usize) {
        if self.start.elapsed() < PATIENCE {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("Analysing {bar:30} {pos}/{len} modules")
                .expect("it is valid");
            ProgressBar::no_length()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}
