//! `firstapply explain`.

use std::process::ExitCode;

use anyhow::Result;

use super::options::rule_parser;
use super::output;
use crate::report::text::{BOLD, DIM, style_of};
use crate::rules::{RULES, Rule};

#[derive(clap::Args)]
pub struct Args {
    /// The rule's id. Without one, all are listed
    #[arg(value_parser = rule_parser(), hide_possible_values = true)]
    rule: Option<&'static Rule>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    output::print_styled(&args.rule.map_or_else(list, page))?;
    Ok(ExitCode::SUCCESS)
}

fn list() -> String {
    let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let row = |rule: &&Rule| {
        let (style, severity) = (style_of(rule.severity), rule.severity.as_str());
        format!(
            "{BOLD}{:width$}{BOLD:#}  {style}{severity:7}{style:#}  {}\n",
            rule.id, rule.summary
        )
    };
    RULES.iter().map(row).collect()
}

/// The Markdown as it is, with its headings and fences set off.
fn page(rule: &Rule) -> String {
    let mut in_code = false;
    let styled = |line: &str| {
        if line.starts_with("```") {
            in_code = !in_code;
            format!("{DIM}{line}{DIM:#}\n")
        } else if line.starts_with('#') && !in_code {
            format!("{BOLD}{line}{BOLD:#}\n")
        } else {
            format!("{line}\n")
        }
    };
    rule.page().lines().map(styled).collect()
}
