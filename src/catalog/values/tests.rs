//! Holds every row and every curated constraint against the providers' schemas.

use super::*;
use crate::catalog::orders::{PROVIDER_PATH, Path, TypePattern};
use crate::catalog::schemas::SCHEMAS;
use crate::catalog::{Schema, Shape, entries, outline};

const MAX_WHY_CHARACTERS: usize = 300;

/// Those of the types that a pattern stands for.
fn schemas_of(pattern: &TypePattern) -> Vec<Schema> {
    if !pattern.is_prefix {
        return Vec::from_iter(outline(pattern.mode, &pattern.name));
    }
    let names = SCHEMAS.keys().filter(|key| key.starts_with(&pattern.name));
    (names.filter_map(|name| outline(pattern.mode, name))).collect()
}

/// The schemas say nothing of what lies in a map, in a JSON text or below their last level.
fn has_path(schema: Schema, steps: &[String]) -> bool {
    for end in 1..=steps.len() {
        let path = steps[..end].join(".");
        if !schema.has(&path) {
            return false;
        }
        let is_map = (schema.attribute(&path)).is_some_and(|it| it.shape == Shape::Map);
        if is_map || !schema.is_block(&path) {
            break;
        }
    }
    true
}

fn check_steps(types: &[TypePattern], steps: &[String], mistakes: &mut Vec<String>) {
    let mut schemas = Vec::new();
    for pattern in types {
        let prefix = format!("{}_", first_word(&pattern.name));
        let found = schemas_of(pattern);
        if found.is_empty() && SCHEMAS.keys().any(|key| key.starts_with(&prefix)) {
            mistakes.push(format!("there is no type `{}`", pattern.name));
        }
        schemas.extend(found);
    }
    if !schemas.is_empty() && !schemas.iter().any(|schema| has_path(*schema, steps)) {
        mistakes.push(format!("`{}` has no `{}`", types[0].name, steps.join(".")));
    }
}

fn check_path(types: &[TypePattern], steps: &[String], path: &Path, mistakes: &mut Vec<String>) {
    if steps.first().is_some_and(|first| first != PROVIDER_PATH) {
        check_steps(types, steps, mistakes);
    }
    for hop in &path.hops {
        check_steps(std::slice::from_ref(&hop.through), &hop.steps, mistakes);
    }
}

fn mistakes_in(constraint: &Constraint, prefix: &str) -> Vec<String> {
    let mut mistakes = Vec::from_iter(constraint.patterns().filter_map(Test::mistake_in_pattern));
    let own = &constraint.types;
    for path in constraint.conditions().flat_map(Condition::all_paths) {
        match constraint.other.as_ref().filter(|_| path.steps[0] == OTHER) {
            Some(other) => check_path(&other.types, &path.steps[1..], path, &mut mistakes),
            None => check_path(own, &path.steps, path, &mut mistakes),
        }
    }
    if let Some(other) = &constraint.other {
        for tie in other.same.values() {
            for (types, paths) in [(own, &tie.argument), (&other.types, &tie.other)] {
                (paths.iter()).for_each(|it| check_path(types, &it.steps, it, &mut mistakes));
            }
        }
    }
    let is_misplaced = own.iter().any(|it| first_word(&it.name) != prefix)
        || (own.is_empty() && prefix != "module");
    if is_misplaced {
        mistakes.push("it is in the file of another provider".into());
    }
    if let Origin::Written { why, source } = &constraint.origin {
        if !why.ends_with('.') || why.chars().count() > MAX_WHY_CHARACTERS {
            mistakes.push("`why` must be one or two sentences".into());
        }
        if !source.as_ref().is_some_and(|it| it.starts_with("https://")) {
            mistakes.push("`source` must be a link".into());
        }
    }
    mistakes
}

#[test]
fn each_curated_constraint_fits_the_schemas_and_has_a_source() {
    let mut mistakes = Vec::new();
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/src/catalog/values/data/curated"
    );
    for file in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = &file.file_name().display().to_string();
        let text = std::fs::read_to_string(file.path()).unwrap();
        let constraints = entries::parse(&text, "constraint").unwrap_or_else(|error| {
            mistakes.push(format!("{name}: {error}"));
            Vec::new()
        });
        for (number, constraint) in (1..).zip(&constraints) {
            let found = mistakes_in(constraint, first_word(name)).into_iter();
            mistakes.extend(found.map(|mistake| format!("{name}, entry {number}: {mistake}")));
        }
    }
    mistakes.dedup();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn each_curated_constraint_is_found_under_each_of_its_types() {
    for constraint in CURATED.positions(|_| true).map(|it| CURATED.at(it)) {
        let is_it = |other: &Constraint| std::ptr::eq(other, constraint);
        for pattern in &constraint.types {
            assert!(curated(pattern.mode, &pattern.name).into_iter().any(is_it));
        }
        assert_eq!(of_modules().any(is_it), constraint.types.is_empty());
    }
}

fn mistakes_in_row(line: &'static str, provider: &str) -> Result<Vec<String>, String> {
    let [key, path, kind, payload, source] = Vec::from_iter(line.split('\t'))[..] else {
        return Err("it has not five columns".into());
    };
    let mut constraint = rows::constraint([path, kind, payload, source])?;
    constraint.types.push(key.to_owned().try_into()?);
    Ok(mistakes_in(&constraint, provider))
}

#[test]
fn each_generated_row_is_in_order_and_fits_the_schemas() {
    let mut mistakes = Vec::new();
    for provider in ["aws", "azurerm", "google"] {
        let text = files::table(provider).unwrap().0;
        assert!(text.lines().is_sorted_by(|a, b| a < b), "{provider}");
        assert!(text.is_empty() || text.ends_with('\n'), "{provider}");
        for line in text.lines() {
            let found = mistakes_in_row(line, provider).unwrap_or_else(|error| vec![error]);
            mistakes.extend(found.iter().map(|mistake| format!("{line}: {mistake}")));
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
