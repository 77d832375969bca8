//! Stars out the values on the lines that a finding quotes from any file but Terraform's own. Any
//! of them may be a secret.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use regex::Regex;

use crate::terraform::syntax::{Lexeme, Lexemes, SourceFile};
use crate::terraform::tree::is_terraform_file;

const KEYED_ENDINGS: [&str; 6] = [".tfvars", ".yaml", ".yml", ".json", ".env", ".toml"];
const TEMPLATE_ENDINGS: [&str; 5] = [".tftpl", ".tpl", ".tmpl", ".template", ".sh"];
/// An index or a count is short, and a PIN is not.
const MAX_DIGITS_SHOWN: usize = 3;

/// The start of a line up to its value. Base64 ends in `=` too, but no value follows that.
static KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^[\s{-]*("[^"]*"|[\w.-]+)\s*(:\s|=\s*[^\s=])"#));
static BLOCK_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*(dependency|include|generate)\s+"[\w.-]*"\s*\{\s*$"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Each result has as many characters as its line.
pub fn without_values(file: &SourceFile, lines: RangeInclusive<u32>) -> Vec<String> {
    if is_terraform_file(&file.path) {
        return lines.map(|line| file.line(line).to_owned()).collect();
    }
    let has_ending = |endings: &[&str]| endings.iter().any(|end| file.path.ends_with(end));
    let is_hcl = has_ending(&[".hcl"]);
    let end = file.line_start(lines.end() + 1) as usize;
    let code = if is_hcl {
        code_in(&file.text, Lexemes::of(&file.text), end)
    } else if has_ending(&TEMPLATE_ENDINGS) {
        code_in(&file.text, Lexemes::of_template(&file.text), end)
    } else {
        Vec::new()
    };
    let masked = |line: u32| {
        let (start, text) = (file.line_start(line) as usize, file.line(line));
        let shown_length = match KEY.captures(text).and_then(|found| found.get(1)) {
            Some(key) if has_ending(&KEYED_ENDINGS) => key.end(),
            _ if is_hcl && BLOCK_HEADER.is_match(text) => text.len(),
            _ => 0,
        };
        let is_shown = |at: usize| {
            let next = code.partition_point(|range| range.end <= start + at);
            at < shown_length
                || code
                    .get(next)
                    .is_some_and(|range| range.start <= start + at)
        };
        let starred = |(at, letter): (usize, char)| {
            if letter.is_alphanumeric() && !is_shown(at) {
                '*'
            } else {
                letter
            }
        };
        text.char_indices().map(starred).collect()
    };
    lines.map(masked).collect()
}

/// All before `end` that is neither literal text, a long number nor a comment.
fn code_in(text: &str, lexemes: Lexemes, end: usize) -> Vec<Range<usize>> {
    let is_long_number = |range: &Range<usize>| {
        let (before, number) = text.as_bytes()[..range.end].split_at(range.start);
        let ends_a_name =
            (before.last()).is_some_and(|last| last.is_ascii_alphabetic() || *last == b'_');
        number.len() > MAX_DIGITS_SHOWN && number[0].is_ascii_digit() && !ends_a_name
    };
    let near = lexemes.take_while(|(_, range)| range.start < end);
    let code = near.filter(|(lexeme, range)| *lexeme != Lexeme::Comment && !is_long_number(range));
    code.map(|(_, range)| range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_code_stay() {
        for (path, text, expected) in [
            ("a.tfvars", "token = \"ab1\" # é", "token = \"***\" # *"),
            ("a.tfvars", "  \"aGV=\",", "  \"***=\","),
            ("a.tfvars", "aGV==", "***=="),
            (
                "a.tfvars.json",
                "{\"a\": 1, \"b\": \"c\"}",
                "{\"a\": *, \"*\": \"*\"}",
            ),
            ("a.yaml", "- name: a", "- name: *"),
            (
                "a.hcl",
                "  a = f(local.b, \"c\") # d",
                "  a = f(local.b, \"*\") # *",
            ),
            ("a.hcl", "a = \"${f(\"b\")}-c\"", "a = \"${f(\"*\")}-*\""),
            (
                "a.hcl",
                "a = <<E\nurl: b:c@${d}\nE\n",
                "a = <<*\n***: *:*@${d}\nE",
            ),
            ("a.hcl", "a = [b[0], 4711]", "a = [b[0], ****]"),
            ("a.hcl", "a = local.ami_2023", "a = local.ami_2023"),
            ("a.hcl", "dependency \"a\" {", "dependency \"a\" {"),
            ("a.tftpl", "é:b@${host}/c", "*:*@${host}/*"),
            ("token.txt", "a: b1", "*: **"),
            ("main.tf", "a = \"b\"", "a = \"b\""),
        ] {
            let lines = 1..=text.lines().count() as u32;
            let masked = without_values(&SourceFile::plain(path, text), lines);
            assert_eq!(masked.join("\n"), expected);
        }
    }
}
