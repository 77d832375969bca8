//! Reads the rows of the generated tables as constraints.

use std::sync::LazyLock;

use super::bounds::Bounds;
use super::class::Class;
use super::condition::{Condition, Test, grammar_named};
use super::constraint::{Constraint, Origin};
use super::pattern::Pattern;
use crate::catalog::orders::{Level, Path};
use crate::catalog::table::Section;
use crate::terraform::once_map::OnceMap;

/// A path, a kind, its payload and a source.
pub(super) type Row = [&'static str; 4];

const SOURCES: [(&str, &str); 5] = [
    ("bicep", "Azure's resource types (bicep-types-az)"),
    ("botocore", "AWS's model of its API (botocore)"),
    ("cfn-lint", "AWS's resource schemas (cfn-lint)"),
    ("discovery", "Google's discovery document of the API"),
    (
        "magic-modules",
        "Google's resource definitions (magic-modules)",
    ),
];

/// Many rows have one pattern or class, which is then read once.
static PATTERNS: LazyLock<OnceMap<&str, Pattern>> = LazyLock::new(OnceMap::default);
static CLASSES: LazyLock<OnceMap<&str, Class>> = LazyLock::new(OnceMap::default);

/// The constraints of one type.
pub(super) fn constraints(section: Section) -> Vec<Constraint> {
    let exclusions = Vec::from_iter(
        section
            .rows()
            .filter(|[_, kind, ..]: &Row| *kind == "excludes"),
    );
    // Two arguments that exclude each other are one fault.
    let is_mirror = |[path, kind, payload, _]: &Row| {
        let mut earlier = exclusions.iter().filter(|_| payload < path);
        *kind == "excludes" && earlier.any(|row| (row[0], row[2]) == (*payload, *path))
    };
    let rows = section.rows().filter(|row| !is_mirror(row));
    rows.filter_map(|row| constraint(row).ok()).collect()
}

pub(super) fn constraint([path, kind, payload, source]: Row) -> Result<Constraint, String> {
    let paths = |text: &str| -> Result<Vec<Path>, String> {
        let paths = text.split('|').map(|path| path.to_owned().try_into());
        paths.collect()
    };
    let bounds = || Bounds::try_from(payload.to_owned());
    let test = match kind {
        "length" => Test::Length(bounds()?),
        "range" => Test::Range(vec![bounds()?], None),
        "count" => Test::Count(bounds()?),
        "characters" => Test::Characters(CLASSES.get(payload, || Class::new(payload))),
        "pattern" => Test::Pattern(PATTERNS.get(payload, || Pattern::new(payload).published())),
        "one_of" => Test::OneOf(payload.split('|').map(str::to_owned).collect()),
        "needs" => Test::Given,
        "excludes" => Test::Unset,
        "grammar" => grammar_named(payload)?,
        _ => return Err(format!("there is no kind `{kind}`")),
    };
    let (when, must) = match test {
        Test::Given | Test::Unset => (
            vec![Condition::new(paths(path)?, Test::Set)],
            Condition::new(paths(payload)?, test),
        ),
        _ => (Vec::new(), Condition::new(paths(path)?, test)),
    };
    let origin = match SOURCES.iter().find(|(word, _)| *word == source) {
        Some((_, words)) => Origin::Published(words),
        None if source == "provider" => Origin::Provider,
        None => return Err(format!("there is no source `{source}`")),
    };
    Ok(Constraint {
        types: Vec::new(),
        modules: Vec::new(),
        when,
        must: vec![must],
        other: None,
        versions: None,
        severity: Level::Error,
        origin,
    })
}
