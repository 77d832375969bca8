//! Runs the fixtures of every rule, and keeps `docs/rules/` equal to the manual pages.
//!
//! A fixture is a folder. Each `# expect: RULE` must be reported at its block, and nothing else may be, notes of
//! other rules aside. One with `base/` and `head/` is a change.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Options, check, fix, review};
use crate::finding::{Finding, Severity};
use crate::rules::RULES;
use crate::settings::Settings;
use crate::terraform::tree::Overlay;

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn fixtures(rule: &str) -> Vec<PathBuf> {
    let folders = fs::read_dir(project().join("src/rules/fixtures").join(rule));
    folders
        .unwrap_or_else(|_| panic!("{rule} has no fixtures"))
        .map(|entry| entry.unwrap().path())
        .collect()
}

fn load(folder: &Path) -> Overlay<'static> {
    let files = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
        .map(|entry| entry.unwrap().into_path());
    let named = |path: PathBuf| {
        (
            path.strip_prefix(folder)
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned(),
            fs::read(&path).unwrap(),
        )
    };
    Overlay {
        under: None,
        files: files.filter(|path| path.is_file()).map(named).collect(),
    }
}

/// The base, if it is a change, and the head.
fn sides(fixture: &Path) -> (Option<Overlay<'static>>, Overlay<'static>) {
    let is_change = fixture.join("head").is_dir();
    (
        is_change.then(|| load(&fixture.join("base"))),
        load(&if is_change {
            fixture.join("head")
        } else {
            fixture.into()
        }),
    )
}

fn touches(finding: &Finding, file: &str, line: u32) -> bool {
    let mut places = [&finding.place].into_iter().chain(&finding.related);
    places.any(|place| {
        place.file == file && (place.block_lines.0..=place.block_lines.1).contains(&line)
    })
}

#[test]
fn each_marked_fault_is_reported_and_nothing_else() {
    let settings = Settings::default();
    let options = Options::new(&settings);
    let mut wrong = Vec::new();
    for (rule, fixture) in RULES.iter().flat_map(|rule| {
        fixtures(rule.id)
            .into_iter()
            .map(move |fixture| (rule, fixture))
    }) {
        let (base, head) = sides(&fixture);
        let findings = base
            .map_or_else(
                || check(&head, options),
                |base| review(&base, &head, options).introduced,
            )
            .findings;
        let mut marks = Vec::new();
        for (file, bytes) in &head.files {
            let lines = (1..).zip(str::from_utf8(bytes).unwrap().lines());
            marks.extend(lines.filter_map(|(line, text)| {
                Some((text.split_once("# expect: ")?.1.trim(), file, line))
            }));
        }
        let missed = marks.iter().filter(|(id, file, line)| {
            !findings
                .iter()
                .any(|f| f.rule == *id && touches(f, file, *line))
        });
        wrong.extend(missed.map(|mark| format!("{}: missed {mark:?}", fixture.display())));
        let heard = findings
            .iter()
            .filter(|finding| finding.severity != Severity::Note || finding.rule == rule.id);
        let alarms = heard.filter(|finding| {
            !marks
                .iter()
                .any(|(_, file, line)| touches(finding, file, *line))
        });
        wrong.extend(alarms.map(|finding| format!("{}: {}", fixture.display(), finding.message)));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn fixes_settle_and_leave_nothing_to_fix() {
    let settings = Settings::default();
    for fixture in RULES.iter().flat_map(|rule| fixtures(rule.id)) {
        let (base, head) = sides(&fixture);
        let fixed = fix(
            base.as_ref().map(|base| base as _),
            &head,
            Options::new(&settings),
            &|_| true,
        );
        assert!(
            fixed
                .remaining
                .findings
                .iter()
                .all(|finding| finding.fix.is_none()),
            "{}",
            fixture.display()
        );
    }
}

/// `UPDATE_DOCS=1` writes the pages instead.
#[test]
fn the_docs_are_the_manual_pages() {
    let rows = RULES.iter().map(|rule| {
        format!(
            "| [`{0}`]({0}.md) | {1} | {2} |\n",
            rule.id,
            rule.severity.as_str(),
            rule.summary
        )
    });
    let index = format!(
        "# Rules\n\nThese pages are generated from the rules' files; `firstapply explain RULE` prints the same text.\n\n\
         An `error` fails or destroys for an input that the finding can name. A `warning` is a race or a likely failure. \
         A `note` is a\nclean-up: it never fails a check and gets no comment.\n\n| rule | at worst | reports |\n|---|---|---|\n{}",
        rows.collect::<String>()
    );
    for (name, text) in RULES
        .iter()
        .map(|rule| (rule.id, rule.manual))
        .chain([("README", index.as_str())])
    {
        let page = project().join(format!("docs/rules/{name}.md"));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&page, text).unwrap();
        }
        assert!(
            fs::read_to_string(&page).is_ok_and(|stored| stored == text),
            "{name} is stale: run this test with UPDATE_DOCS=1"
        );
    }
}
