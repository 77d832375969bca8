//! Stars out the values on a line that a finding quotes from a file of values or data. Any of them
//! may be a secret.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::environments::is_value_file;

const DATA_ENDINGS: [&str; 5] = [".yaml", ".yml", ".json", ".csv", ".env"];

/// The start of a line up to its value. Base64 ends in `=` too, but no value follows that.
static KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^[\s{-]*("[^"]*"|[\w.-]+)\s*(:\s|=\s*[^\s=])"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(\\.|[^"\\])*"?"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The result has as many characters as the line.
pub fn without_values(path: &str, line: &str) -> String {
    let is_code = path.ends_with(".tf.json") || path.ends_with(".tofu.json");
    let is_data =
        is_value_file(path) || (!is_code && DATA_ENDINGS.iter().any(|end| path.ends_with(end)));
    if !is_data && !path.ends_with(".hcl") {
        return line.to_owned();
    }
    let starred = |text: &str| text.replace(char::is_alphanumeric, "*");
    let key_length = KEY
        .captures(line)
        .and_then(|found| found.get(1))
        .map_or(0, |key| key.end());
    let (key, rest) = line.split_at(key_length);
    // In Terragrunt's files only strings are values, and a line with no key may be a heredoc's.
    if is_data || (key.is_empty() && !line.trim_end().ends_with('{')) {
        key.to_owned() + &starred(rest)
    } else if key.is_empty() {
        line.to_owned()
    } else {
        key.to_owned() + &QUOTED.replace_all(rest, |found: &Captures| starred(&found[0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_code_stay() {
        for (path, line, expected) in [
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
                "terragrunt.hcl",
                "  a = f(local.b, \"c\")",
                "  a = f(local.b, \"*\")",
            ),
            ("terragrunt.hcl", "dependency \"a\" {", "dependency \"a\" {"),
            ("main.tf", "a = \"b\"", "a = \"b\""),
        ] {
            assert_eq!(without_values(path, line), expected);
        }
    }
}
