//! The roots and environments that were found. Paths start at the top of the repository.

use std::fmt::Write;

use serde_json::json;

use super::{counted, printable};
use crate::analysis::{FoundRoot, Surveyed};
use crate::environments::Kind;
use crate::terraform::tree::shown_folder;

pub fn json(surveyed: &Surveyed) -> String {
    let roots = surveyed.roots.iter().map(|root| {
        let callers: Vec<&str> = root.callers.iter().map(|folder| shown_folder(folder)).collect();
        json!({ "root": shown_folder(&root.folder), "kind": root.kind, "why": root.why, "callers": callers })
    });
    let environments = surveyed.roots.iter().flat_map(|root| {
        root.environments.iter().map(|environment| {
            json!({
                "name": environment.name,
                "root": shown_folder(&root.folder),
                "kind": root.kind,
                "automatic_files": environment.automatic_files,
                "var_files": environment.var_files,
                "workspace": environment.workspace,
                "module": environment.module.as_deref().map(shown_folder),
                "why": environment.why,
            })
        })
    });
    let all = json!({
        "version": 1,
        "environments": Vec::from_iter(environments),
        "roots": Vec::from_iter(roots),
        "skipped": surveyed.skipped,
    });
    format!("{all:#}\n")
}

pub fn text(surveyed: &Surveyed) -> String {
    let mut text = String::new();
    for line in surveyed.roots.iter().flat_map(lines_of) {
        _ = writeln!(text, "{}", printable(&line));
    }
    let environments = surveyed
        .roots
        .iter()
        .map(|root| root.environments.len())
        .sum();
    let folders = counted(surveyed.roots.len(), "folder");
    text + &format!(
        "Found {} in {folders}.\n",
        counted(environments, "environment")
    )
}

fn lines_of(root: &FoundRoot) -> Vec<String> {
    let kind = match root.kind {
        Kind::Once => "deployed once",
        Kind::Many => "deployed many times",
        Kind::Called => "called",
        Kind::Library => "library",
        Kind::Example => "example or test",
    };
    let mut lines = vec![format!(
        "{} ({kind}): {}",
        shown_folder(&root.folder),
        root.why
    )];
    for environment in &root.environments {
        if environment.name != shown_folder(&root.folder) {
            lines.push(format!("  {}: {}", environment.name, environment.why));
        }
        let files = environment
            .automatic_files
            .iter()
            .chain(&environment.var_files);
        lines.extend(files.map(|path| format!("    values: {path}")));
        lines.extend(
            environment
                .module
                .iter()
                .map(|it| format!("    module: {}", shown_folder(it))),
        );
    }
    lines
}
