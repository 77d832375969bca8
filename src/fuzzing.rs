//! What must hold of each parser of ours, on any input. `fuzz/` feeds these under libFuzzer, and
//! the tests here with seeded mutations of the same samples.

use std::collections::BTreeMap;

use crate::analysis::{self, Options, ignores};
use crate::git::modules::source::{Package, Source};
use crate::report::{sarif, text};
use crate::settings::Settings;
use crate::terraform::tree::Overlay;
use crate::terraform::version;

pub fn hcl(bytes: &[u8]) {
    analyse(&[], "main.tf", bytes);
}

pub fn json(bytes: &[u8]) {
    analyse(&[], "main.tf.json", bytes);
}

/// The same bytes as each kind of file that a root's values come from.
pub fn values(bytes: &[u8]) {
    const ROOT: &str = r#"
        terraform {
          backend "s3" {}
        }
        variable "a" { default = "a" }
        output "all" {
          value = [var.a, try(yamldecode(file("data")), 1), try(jsondecode(file("data")), 1),
            try(csvdecode(file("data")), 1), try(format(file("data"), 1), 1),
            try(regexall(file("data"), "ab"), 1), try(formatdate(file("data"), "2020-01-01T00:00:00Z"), 1),
            try(fileset(".", file("data")), 1), templatefile("data", { a = var.a })]
        }"#;
    for name in [
        "data",
        "prod.tfvars",
        "atlantis.yaml",
        "deploy.sh",
        "prod.tfbackend",
    ] {
        analyse(&[("main.tf", ROOT), ("data", "")], name, bytes);
    }
}

pub fn terragrunt(bytes: &[u8]) {
    let others = [
        (
            "root.hcl",
            "locals {\n  stage = \"prod\"\n}\ninputs = { a = 1 }\n",
        ),
        (
            "db/terragrunt.hcl",
            "terraform {\n  source = \"../module\"\n}\n",
        ),
        (
            "module/main.tf",
            "variable \"a\" {}\noutput \"id\" {\n  value = var.a\n}\n",
        ),
    ];
    analyse(&others, "app/terragrunt.hcl", bytes);
}

/// Through the repairs, the rules, the fixes and the reports.
fn analyse(others: &[(&str, &str)], name: &str, bytes: &[u8]) {
    let settings = Settings::default();
    let options = Options::new(&settings);
    let mut files: BTreeMap<_, _> = others
        .iter()
        .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()))
        .collect();
    files.insert(name.to_owned(), bytes.to_vec());
    let tree = Overlay { under: None, files };
    let report = analysis::check(&tree, options);
    assert!(
        !report
            .skipped
            .iter()
            .any(|skipped| skipped.reason.contains("failed on it")),
        "{:?}",
        report.skipped
    );
    text::render(&report, 100, None);
    sarif::render(&report, &|_| "\n");

    let lines: Vec<_> = bytes.split(|byte| *byte == b'\n').collect();
    for place in report
        .findings
        .iter()
        .flat_map(|finding| finding.related.iter().chain([&finding.place]))
        .filter(|place| place.file == name)
    {
        assert!(
            1 <= place.line
                && place.line <= place.end_line
                && place.end_line as usize <= lines.len(),
            "{place:?}"
        );
    }
    if report.findings.iter().any(|finding| finding.fix.is_some()) {
        let fixed = analysis::fix(None, &tree, options, &|_| true);
        assert!(
            fixed.remaining.skipped.len() <= report.skipped.len(),
            "a fix breaks the file: {:?}",
            fixed.applied
        );
    }
}

pub fn ignore_comments(bytes: &[u8]) {
    let crlf: Vec<u8> = bytes
        .iter()
        .flat_map(|byte| {
            if *byte == b'\n' {
                vec![b'\r', b'\n']
            } else {
                vec![*byte]
            }
        })
        .collect();
    for name in ["main.tf", "main.tf.json"] {
        let found = ignores::in_file(name, bytes);
        assert!(
            bytes.contains(&b'\r') || found == ignores::in_file(name, &crlf),
            "line ends matter"
        );
    }
}

pub fn settings(bytes: &[u8]) {
    let (settings, mistakes) = Settings::load(&[("settings", bytes)]);
    assert!(
        mistakes
            .iter()
            .all(|mistake| mistake.line as usize <= bytes.split(|byte| *byte == b'\n').count())
    );
    assert!(!settings.excludes("../outside/main.tf"));
    settings.excludes(&String::from_utf8_lossy(bytes));
}

pub fn module_source(bytes: &[u8]) {
    match Source::parse(&String::from_utf8_lossy(bytes)).map(|source| source.package) {
        Ok(Package::Git { url, revision }) => {
            assert!(
                ["https", "http", "ssh"].contains(&url.scheme()) && url.password().is_none(),
                "{url}"
            );
            assert!(
                !revision
                    .is_some_and(|name| name.starts_with('-') || name.contains(['\n', '\0', '*']))
            );
        }
        Ok(Package::Archive(url)) => assert!(["https", "http"].contains(&url.scheme()), "{url}"),
        Ok(Package::Registry(address)) => {
            assert!(address.path.split('/').count() == 3 && !address.path.contains('.'))
        }
        Err(_) => {}
    }
}

/// The first line is the constraint, and the others are versions.
pub fn version_constraint(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (constraint, offered) = text.split_once('\n').unwrap_or((&text, ""));
    if let Ok(chosen) = version::newest(offered.lines(), constraint) {
        assert_eq!(version::newest([chosen].into_iter(), chosen), Ok(chosen));
        assert!(version::newest([chosen].into_iter(), &format!("!= {chosen}")).is_err());
        assert!(!chosen.contains(['/', '?', '#', '%']), "it goes into a URL");
    }
}

#[cfg(feature = "server")]
pub fn diff(bytes: &[u8]) {
    for file in crate::git::Diff::parse(&String::from_utf8_lossy(bytes))
        .unwrap_or_default()
        .files
    {
        for (first, last) in [(0, 0), (1, 2), (3, 9), (1, u32::MAX)] {
            assert!(file.shows(first, last) || !file.takes_suggestion(first, last));
            assert!(
                file.changed_line_within(first, last)
                    .is_none_or(|line| file.shows(line, line))
            );
        }
    }
}

#[cfg(feature = "server")]
pub fn slash_commands(bytes: &[u8]) {
    use crate::bot::command::{lines_in, parse};

    let body = String::from_utf8_lossy(bytes);
    for line in lines_in(&body) {
        drop((parse(line, true), parse(line, false)));
    }
    let quoted: String = body
        .split(['\r', '\n'])
        .flat_map(|line| ["> ", line, "\n"])
        .collect();
    assert_eq!(lines_in(&quoted), [""; 0], "a quotation runs a command");
    assert_eq!(
        lines_in(&crate::report::markdown::fence("", &body)),
        [""; 0],
        "a code block runs a command"
    );
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{fs, panic};

    const MARKS: [&str; 24] = [
        "\n",
        "\r\n",
        "\r",
        "\0",
        "\"",
        "\\",
        "${",
        "%{",
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        "<<E\n",
        "#",
        "/*",
        "//",
        ".",
        "*",
        ",",
        "é",
        "\u{feff}",
        "99999999999999999999",
    ];

    fn mutate(sample: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = sample.to_vec();
        for _ in 0..random.usize(1..=3) {
            let (at, from) = (random.usize(..=bytes.len()), random.usize(..sample.len()));
            let (removed, inserted) = match random.u8(..4) {
                0 => (random.usize(1..20), vec![]),
                1 => (1, vec![random.u8(..)]),
                2 => (
                    0,
                    sample
                        .iter()
                        .skip(from)
                        .take(random.usize(1..60))
                        .copied()
                        .collect(),
                ),
                _ => (0, MARKS[random.usize(..MARKS.len())].into()),
            };
            bytes.splice(at..bytes.len().min(at + removed), inserted);
        }
        bytes
    }

    /// Each file in `fuzz/samples/NAME` as it is, and then mutated. An input that once crashed
    /// belongs there.
    fn fuzz(name: &str, target: fn(&[u8]), rounds: usize) {
        for entry in fs::read_dir(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("fuzz/samples")
                .join(name),
        )
        .unwrap()
        {
            let sample = fs::read(entry.unwrap().path()).unwrap();
            let mut random = fastrand::Rng::with_seed(1);
            for input in [sample.clone()]
                .into_iter()
                .chain((0..rounds).map(|_| mutate(&sample, &mut random)))
            {
                assert!(
                    panic::catch_unwind(|| target(&input)).is_ok(),
                    "{name} fails on b\"{}\"",
                    input.escape_ascii()
                );
            }
        }
    }

    #[test]
    fn terraform_files() {
        fuzz("hcl", super::hcl, 150);
        fuzz("json", super::json, 150);
    }

    #[test]
    fn values_and_units() {
        fuzz("values", super::values, 40);
        fuzz("terragrunt", super::terragrunt, 300);
    }

    #[test]
    fn settings_and_ignore_comments() {
        fuzz("settings", super::settings, 500);
        fuzz("ignore_comments", super::ignore_comments, 1000);
    }

    #[test]
    fn sources_and_constraints() {
        fuzz("module_source", super::module_source, 1000);
        fuzz("version_constraint", super::version_constraint, 2000);
    }

    #[cfg(feature = "server")]
    #[test]
    fn diffs_and_slash_commands() {
        fuzz("diff", super::diff, 2000);
        fuzz("slash_commands", super::slash_commands, 1000);
    }
}
