//! Holds the source to the layout that `docs/architecture.md` describes. Tests may import anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Such as `["terraform", "syntax"]`.
type Module = Vec<String>;

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each module with its code, up to its tests and without its comments.
fn modules() -> BTreeMap<Module, String> {
    let mut modules = BTreeMap::new();
    for entry in ignore::Walk::new(source_folder()) {
        let path = entry.unwrap().into_path();
        let relative = path
            .strip_prefix(source_folder())
            .unwrap()
            .to_str()
            .unwrap();
        let Some(name) = relative.strip_suffix(".rs") else {
            continue;
        };
        let is_for_tests = name
            .split('/')
            .any(|part| part.ends_with("tests") || part == "testing");
        if is_for_tests || matches!(name, "lib" | "main") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code: Vec<&str> = lines
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        let module = name.trim_end_matches("/mod").split('/').map(str::to_owned);
        modules.insert(module.collect(), code.join("\n"));
    }
    modules
}

/// The paths that some code starts with: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn paths_at(code: &str) -> Vec<String> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), Vec::<String>::new(), String::new());
    for letter in code.chars() {
        match letter {
            '{' if path.ends_with("::") => prefixes.push(path.clone()),
            ',' | '}' if !prefixes.is_empty() => {
                paths.push(path);
                if letter == '}' {
                    prefixes.pop();
                }
                path = prefixes.last().cloned().unwrap_or_default();
            }
            _ if letter.is_alphanumeric() || "_:".contains(letter) => path.push(letter),
            _ if prefixes.is_empty() => break,
            _ => {}
        }
    }
    paths.push(path);
    paths
}

/// The paths that a module's code names, from the crate's root.
fn paths_used(module: &Module, code: &str) -> Vec<Module> {
    let starts = code
        .match_indices("crate::")
        .chain(code.match_indices("super::"));
    let starts = starts.filter(|(start, _)| !code[..*start].ends_with("::"));
    let mut used = Vec::new();
    for path in starts.flat_map(|(start, _)| paths_at(&code[start..])) {
        let mut absolute = module.clone();
        for part in path.split("::") {
            match part {
                "crate" => absolute.clear(),
                "super" => drop(absolute.pop()),
                _ => absolute.push(part.to_owned()),
            }
        }
        used.push(absolute);
    }
    used
}

/// Each pair is a module and a sibling that it, or a module within it, imports from.
fn imports_between_siblings() -> BTreeSet<(Module, Module)> {
    let modules = modules();
    let mut imports = BTreeSet::new();
    for (module, code) in &modules {
        for used in paths_used(module, code) {
            let shared = module.iter().zip(&used).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), used.get(..=shared))
                && modules.contains_key(to)
            {
                imports.insert((from.to_vec(), to.to_vec()));
            }
        }
    }
    imports
}

#[test]
fn a_layer_imports_only_from_those_declared_above_it() {
    let imports = imports_between_siblings();
    for (parent, file) in [
        (&[][..], "lib.rs"),
        (&["terraform"][..], "terraform/mod.rs"),
    ] {
        let text = fs::read_to_string(source_folder().join(file)).unwrap();
        let position = |module: &Module| {
            text.find(&format!("mod {};", module[parent.len()]))
                .unwrap()
        };
        let is_layer = |module: &Module| module[..module.len() - 1] == *parent;
        let between_layers: Vec<_> = imports.iter().filter(|(from, _)| is_layer(from)).collect();
        assert!(
            between_layers.len() > 10,
            "the imports of {file} were not found"
        );
        for (from, to) in between_layers {
            assert!(position(to) < position(from), "{from:?} imports {to:?}");
        }
    }
}

#[test]
fn no_siblings_import_each_other_in_a_circle() {
    let mut imports = imports_between_siblings();
    // An import of a module that imports nothing is on no circle. What is left over is.
    loop {
        let importers: BTreeSet<Module> = imports.iter().map(|(from, _)| from.clone()).collect();
        let before = imports.len();
        imports.retain(|(_, to)| importers.contains(to));
        if imports.len() == before {
            break;
        }
    }
    assert!(imports.is_empty(), "these lead into a circle: {imports:?}");
}

#[test]
fn a_module_with_children_is_a_folder_with_a_mod_rs() {
    for entry in ignore::Walk::new(source_folder()) {
        let path = entry.unwrap().into_path();
        let is_beside_its_folder = path.extension().is_some_and(|ending| ending == "rs")
            && path.with_extension("").is_dir();
        assert!(!is_beside_its_folder, "{}", path.display());
    }
}
