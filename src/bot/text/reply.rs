//! The answers to slash commands.

use super::{MAX_BODY, MAX_SENTENCE, clip, counted, fit};
use crate::analysis::OrderGraph;
use crate::bot::parse::Mistake;
use crate::finding::Skipped;
use crate::report::graph::mermaid;
use crate::report::markdown::{code, fence, text};
use crate::rules::RULES;

/// GitHub draws no larger diagram legibly, if at all.
const MAX_DIAGRAM: usize = 20_000;

pub const HELP: &str = "\
| Command | What it does | Who may |
|---|---|---|
| `/firstapply review` | Reviews again. | author, writers |
| `/firstapply review all` | Also reports the older findings in the modules that this change touches. | author, writers |
| `/firstapply ignore [reason]` | As a reply, ignores that finding. In the conversation, name a rule first. | writers |
| `/firstapply unignore` | Takes that back. | writers |
| `/firstapply explain [RULE]` | Shows a rule's manual page. | author, writers |
| `/firstapply graph` | Draws the order of the changed resources. | author, writers |
| `/firstapply fix` | Commits every proved fix, or replies with a patch. As a reply, only that finding's. | writers |
| `/firstapply pause`, `resume` | Stops and restarts comments on this pull request. | writers |
| `/firstapply help` | Shows this table. | author, writers |";

pub const PAUSED: &str = "Comments are paused on this pull request. The check still runs. `/firstapply resume` restarts them.";
pub const RESUMED: &str = "Comments are on again.";
pub const CLOSED: &str = "This pull request is closed, so nothing was done.";
pub const OVERTAKEN: &str = "A later command has already settled this, so nothing was done.";
pub const NO_FINDING_HERE: &str = "This thread is not about one of firstapply's findings.";
pub const NOTHING_TO_FIX: &str = "There is no open finding with a proved fix here.";
pub const BRANCH_MOVED: &str =
    "The branch moved while the fixes were being made, so nothing was committed. Please ask again.";

pub fn refusal(actor: &str, author_may: bool) -> String {
    let who = if author_may {
        "the pull request's author and people with write access"
    } else {
        "people with write access"
    };
    format!(
        "Only {who} to this repository may give that command, and {} does not have it.",
        code(actor)
    )
}

pub fn mistake(mistake: &Mistake) -> String {
    let word = |word: &str| code(&clip(word, 100));
    let meant = |guess: &Option<String>, otherwise: &str| match guess {
        Some(guess) => format!("Did you mean {}?", code(guess)),
        None => otherwise.to_owned(),
    };
    match mistake {
        Mistake::Command { typed, guess } => {
            format!(
                "{} is not a command. {}",
                word(typed),
                meant(guess, "`/firstapply help` lists them.")
            )
        }
        Mistake::Rule { typed, guess } => {
            format!(
                "There is no rule {}. {}",
                word(typed),
                meant(guess, "`/firstapply explain` lists them.")
            )
        }
        Mistake::NoRule { command } => {
            format!(
                "Reply with that in a finding's thread, or name a rule: `/firstapply {command} RULE`."
            )
        }
    }
}

pub fn failed(problem: &str) -> String {
    format!(
        "That could not be done: {}\n\nGive the command again to retry.",
        text(&clip(problem, MAX_SENTENCE))
    )
}

pub fn ignored(count: usize) -> String {
    match count {
        0 => "There is no such open finding on this pull request.".into(),
        _ => format!(
            "Ignoring {}. `/firstapply unignore` takes that back.",
            counted(count, "finding")
        ),
    }
}

pub fn unignored(count: usize) -> String {
    match count {
        0 => "No such finding is ignored by a command. A `firstapply:ignore` comment must be removed from the code."
            .into(),
        _ => format!("No longer ignoring {}.", counted(count, "finding")),
    }
}

pub fn rule_list() -> String {
    let items: String = RULES
        .iter()
        .map(|rule| format!("- {}: {}\n", code(rule.id), rule.summary))
        .collect();
    format!("`/firstapply explain RULE` shows the page of one of these:\n\n{items}")
}

pub fn graphs(graphs: &[(String, Result<OrderGraph, Vec<Skipped>>)], left_out: usize) -> String {
    if graphs.is_empty() {
        return "This change touches no resource or data source, so there is no order to draw."
            .into();
    }
    let part = |(folder, graph): &(String, Result<OrderGraph, Vec<Skipped>>)| {
        let name = if folder.is_empty() {
            "the root module".into()
        } else {
            code(&clip(folder, MAX_SENTENCE))
        };
        match graph.as_ref().map(mermaid) {
            Ok(diagram) if diagram.len() <= MAX_DIAGRAM => {
                format!("The order in {name}:\n\n{}\n\n", fence("mermaid", &diagram))
            }
            Ok(_) => format!(
                "The order in {name} is too large to draw here. `firstapply graph` draws it.\n\n"
            ),
            Err(_) => format!("There is no drawing of {name}, which could not be read.\n\n"),
        }
    };
    let more = |rest: usize| {
        format!(
            "`firstapply graph` draws the {} left out here.",
            counted(rest, "module")
        )
    };
    let drawn = fit(graphs.iter().map(part), MAX_BODY, more);
    if left_out == 0 {
        drawn
    } else {
        drawn + &more(left_out)
    }
}

pub fn committed(commit: &str) -> String {
    format!("Committed the fixes as {commit}.")
}

/// `obstacle` says why it is not a commit.
pub fn patch(obstacle: &str, patch: &str) -> String {
    let (obstacle, block) = (
        text(&clip(obstacle, MAX_SENTENCE / 10)),
        fence("diff", patch),
    );
    match block.len() <= MAX_BODY {
        true => format!(
            "Nothing was committed: {obstacle}. Apply this patch with `git apply`:\n\n{block}"
        ),
        false => format!(
            "Nothing was committed: {obstacle}. The patch is too long for a comment: run `firstapply check --fix`."
        ),
    }
}
