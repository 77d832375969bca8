//! Prints a review as GitHub would lay it out, as far as a terminal can.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::{CheckRun, Pull};

const WIDTH: usize = 100;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const CODE: Style = AnsiColor::Cyan.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();

pub fn review(pull: &Pull, check: &CheckRun) -> io::Result<()> {
    for review in pull.reviews() {
        card(
            &format!("firstapply reviewed \"{}\"", pull.state().title),
            &render(&review.body, &[]),
        )?;
    }
    for thread in pull.threads() {
        let anchor = thread.anchor.expect("a thread is on lines of the diff");
        let (first, last) = anchor.original_lines;
        let text = pull.read(&anchor.path);
        let source: Vec<_> = text
            .lines()
            .take(last as usize)
            .skip(first as usize - 1)
            .collect();
        let mut lines: Vec<_> = source
            .iter()
            .zip(first..)
            .map(|(line, n)| format!("{DIM}{n:>4}{DIM:#} {line}"))
            .collect();
        lines.push(String::new());
        lines.extend(render(&thread.body, &source));
        card(&format!("{}:{first}", anchor.path), &lines)?;
    }
    card(
        &format!("Check run: {} ({})", check.title, check.conclusion),
        &render(&check.summary, &[]),
    )
}

fn card(title: &str, lines: &[String]) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    writeln!(out, "\n{DIM}┌{DIM:#} {BOLD}{title}{BOLD:#}")?;
    for line in lines {
        writeln!(out, "{DIM}│{DIM:#} {line}")?;
    }
    writeln!(out, "{DIM}└{DIM:#}")
}

/// `source` holds the lines that a suggestion would replace.
fn render(markdown: &str, source: &[&str]) -> Vec<String> {
    let (mut lines, mut paragraph, mut language) = (Vec::new(), String::new(), None);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                if info.as_ref() == "suggestion" {
                    lines.push(format!("{BOLD}Suggested change{BOLD:#}"));
                    lines.extend(source.iter().map(|line| diff_line(&format!("-{line}"))));
                }
                language = Some(info);
            }
            Event::Text(text) => match language.as_deref() {
                Some("suggestion") => {
                    lines.extend(text.lines().map(|line| diff_line(&format!("+{line}"))))
                }
                Some(_) => lines.extend(text.lines().map(diff_line)),
                None => paragraph += &text,
            },
            Event::Code(code) => paragraph += &format!("{CODE}`{code}`{CODE:#}"),
            Event::Start(Tag::Strong | Tag::Heading { .. }) => paragraph += &BOLD.to_string(),
            Event::End(TagEnd::Strong) => paragraph += &format!("{BOLD:#}"),
            Event::Start(Tag::Item) => paragraph += "• ",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => paragraph += " ",
            Event::End(TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow) => {
                lines.extend(wrap(&mut paragraph))
            }
            Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::List(_)
                | TagEnd::Table,
            ) => {
                lines.extend(wrap(&mut paragraph));
                lines.push(String::new());
                language = None;
            }
            _ => {}
        }
    }
    lines.pop_if(|line| line.is_empty());
    lines
}

fn diff_line(line: &str) -> String {
    let style = match line.chars().next() {
        Some('+') => ADDED,
        Some('-') => REMOVED,
        _ => Style::new(),
    };
    format!("{style}{line}{style:#}")
}

/// Empties the paragraph into lines that fit.
fn wrap(paragraph: &mut String) -> Vec<String> {
    let width = |text: &str| {
        anstream::adapter::strip_str(text)
            .to_string()
            .chars()
            .count()
    };
    let mut lines: Vec<String> = Vec::new();
    for word in std::mem::take(paragraph).split_whitespace() {
        match lines.last_mut() {
            Some(line) if width(line) + width(word) < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
