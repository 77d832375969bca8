//! Runs the fixtures of every rule.
//!
//! A fixture is a folder under `fixtures/RULE/`. One with `base/` and `head/` is a change. A
//! comment `# expect: RULE` marks each fault, and ends in `(no fix)` if the finding has none. In
//! `base/` it marks what the change deletes or breaks, and the finding may stand anywhere.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{RULES, Rule};
use crate::analysis::Fixed;
use crate::analysis::{self, Options};
use crate::finding::{Finding, Place, Severity, apply_edits};
use crate::settings::Settings;
use crate::terraform::tree::{FileTree, Overlay};

struct Fixture {
    rule: &'static Rule,
    /// Such as `splat-on-map/bad-hidden-by-try`.
    name: String,
    base: Option<Overlay<'static>>,
    head: Overlay<'static>,
}

/// An `# expect:` comment.
#[derive(Debug)]
struct Expectation<'a> {
    rule: &'a str,
    has_fix: bool,
    /// `None` in the base.
    place: Option<(&'a str, u32)>,
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read_tree(folder: &Path) -> Overlay<'static> {
    let mut tree = Overlay::default();
    for entry in ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
    {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
            tree.files.insert(name.to_owned(), fs::read(&path).unwrap());
        }
    }
    tree
}

fn fixtures_of(rule: &'static Rule) -> Vec<Fixture> {
    let folders = fs::read_dir(in_project("src/rules/fixtures").join(rule.id));
    let mut fixtures = Vec::new();
    for entry in folders.unwrap_or_else(|_| panic!("{} has no fixtures", rule.id)) {
        let folder = entry.unwrap().path();
        let name = format!("{}/{}", rule.id, folder.file_name().unwrap().display());
        let (base, head) = if folder.join("head").is_dir() {
            (
                Some(read_tree(&folder.join("base"))),
                read_tree(&folder.join("head")),
            )
        } else {
            (None, read_tree(&folder))
        };
        fixtures.push(Fixture {
            rule,
            name,
            base,
            head,
        });
    }
    fixtures.sort_by(|a, b| a.name.cmp(&b.name));
    fixtures
}

fn all_fixtures() -> impl Iterator<Item = Fixture> {
    RULES.iter().flat_map(|rule| fixtures_of(rule))
}

impl Fixture {
    fn findings(&self) -> Vec<Finding> {
        let settings = Settings::default();
        let options = Options::new(&settings);
        match &self.base {
            Some(base) => {
                analysis::review(base, &self.head, options)
                    .introduced
                    .findings
            }
            None => analysis::check(&self.head, options).findings,
        }
    }

    fn fixed(&self) -> Fixed {
        let base = self.base.as_ref().map(|base| base as &dyn FileTree);
        analysis::fix(
            base,
            &self.head,
            Options::new(&Settings::default()),
            &|_| true,
        )
    }

    fn expectations(&self) -> Vec<Expectation<'_>> {
        let mut expectations = Vec::new();
        let in_base = self
            .base
            .iter()
            .flat_map(|base| &base.files)
            .map(|file| (false, file));
        for (is_in_head, (file, bytes)) in self
            .head
            .files
            .iter()
            .map(|file| (true, file))
            .chain(in_base)
        {
            for (line, text) in (1..).zip(str::from_utf8(bytes).unwrap().lines()) {
                if let Some((_, comment)) = text.split_once("# expect: ") {
                    let rule = comment.trim_end_matches(" (no fix)");
                    expectations.push(Expectation {
                        rule,
                        has_fix: rule == comment,
                        place: is_in_head.then_some((file, line)),
                    });
                }
            }
        }
        expectations
    }
}

impl Expectation<'_> {
    /// The finding must be of this rule, and one of its places must be in the marked block.
    fn is_met_by(&self, finding: &Finding) -> bool {
        let is_marked = |place: &Place| {
            let (first, last) = place.block_lines;
            self.place
                .is_none_or(|(file, line)| place.file == file && (first..=last).contains(&line))
        };
        finding.rule == self.rule
            && finding.fix.is_some() == self.has_fix
            && (is_marked(&finding.place) || finding.related.iter().any(is_marked))
    }
}

#[test]
fn each_marked_fault_is_reported_and_nothing_else() {
    let mut mistakes = Vec::new();
    for fixture in all_fixtures() {
        let (name, findings, expectations) =
            (&fixture.name, fixture.findings(), fixture.expectations());
        assert_eq!(name.contains("/bad-"), !expectations.is_empty(), "{name}");
        for expectation in &expectations {
            if !findings
                .iter()
                .any(|finding| expectation.is_met_by(finding))
            {
                mistakes.push(format!("{name}: missed {expectation:?}"));
            }
        }
        for finding in &findings {
            // A note gets no comment, so the snapshots hold it, unless it is what the rule is for.
            let is_clean_up =
                ["redundant-depends-on", "emulated-depends-on"].contains(&&*finding.rule);
            let needs_mark = finding.severity != Severity::Note
                || (is_clean_up && finding.rule == fixture.rule.id);
            if needs_mark
                && !expectations
                    .iter()
                    .any(|expectation| expectation.is_met_by(finding))
            {
                mistakes.push(format!(
                    "{name}: unexpected {}: {}",
                    finding.rule, finding.message
                ));
            }
        }
    }
    assert!(mistakes.is_empty(), "{mistakes:#?}");
}

#[test]
fn each_fix_removes_its_finding_and_brings_no_other() {
    for fixture in all_fixtures() {
        let (with_fix, without_fix): (Vec<_>, Vec<_>) = fixture
            .findings()
            .into_iter()
            .partition(|finding| finding.fix.is_some());
        let fixed = fixture.fixed();
        assert_eq!(
            fixed.files.is_empty(),
            with_fix.is_empty(),
            "{}",
            fixture.name
        );
        for left in &fixed.remaining.findings {
            let had_no_fix = without_fix
                .iter()
                .any(|finding| finding.fingerprint == left.fingerprint);
            assert!(
                had_no_fix && left.fix.is_none(),
                "{}: {}",
                fixture.name,
                left.message
            );
        }
    }
}

/// Each fix is also applied alone, as a suggestion is.
#[test]
fn formatted_files_stay_so_for_real_terraform() {
    let scratch = tempfile::tempdir().unwrap();
    let mut pairs = Vec::new();
    for fixture in all_fixtures() {
        let mut fixed = Vec::from_iter(fixture.fixed().files);
        for fix in fixture.findings().into_iter().filter_map(|it| it.fix) {
            for edits in fix.edits.chunk_by(|a, b| a.file == b.file) {
                let path = &edits[0].file;
                let text = apply_edits(&fixture.head.files[path], edits).unwrap();
                fixed.push((path.clone(), text));
            }
        }
        for (path, text) in fixed.into_iter().filter(|(it, _)| it.ends_with(".tf")) {
            let [old, new] = ["old", "new"].map(|side| format!("{side}{}.tf", pairs.len()));
            fs::write(scratch.path().join(&old), &fixture.head.files[&path]).unwrap();
            fs::write(scratch.path().join(&new), text).unwrap();
            pairs.push((old, new, format!("{}/{path}", fixture.name)));
        }
    }
    let output = Command::new(env::var("TERRAFORM").unwrap_or("terraform".into()))
        .args(["fmt", "-check", "-no-color"])
        .env("CHECKPOINT_DISABLE", "1")
        .current_dir(&scratch)
        .output()
        .expect("this test needs Terraform: put it on the path, or name it in TERRAFORM");
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    pairs.retain(|(old, ..)| !said.contains(old));
    assert!(pairs.len() > 50, "{said}");
    pairs.retain(|(_, new, _)| said.contains(new));
    assert!(pairs.is_empty(), "`terraform fmt` changes {pairs:#?}");
}

/// `INSTA_UPDATE=always` rewrites the snapshots.
#[test]
fn messages_and_fixes_are_as_in_the_snapshots() {
    for rule in RULES {
        let mut text = String::new();
        for fixture in fixtures_of(rule) {
            for finding in fixture.findings() {
                writeln!(text, "# {}", fixture.name).unwrap();
                write_finding(&mut text, &finding).unwrap();
            }
        }
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(rule.id, text);
        });
    }
}

fn write_finding(text: &mut String, finding: &Finding) -> std::fmt::Result {
    writeln!(
        text,
        "{} {}: {}",
        finding.severity.as_str(),
        finding.rule,
        finding.message
    )?;
    writeln!(text, "why: {}\nadvice: {}", finding.why, finding.advice)?;
    writeln!(text, "addresses: {}", finding.addresses.join(", "))?;
    for place in [&finding.place].into_iter().chain(&finding.related) {
        let Place {
            file,
            line,
            column,
            end_line,
            end_column,
            label,
            ..
        } = place;
        writeln!(
            text,
            "at {file}:{line}:{column}-{end_line}:{end_column}: {label}"
        )?;
    }
    for link in &finding.chain {
        let lack = if link.missing { " (missing)" } else { "" };
        writeln!(
            text,
            "chain: {} {} {}{lack}",
            link.from, link.label, link.to
        )?;
    }
    if let Some(fix) = &finding.fix {
        writeln!(text, "fix: {}", fix.title)?;
        for edit in &fix.edits {
            writeln!(text, "@@ {}:{}", edit.file, edit.line)?;
            edit.old
                .iter()
                .try_for_each(|line| writeln!(text, "-{line}"))?;
            edit.new
                .iter()
                .try_for_each(|line| writeln!(text, "+{line}"))?;
        }
    }
    writeln!(text)
}

/// Stored findings and posted comments hold these, so the file only ever grows.
#[test]
fn released_fingerprints_still_name_their_findings() {
    let released = include_str!("fixtures/released-fingerprints.tsv");
    let fixtures: Vec<Fixture> = all_fixtures().collect();
    for line in released.lines() {
        let (name, fingerprint) = line.split_once('\t').unwrap();
        let fixture = fixtures
            .iter()
            .find(|fixture| fixture.name == name)
            .unwrap();
        let has_it = |finding: &Finding| {
            finding.fingerprint == fingerprint
                || (finding.former_fingerprints.iter())
                    .chain(&finding.member_fingerprints)
                    .any(|former| former == fingerprint)
        };
        assert!(fixture.findings().iter().any(has_it), "{line}");
    }
}

#[test]
fn the_index_of_the_manual_lists_every_rule() {
    let index = fs::read_to_string(in_project("docs/rules/README.md")).unwrap();
    for Rule {
        id,
        severity,
        summary,
        manual,
        ..
    } in RULES
    {
        let row = format!(
            "| [`{id}`]({id}.md) | {} | {summary} |\n",
            severity.as_str()
        );
        assert!(index.contains(&row), "docs/rules/README.md lacks {row}");
        assert!(
            manual.starts_with(&format!("# {id}\n")),
            "{id} has another rule's page"
        );
    }
}

#[test]
fn a_page_that_is_shown_alone_keeps_only_links_to_the_web() {
    for rule in RULES {
        for target in rule.page().split("](").skip(1) {
            assert!(target.starts_with("https://"), "{}: {target}", rule.id);
        }
    }
    let page = super::planned::missing_moved::RULE.page();
    assert!(page.contains("two versions of the code, so"), "{page}");
}
