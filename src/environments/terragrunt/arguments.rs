//! The `terraform` block's `extra_arguments` and hooks, as far as they bear on variables and files.

use super::dependencies::lists;
use super::scope::{FileScope, plain_text};
use super::unit::{Extra, FileSpan};
use crate::terraform::syntax::{Block, Body, Expr, ExprKind};
use crate::terraform::tree::file_name;
use crate::terraform::values::{Ty, Val};

/// Programs that hooks often run, and that write no Terraform code or variables.
const HARMLESS_PROGRAMS: [&str; 9] = [
    "echo",
    "true",
    "sleep",
    "terraform",
    "tofu",
    "tflint",
    "tfsec",
    "trivy",
    "checkov",
];

/// An argument of a command line: all of it, or as much of its start as we know.
struct Word {
    start: String,
    value: Val,
    at: FileSpan,
}

impl FileScope<'_> {
    /// What a block adds to a plan or an apply, in the order of the command line.
    pub(super) fn extra_arguments(&self, block: &Block) -> Vec<Extra> {
        let value = |name: &str| self.value_in("extra_arguments", &block.body, name);
        let commands = value("commands").unwrap_or_else(Val::unsure);
        let mut extras = self.environment_variables(&block.body);
        extras.extend(self.flags(&block.body));
        for (name, is_optional) in [("required_var_files", false), ("optional_var_files", true)] {
            match block.body.value(name).map(|paths| self.words(paths)) {
                None => {}
                Some(None) => extras.push(Extra::Unsure),
                Some(Some(paths)) => {
                    extras.extend(paths.into_iter().map(|path| file(path, is_optional)));
                }
            }
        }
        match (lists(&commands, "plan"), lists(&commands, "apply")) {
            (Some(true), _) | (_, Some(true)) => extras,
            (Some(false), Some(false)) => Vec::new(),
            _ => extras.iter().map(|_| Extra::Unsure).collect(),
        }
    }

    fn environment_variables(&self, body: &Body) -> Vec<Extra> {
        let Some(argument) = body.argument("env_vars") else {
            return Vec::new();
        };
        let Some(variables) = self.value("extra_arguments", &argument.value).entries() else {
            return vec![Extra::Unsure];
        };
        let variables = variables.into_iter().filter_map(|(name, text)| {
            Some(Extra::Environment {
                name: name.as_str()?.strip_prefix("TF_VAR_")?.to_owned(),
                text,
                at: self.place(argument.span),
            })
        });
        variables.collect()
    }

    fn flags(&self, body: &Body) -> Vec<Extra> {
        let Some(arguments) = body.value("arguments") else {
            return Vec::new();
        };
        let Some(mut words) = self.words(arguments).map(Vec::into_iter) else {
            return vec![Extra::Unsure];
        };
        let mut extras = Vec::new();
        while let Some(word) = words.next() {
            let flag = word.start.trim_start_matches('-').to_owned();
            let is_whole = !word.value.is_unsure();
            let (flag, operand) = match flag.split_once('=') {
                Some((flag, start)) => {
                    let start = start.to_owned();
                    (flag, Some(Word { start, ..word }))
                }
                None if is_whole && flag.starts_with("var") => (&*flag, words.next()),
                None => (&*flag, None),
            };
            extras.extend(match (flag, operand) {
                ("var", Some(operand)) => Some(variable(operand)),
                ("var-file", Some(operand)) => Some(file(operand, false)),
                _ if "var-file".starts_with(flag) => Some(Extra::Unsure),
                _ => None,
            });
        }
        extras
    }

    fn words(&self, list: &Expr) -> Option<Vec<Word>> {
        let values = self.value("extra_arguments", list).entries()?;
        let words = values
            .into_iter()
            .enumerate()
            .map(|(position, (_, value))| {
                let written = list.elements().get(position);
                let literal_start = || match &written?.kind {
                    ExprKind::Template(parts) => parts.first()?.as_str(),
                    _ => None,
                };
                let start = value.as_str().or_else(literal_start);
                Word {
                    start: start.unwrap_or_default().to_owned(),
                    at: self.place(written.unwrap_or(list).span),
                    value,
                }
            });
        Some(words.collect())
    }

    /// Whether a hook of a `terraform` block may write files before a plan reads them.
    pub(super) fn has_preparing_hook(&self, terraform: &Body) -> bool {
        terraform.blocks.iter().any(|hook| {
            let value = |name: &str| self.value_in(&hook.kind, &hook.body, name);
            let may_run_at = |command| {
                value("commands").is_some_and(|commands| lists(&commands, command) != Some(false))
            };
            let early = ["terragrunt-read-config", "init-from-module", "init"];
            let is_before_plan = match &*hook.kind {
                "before_hook" => early.into_iter().chain(["plan", "apply"]).any(may_run_at),
                "after_hook" => early.into_iter().any(may_run_at),
                _ => false,
            };
            let is_harmless = || {
                let (_, program) = value("execute")?.entries()?.into_iter().next()?;
                Some(HARMLESS_PROGRAMS.contains(&file_name(program.as_str()?)))
            };
            is_before_plan && is_harmless() != Some(true)
        })
    }
}

fn file(Word { start, value, at }: Word, is_optional: bool) -> Extra {
    if plain_text(&value).is_none() {
        return Extra::Unsure;
    }
    Extra::File {
        path: start,
        is_optional,
        at,
    }
}

/// From `NAME=TEXT`.
fn variable(Word { start, value, at }: Word) -> Extra {
    let Some((name, text)) = start.split_once('=') else {
        return Extra::Unsure;
    };
    let text = if value.is_unsure() {
        Val::unsure_of(Ty::String)
    } else {
        Val::string(text)
    };
    Extra::Variable {
        name: name.to_owned(),
        text: text.marked(value.marks),
        at,
    }
}
