//! The answers to slash commands.

use super::{MAX_BODY, MAX_SENTENCE, clip, counted, fit, sentence};
use crate::analysis::{OrderGraph, Unmatched};
use crate::bot::analyse::PLAN_LIMITS;
use crate::bot::parse::Mistake;
use crate::finding::Skipped;
use crate::report::graph::{mermaid, why_unmatched};
use crate::report::markdown::{code, fence, text};
use crate::report::plan::{Digest, markdown};
use crate::rules::RULES;

/// GitHub draws no larger diagram legibly, if at all.
const MAX_DIAGRAM: usize = 20_000;
/// GitHub's reason for refusing a commit can list several rules.
const MAX_OBSTACLE: usize = 500;
/// For a command that is quoted back.
const MAX_QUOTE: usize = 100;
/// In a reply to several commands, answers up to this length are always given. Twenty fit beside
/// the long ones.
const SHORT_ANSWER: usize = 500;
const ROOM_FOR_LONG_ANSWERS: usize = 45_000;
/// With these two, a plan also fits in a reply to several commands.
const ROOM_FOR_PLAN: usize = 40_000;
const ROOM_FOR_SKIPS: usize = 4000;

pub const HELP: &str = "\
| Command | What it does | Who may |
|---|---|---|
| `/firstapply review` | Reviews again. | author, writers |
| `/firstapply review all` | Also reports the older findings in the modules that this change touches. | author, writers |
| `/firstapply ignore [reason]` | As a reply, ignores that finding. In the conversation, name a rule first. | writers |
| `/firstapply unignore` | Takes that back. | writers |
| `/firstapply explain [RULE]` | Shows a rule's manual page. | author, writers |
| `/firstapply plan` | Says what this change creates, replaces and destroys in each environment. | author, writers |
| `/firstapply graph [ADDRESS]` | Draws the order around the changed resources, or around one resource or module. | author, writers |
| `/firstapply fix` | Commits every proved fix, or replies with a patch. As a reply, only that finding's. | writers |
| `/firstapply pause`, `resume` | Stops and restarts comments on this pull request. | writers |
| `/firstapply help` | Shows this table. | author, writers |";

pub const PAUSED: &str = "Comments are paused on this pull request. The check still runs. \
                          `/firstapply resume` restarts them.";
pub const RESUMED: &str = "Comments are on again.";
pub const CLOSED: &str = "This pull request is closed, so nothing was done.";
pub const OVERTAKEN: &str = "A later command has already settled this, so nothing was done.";
pub const NO_FINDING_HERE: &str = "This thread is not about one of firstapply's findings.";
pub const REASON_NEEDED: &str = "Nothing was ignored: this repository's settings ask for a reason. \
                                 Write it after the command, on the same line.";
pub const NOTHING_TO_FIX: &str = "There is no open finding with a proved fix here.";
pub const BRANCH_MOVED: &str =
    "The branch moved while the fixes were being made, so nothing was committed. Please ask again.";

/// One reply from pairs of a command and its answer. An answer that several commands share is given
/// once.
pub fn joined(answers: &[(&str, &str)]) -> String {
    let mut distinct: Vec<(Vec<String>, &str)> = Vec::new();
    for (line, answer) in answers {
        let line = code(&clip(line, MAX_QUOTE));
        match distinct.iter_mut().find(|(_, known)| known == answer) {
            Some((lines, _)) if lines.contains(&line) => {}
            Some((lines, _)) => lines.push(line),
            None => distinct.push((vec![line], answer)),
        }
    }
    if let [(_, only)] = distinct[..] {
        return only.to_owned();
    }
    // A long answer must not push out a short one, which may tell of a commit.
    let (mut reply, mut room) = (String::new(), ROOM_FOR_LONG_ANSWERS);
    for (lines, answer) in distinct {
        let answer = if answer.len() <= room.max(SHORT_ANSWER) {
            answer
        } else {
            "The answer does not fit here. Give this command in a comment of its own."
        };
        let part = format!("> {}\n\n{answer}\n\n", lines.join(", "));
        room = room.saturating_sub(part.len());
        reply += &part;
    }
    reply
}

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
    let word = |word: &str| code(&clip(word, MAX_QUOTE));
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
                "Reply with that in a finding's thread, or name a rule: `/firstapply {command} \
                 RULE`."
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

/// The request for the commit may have reached GitHub although no answer came back.
pub fn fix_unconfirmed(problem: &str) -> String {
    format!(
        "It is not known whether the fixes were committed: {}\n\n\
         Look at the branch, and give the command again if the commit is missing.",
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
        0 => "No such finding is ignored by a command. A `firstapply:ignore` comment must be \
             removed from the code."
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

pub fn plan(commit: &str, plan: &Digest, skipped: &[Skipped]) -> String {
    let tables = markdown::render_within(plan, PLAN_LIMITS, ROOM_FOR_PLAN);
    let skipped = fit(markdown::skipped(skipped), ROOM_FOR_SKIPS, |_| {
        "`firstapply plan` lists the rest.".to_owned()
    });
    format!("The plan of {commit}:\n\n{tables}{skipped}")
}

/// `unmatched` has an entry for each module that lacks the address which was asked for.
pub fn graphs(
    graphs: &[(String, Result<OrderGraph, Vec<Skipped>>)],
    unmatched: &[Unmatched],
    left_out: usize,
) -> String {
    if graphs.is_empty() && unmatched.is_empty() {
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
                "The order in {name} is too large to draw here. `/firstapply graph ADDRESS` draws a \
                 part, and `firstapply graph` all of it.\n\n"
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
    let says_little = |it: &&Unmatched| matches!(it, Unmatched::Undeclared { guess: None, .. });
    let mut parts = Vec::from_iter(graphs.iter().map(part));
    if graphs.iter().all(|(_, graph)| graph.is_err())
        && let Some(unmatched) = unmatched.iter().min_by_key(says_little)
    {
        let why = why_unmatched(unmatched);
        let ending = if why.ends_with('?') { "" } else { "." };
        let why = format!("In the modules that this change touches, {why}{ending}");
        parts.insert(0, sentence(&why) + "\n\n");
    }
    let drawn = fit(parts, MAX_BODY, more);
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
        text(&clip(obstacle.trim().trim_end_matches('.'), MAX_OBSTACLE)),
        fence("diff", patch),
    );
    match block.len() <= MAX_BODY {
        true => format!(
            "Nothing was committed: {obstacle}. Apply this patch with `git apply`:\n\n{block}"
        ),
        false => format!(
            "Nothing was committed: {obstacle}. The patch is too long for a comment: run \
             `firstapply review --fix` in a checkout, with the base branch as `--base`."
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_to_many_commands_fits_and_keeps_the_short_answers() {
        let long: Vec<String> = (0..19).map(|n| format!("{n:>20000}")).collect();
        let mut answers: Vec<(&str, &str)> =
            long.iter().map(|answer| ("/x", answer.as_str())).collect();
        answers.push(("/firstapply fix", "Committed."));
        let reply = joined(&answers);
        assert!(reply.len() < MAX_BODY && reply.contains(&long[1]));
        assert!(reply.contains("does not fit") && reply.contains("Committed."));
        assert_eq!(joined(&[("/a", "Same."), ("/b", "Same.")]), "Same.");
    }
}
