//! Words, numbers and times as people read them.

use chrono::{DateTime, SecondsFormat, Utc};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Options, Parser};

use crate::rules::Rule;

/// A finding's text, in which only backticks mean something.
pub fn prose(text: &str) -> Markup {
    html! { @for (n, part) in text.split('`').enumerate() { @if n % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// A rule's manual without its title. It is part of the binary: no user's text may come this way.
pub fn manual(rule: &Rule) -> Markup {
    let markdown = rule.page();
    let body = markdown.split_once('\n').map_or("", |(_title, body)| body);
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, Parser::new_ext(body, Options::ENABLE_TABLES));
    PreEscaped(html)
}

pub fn number(n: i64) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", number(n / 1000), n % 1000),
    }
}

pub fn counted(n: i64, one: &str, many: &str) -> String {
    format!("{} {}", number(n), if n == 1 { one } else { many })
}

pub fn duration(milliseconds: i64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..120_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min", milliseconds / 60_000),
    }
}

pub fn timestamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn ago(time: DateTime<Utc>) -> Markup {
    let age = Utc::now() - time;
    let words = match (age.num_days(), age.num_hours(), age.num_minutes()) {
        (30.., ..) => time.format("%-d %b %Y").to_string(),
        (days @ 1.., ..) => format!("{} ago", counted(days, "day", "days")),
        (_, hours @ 1.., _) => format!("{} ago", counted(hours, "hour", "hours")),
        (.., minutes @ 1..) => format!("{minutes} min ago"),
        _ => "just now".to_owned(),
    };
    moment(time, &words)
}

pub fn from_now(time: DateTime<Utc>) -> Markup {
    match (time - Utc::now()).num_minutes() {
        ..1 => moment(time, "within a minute"),
        minutes => moment(time, &format!("in {minutes} min")),
    }
}

fn moment(time: DateTime<Utc>, words: &str) -> Markup {
    html! { time datetime=(timestamp(time)) title=(time.format("%Y-%m-%d %H:%M UTC")) { (words) } }
}

pub fn short_commit(sha: &str) -> &str {
    sha.get(..7).unwrap_or(sha)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_has_code_and_no_other_markup() {
        assert_eq!(
            prose("*a* `<b>` <i>").into_string(),
            "*a* <code>&lt;b&gt;</code> &lt;i&gt;"
        );
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!(
            [0, 999, 1000, 1_002_030].map(number),
            ["0", "999", "1,000", "1,002,030"]
        );
    }
}
