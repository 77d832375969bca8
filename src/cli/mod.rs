//! The commands. `docs/cli.md` is their manual.

mod baseline;
mod change;
mod check;
mod disk;
#[cfg(feature = "server")]
mod doctor;
mod environments;
mod explain;
mod fixing;
mod graph;
mod installed;
mod inventory;
mod lsp;
mod modules;
mod options;
mod output;
mod paths;
mod plan;
mod review;
#[cfg(feature = "server")]
mod serve;
mod severity;
mod uncommitted;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

const COULD_NOT_RUN: u8 = 2;

/// Finds the faults that make Terraform's first apply fail or destroy something
#[derive(Parser)]
#[command(name = "firstapply", version)]
#[command(after_help = "Exit status: 0, no error or warning; 1, some; 2, could not run.")]
enum Command {
    /// Analyse every module under each path
    Check(check::Args),
    /// Report what a change introduces, committed or not, as the App would
    Review(review::Args),
    /// Say what a change creates, replaces and destroys in each environment, from the files alone
    Plan(plan::Args),
    /// List the roots and the environments that were found, and why
    Environments(environments::Args),
    /// Draw the order of a module's resources, and mark the edges that are missing
    Graph(graph::Args),
    /// Show a rule's manual page, or list the rules
    Explain(explain::Args),
    /// Show findings and fixes in an editor, as a language server
    Lsp(lsp::Args),
    /// Run the GitHub App and its dashboard
    #[cfg(feature = "server")]
    #[command(after_help = serve::SETTINGS)]
    Serve,
    /// Check the settings of `serve`, its database and its GitHub App
    #[cfg(feature = "server")]
    Doctor,
    /// One analysis for `serve`, which starts it and speaks to it on standard input and output
    #[cfg(feature = "server")]
    #[command(hide = true)]
    AnalyseForServer,
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(args) => without_backtraces(|| check::run(&args)),
        Command::Review(args) => without_backtraces(|| review::run(&args)),
        Command::Plan(args) => without_backtraces(|| plan::run(&args)),
        Command::Environments(args) => without_backtraces(|| environments::run(&args)),
        Command::Graph(args) => without_backtraces(|| graph::run(&args)),
        Command::Explain(args) => explain::run(&args),
        Command::Lsp(args) => without_backtraces(|| lsp::run(args)),
        #[cfg(feature = "server")]
        Command::Serve => serve::run(),
        #[cfg(feature = "server")]
        Command::Doctor => doctor::run(),
        #[cfg(feature = "server")]
        Command::AnalyseForServer => without_backtraces(|| {
            crate::bot::analyse::answer_the_server()?;
            Ok(ExitCode::SUCCESS)
        }),
        Command::Completions { shell } => completions(shell),
    };
    outcome.unwrap_or_else(|error| {
        output::complain(crate::finding::Severity::Error, &format!("{error:#}"));
        ExitCode::from(COULD_NOT_RUN)
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "firstapply", &mut script);
    output::print(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// The analyser reports a module that makes it panic as skipped, so the panic itself need say
/// nothing.
fn without_backtraces(
    command: impl FnOnce() -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    if std::env::var_os("FIRSTAPPLY_DEBUG").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    panic::catch_unwind(AssertUnwindSafe(command)).unwrap_or_else(|_| {
        anyhow::bail!(
            "firstapply has a bug. Run it again with FIRSTAPPLY_DEBUG=1, and report what it prints"
        )
    })
}
