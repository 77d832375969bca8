//! Files of values for variables: `.tfvars` and `.tfvars.json`.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::inputs::{Given, Inputs};
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::constant;
use crate::terraform::syntax::SourceFile;
use crate::terraform::tree::file_name;
use crate::terraform::values::Val;

/// What a pipeline or a person replaces before Terraform reads the file, and what sops encrypts.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let anywhere = r"#\{.+\}|\{\{.+\}\}|\$\(\w[\w.]*\)|\$\{\w+\}|__[\w.-]+__|<[\w -]+>|^ENC\[";
    let whole = r"^(\$[A-Z_]+|%\w+%|@\w+@|REPLACE_[A-Z_]+|(?i:(change|replace)[-_ ]?me.*|todo|tbd|placeholder))$";
    Regex::new(&with_quick_words(&format!("{anywhere}|{whole}"))).expect("the pattern is valid")
});

/// Each `\w` takes a millisecond to compile. A few ranges hold the letters of most scripts.
pub(super) fn with_quick_words(pattern: &str) -> String {
    pattern.replace(r"\w", r"[[:word:]\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}]")
}

pub fn is_value_file(path: &str) -> bool {
    path.ends_with(".tfvars") || path.ends_with(".tfvars.json")
}

/// Whether Terraform loads it by itself, if it is in the root's folder.
pub fn is_automatic(path: &str) -> bool {
    let name = file_name(path);
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// Sorts automatic files as Terraform loads them.
pub fn in_loading_order(files: &mut [String]) {
    files.sort_by_key(|path| (file_name(path).contains(".auto.tfvars"), path.clone()));
}

pub fn names_in(file: &SourceFile) -> BTreeSet<String> {
    let names = file.arguments.iter();
    names.map(|argument| argument.name.to_string()).collect()
}

/// Lays a file's values over all that was given so far.
pub fn give(inputs: &mut Inputs, file: &Arc<SourceFile>, budget: &Budget) {
    inputs.read.insert(file.path.clone());
    for argument in &file.arguments {
        let value = constant(&argument.value, budget);
        let given = Given {
            value: value.map_or_else(|_| Val::unsure(), |value| without_placeholders(&value)),
            at: Some((file.clone(), argument.span)),
        };
        inputs.given.insert(argument.name.to_string(), given);
    }
}

pub fn has_placeholder(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

fn without_placeholders(value: &Val) -> Val {
    match value.as_str() {
        Some(text) if has_placeholder(text) => Val::unsure(),
        _ => value.with_parts(without_placeholders),
    }
}
