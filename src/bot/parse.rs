//! Finds slash commands in a comment and reads them. It does no I/O.

use pulldown_cmark::{Event, Parser, Tag};

use crate::analysis::without_keys;
use crate::rules::RULES;

const PREFIX: &str = "/firstapply";
const NAMES: [&str; 10] = [
    "review", "ignore", "unignore", "explain", "plan", "graph", "fix", "pause", "resume", "help",
];
const MAX_PER_COMMENT: usize = 20;
const MARKS: [char; 5] = ['`', '.', ',', ':', '!'];

#[derive(Debug, PartialEq)]
pub enum Command {
    Review {
        all: bool,
    },
    /// With no rule, it is about the thread's finding.
    Ignore {
        rule: Option<&'static str>,
        reason: String,
    },
    Unignore {
        rule: Option<&'static str>,
    },
    Explain {
        rule: Option<&'static str>,
    },
    Plan,
    /// With no address, it is about the changed resources.
    Graph {
        address: Option<String>,
    },
    Fix,
    Pause,
    Resume,
    Help,
}

#[derive(Debug, PartialEq)]
pub enum Mistake {
    Command {
        typed: String,
        guess: Option<String>,
    },
    Rule {
        typed: String,
        guess: Option<String>,
    },
    NoRule {
        command: &'static str,
    },
}

impl Command {
    pub fn needs_write_access(&self) -> bool {
        !matches!(
            self,
            Self::Review { .. }
                | Self::Explain { .. }
                | Self::Plan
                | Self::Graph { .. }
                | Self::Help
        )
    }
}

/// The lines that start with `/firstapply`, or nearly, in plain paragraphs: not in quotes, lists,
/// code or HTML.
pub fn lines_in(body: &str) -> Vec<&str> {
    let (mut lines, mut open, mut at_line_start) = (Vec::new(), Vec::new(), false);
    for (event, range) in Parser::new(body).into_offset_iter() {
        let starts_line = matches!(
            event,
            Event::Start(Tag::Paragraph) | Event::SoftBreak | Event::HardBreak
        );
        match event {
            Event::Start(tag) => open.push(tag),
            Event::End(_) => drop(open.pop()),
            Event::Text(_) if at_line_start && open == [Tag::Paragraph] => {
                let line = body[range.start..]
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim();
                let first = plain(split_word(line).0);
                if first.starts_with('/')
                    && first.len() <= PREFIX.len() + 1
                    && strsim::osa_distance(&first, PREFIX) <= 1
                {
                    lines.push(line);
                }
            }
            _ => {}
        }
        at_line_start = starts_line;
    }
    lines.truncate(MAX_PER_COMMENT);
    lines
}

pub fn parse(line: &str, in_thread: bool) -> Result<Command, Mistake> {
    let (prefix, rest) = split_word(line);
    let (name, rest) = split_word(rest);
    let (name, argument) = (plain(name), plain(split_word(rest).0));
    let wrong = |guess: Option<&str>| {
        let typed = line
            .split_whitespace()
            .take(3)
            .collect::<Vec<_>>()
            .join(" ");
        Mistake::Command {
            typed,
            guess: guess.map(|guess| format!("{PREFIX} {guess}")),
        }
    };
    let rule = |command| match argument.as_str() {
        _ if in_thread => Ok(None),
        "" => Err(Mistake::NoRule { command }),
        named => rule_named(named).map(Some),
    };
    Ok(match (name.as_str(), argument.as_str()) {
        _ if plain(prefix) != PREFIX => return Err(wrong(nearest(&name, NAMES))),
        ("" | "help", _) => Command::Help,
        ("review", "" | "please" | "again") => Command::Review { all: false },
        ("review", "all") => Command::Review { all: true },
        ("review", other) => {
            return Err(wrong(Some(
                nearest(other, ["all"]).map_or("review", |_| "review all"),
            )));
        }
        ("ignore", _) => {
            let reason = if rule_named(&argument).is_ok() {
                split_word(rest).1
            } else {
                rest
            };
            Command::Ignore {
                rule: rule("ignore")?,
                reason: reason.to_owned(),
            }
        }
        ("unignore", _) => Command::Unignore {
            rule: rule("unignore")?,
        },
        ("explain", "") => Command::Explain { rule: None },
        ("explain", named) => Command::Explain {
            rule: Some(rule_named(named)?),
        },
        ("plan", _) => Command::Plan,
        ("graph", _) => Command::Graph {
            address: address_in(rest),
        },
        // "/firstapply fix did not work" must not commit.
        ("fix", "" | "please") => Command::Fix,
        ("pause", _) => Command::Pause,
        ("resume", _) => Command::Resume,
        _ => return Err(wrong(nearest(&name, NAMES))),
    })
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A word without its case, and without the marks that people put around it.
fn plain(word: &str) -> String {
    word.trim_matches(MARKS).to_lowercase()
}

/// The first word, if it has a dot as every address does. "please" has none.
fn address_in(words: &str) -> Option<String> {
    let words = without_keys(words);
    let word = split_word(&words).0.trim_matches(MARKS);
    let word = word.trim_matches(['"', '\'']);
    word.contains('.').then(|| word.to_owned())
}

fn rule_named(typed: &str) -> Result<&'static str, Mistake> {
    let ids = || RULES.iter().map(|rule| rule.id);
    let mistake = || Mistake::Rule {
        typed: typed.to_owned(),
        guess: nearest(typed, ids()).map(str::to_owned),
    };
    ids().find(|id| *id == typed).ok_or_else(mistake)
}

fn nearest(typed: &str, known: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
    let near = known
        .into_iter()
        .filter(|word| typed.len() <= 2 * word.len());
    let (distance, word) = near
        .map(|word| (strsim::osa_distance(typed, word), word))
        .min()?;
    (distance <= word.len() / 3).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guess(line: &str) -> Option<String> {
        match parse(line, false).unwrap_err() {
            Mistake::Command { guess, .. } | Mistake::Rule { guess, .. } => guess,
            Mistake::NoRule { .. } => None,
        }
    }

    #[test]
    fn only_plain_lines_are_commands() {
        for inert in [
            "> /firstapply fix",
            "> quoted\n/firstapply fix",
            "```\n/firstapply fix\n```",
            "    /firstapply fix",
            "`/firstapply fix`",
            "`code\n/firstapply fix`",
            "<!--\n/firstapply fix\n-->",
            "- /firstapply fix",
            "Try /firstapply fix",
            "/firstapplyfix",
            "/other fix",
        ] {
            assert_eq!(lines_in(inert), [""; 0], "{inert}");
        }
        let body =
            "> old\r\n\r\nThanks.\r\n  /FirstApply   ignore it's *fine*  \r\n/firstapply review";
        assert_eq!(
            lines_in(body),
            ["/FirstApply   ignore it's *fine*", "/firstapply review"]
        );
    }

    #[test]
    fn case_and_spaces_do_not_matter() {
        assert_eq!(
            parse("/FIRSTAPPLY \t Review\u{a0} ALL.", false),
            Ok(Command::Review { all: true })
        );
        assert_eq!(parse("/firstapply", false), Ok(Command::Help));
    }

    #[test]
    fn ignoring_takes_a_rule_only_in_the_conversation() {
        let ignore = |rule, reason: &str| {
            Ok(Command::Ignore {
                rule,
                reason: reason.into(),
            })
        };
        assert_eq!(
            parse("/firstapply ignore It exists", true),
            ignore(None, "It exists")
        );
        assert_eq!(
            parse("/firstapply ignore nested-splat It exists", true),
            ignore(None, "It exists")
        );
        assert_eq!(
            parse("/firstapply ignore `Nested-Splat` It exists", false),
            ignore(Some("nested-splat"), "It exists")
        );
        assert_eq!(
            parse("/firstapply unignore", false),
            Err(Mistake::NoRule {
                command: "unignore"
            })
        );
    }

    #[test]
    fn a_graph_may_have_an_address() {
        for (words, address) in [
            ("", None),
            ("please.", None),
            ("`module.DB[\"a b\"].x.y[0]`, please", Some("module.DB.x.y")),
        ] {
            let address = address.map(str::to_owned);
            let command = parse(&format!("/firstapply graph {words}"), false);
            assert_eq!(command, Ok(Command::Graph { address }));
        }
    }

    #[test]
    fn a_typo_gets_a_guess_and_is_not_carried_out() {
        assert_eq!(
            guess("/firstapply reveiw").as_deref(),
            Some("/firstapply review")
        );
        assert_eq!(
            guess("/firstapply review al").as_deref(),
            Some("/firstapply review all")
        );
        assert_eq!(
            guess(lines_in("/firstaply fix")[0]).as_deref(),
            Some("/firstapply fix")
        );
        assert_eq!(
            guess("/firstapply fix did not work").as_deref(),
            Some("/firstapply fix")
        );
        assert_eq!(
            guess("/firstapply explain nested_splats").as_deref(),
            Some("nested-splat")
        );
        assert_eq!(guess("/firstapply deploy"), None);
    }
}
