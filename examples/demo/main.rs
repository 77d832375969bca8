//! Reviews a pull request with the real server and its database, and the tests' fake in place of GitHub.
//! `scripts/demo` builds and runs this.

#[path = "../../tests/support/mod.rs"]
pub mod support;

mod pull_request;
mod show;

use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use pull_request::Source;
use support::github::ADMIN;
use support::{Database, Setup, Stage, wait_within};

/// Longer than the server's own limit on a review, which ends in a check run too.
const PATIENCE: Duration = Duration::from_secs(1200);

/// Opens a pull request on a fake GitHub, prints the review that firstapply posts, and opens the dashboard
#[derive(Parser)]
#[command(name = "scripts/demo", bin_name = "scripts/demo")]
struct Args {
    /// A git repository whose commits make the pull request [default: a bundled sample]
    repository: Option<PathBuf>,
    /// What the pull request would be merged into [default: nothing, so that all of the code is new]
    #[arg(long, requires = "repository", value_name = "REV")]
    base: Option<String>,
    /// The pull request's last commit
    #[arg(
        long,
        requires = "repository",
        value_name = "REV",
        default_value = "HEAD"
    )]
    head: String,
    /// Exit once the review is printed, as it does when not on a terminal
    #[arg(long)]
    exit: bool,
    /// Serve the dashboard until stopped, even when not on a terminal
    #[arg(long, conflicts_with = "exit")]
    stay: bool,
}

fn main() -> ExitCode {
    let Err(error) = run(Args::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::from(2)
}

fn run(args: Args) -> Result<()> {
    let source = match &args.repository {
        Some(repository) => Source::local(repository, args.base.as_deref(), &args.head)?,
        None => Source::sample()?,
    };
    eprintln!("Starting firstapply, its Postgres and a fake GitHub...");
    let stage = Stage::with(Setup {
        database: Database::Embedded,
        ..Setup::default()
    });
    let pull = source.open(&stage);
    eprintln!(
        "Opened {}#{}. Waiting for the review...",
        pull.repo.full_name(),
        pull.number()
    );
    wait_within(PATIENCE, "the review", || stage.is_at_rest().then_some(()));
    show::review(&pull, &stage.verdict(&pull))?;

    let dashboard = stage.sign_in(ADMIN).get("/findings");
    ensure!(
        dashboard.status == 200,
        "the dashboard answered {}",
        dashboard.status
    );
    let on_terminal = stdin().is_terminal() && stdout().is_terminal();
    if args.exit || !(on_terminal || args.stay) {
        eprintln!("Run this on a terminal, or with --stay, to see the findings on the dashboard.");
        return Ok(());
    }
    // The fake signs every browser in, so this address leads straight to the findings.
    let url = format!("{}/login?next=/findings", stage.url());
    eprintln!("The dashboard is at {url}");
    if !on_terminal {
        loop {
            std::thread::park();
        }
    }
    open_browser(&url);
    eprintln!("Press Enter to stop. Nothing is kept.");
    stdin().read_line(&mut String::new())?;
    Ok(())
}

/// Where there is no browser, the printed address has to do.
fn open_browser(url: &str) {
    let mut opener = Command::new(if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    });
    opener
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    std::thread::spawn(move || opener.status());
}
