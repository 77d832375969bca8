//! Terragrunt's own functions. None of them runs anything or looks outside the repository.

use super::reading::as_json;
use super::scope::{FileScope, plain_text};
use super::unit::STACK_FILE;
use crate::terraform::builtins::unsure_text;
use crate::terraform::interpreter::constant;
use crate::terraform::tree::{Presence, UNIT_FILE, file_name, folder_of, join};
use crate::terraform::values::{CHECKOUT, Digest, Failure, FailureKind, Marks, Outcome, Ty, Val};

const NEED_VARS: [&str; 7] = [
    "apply", "console", "destroy", "import", "plan", "push", "refresh",
];
const NEED_LOCKING: [&str; 7] = [
    "apply", "destroy", "import", "plan", "refresh", "taint", "untaint",
];
const NEED_INPUT: [&str; 5] = ["apply", "import", "init", "plan", "refresh"];
const NEED_PARALLELISM: [&str; 3] = ["apply", "plan", "destroy"];

fn text_or_unsure(text: Option<String>) -> Val {
    text.map_or_else(unsure_text, |text| Val::string(&text))
}

fn list_of(words: &[&str]) -> Val {
    Val::list(Ty::String, words.iter().map(|word| Val::string(word)))
}

impl FileScope<'_> {
    /// `None` for a function that is Terraform's, or that we do not know.
    pub(super) fn call_own(&self, name: &str, arguments: &[Val]) -> Option<Outcome> {
        let reading = self.reading;
        let here = || reading.absolute(&self.folder);
        let included = || reading.absolute(&self.included_folder(arguments.first())?);
        let top = || Some(CHECKOUT.to_owned());
        let between = |from: Option<String>, to: Option<String>| {
            text_or_unsure(from.zip(to).map(|(from, to)| relative(&from, &to)))
        };
        Some(Ok(match name {
            "find_in_parent_folders" => return Some(self.find_in_parent_folders(arguments)),
            "read_terragrunt_config" => return Some(self.read_terragrunt_config(arguments)),
            "read_tfvars_file" => return Some(self.read_tfvars_file(arguments)),
            "get_terragrunt_dir" => text_or_unsure(here()),
            "get_original_terragrunt_dir" => text_or_unsure(reading.absolute(reading.folder)),
            "get_parent_terragrunt_dir" => text_or_unsure(included()),
            "path_relative_to_include" => between(included(), here()),
            "path_relative_from_include" => between(here(), included()),
            "get_repo_root" => text_or_unsure(top()),
            "get_path_from_repo_root" => between(top(), here()),
            "get_path_to_repo_root" => between(here(), top()),
            "get_terraform_commands_that_need_vars" => list_of(&NEED_VARS),
            "get_terraform_commands_that_need_locking" => list_of(&NEED_LOCKING),
            "get_terraform_commands_that_need_input" => list_of(&NEED_INPUT),
            "get_terraform_commands_that_need_parallelism" => list_of(&NEED_PARALLELISM),
            "mark_as_read" => arguments.first()?.clone(),
            "sops_decrypt_file" => {
                let path = self.path_in(arguments.first());
                let content = path.map(|path| Digest::of(reading.loader.tree.read(&path).ok()));
                let text = unsure_text().marked(Marks::SECRET);
                content.into_iter().fold(text, Val::named)
            }
            "run_cmd" => {
                reading.runs_commands.set(true);
                unsure_text()
            }
            "get_env"
            | "get_platform"
            | "get_working_dir"
            | "get_terraform_command"
            | "get_terragrunt_source_cli_flag"
            | "get_aws_account_alias"
            | "get_aws_account_id"
            | "get_aws_caller_identity_arn"
            | "get_aws_caller_identity_user_id" => unsure_text(),
            // It starts from wherever Terragrunt was started.
            "abspath" if !arguments.first()?.as_str()?.starts_with('/') => unsure_text(),
            _ => return None,
        }))
    }

    /// The label counts only where there are several includes. With none, it is our own folder.
    fn included_folder(&self, label: Option<&Val>) -> Option<String> {
        let includes = self.includes.borrow();
        let (_, path) = match includes.as_slice() {
            [] => return Some(self.folder.clone()),
            [only] => only,
            several => {
                let label = label?.as_str()?;
                several.iter().find(|(name, _)| name == label)?
            }
        };
        Some(folder_of(path.as_ref()?).to_owned())
    }

    fn find_in_parent_folders(&self, arguments: &[Val]) -> Outcome {
        let name = match arguments.first().map(plain_text) {
            None | Some(Some("")) => UNIT_FILE,
            Some(Some(name)) => name,
            Some(None) => return Ok(unsure_text()),
        };
        let Some(start) = self.reading.absolute(&self.folder) else {
            return Ok(unsure_text());
        };
        let mut folder = start.as_str();
        while folder.len() > CHECKOUT.len() {
            folder = folder_of(folder);
            let candidate = join(folder, name);
            let path = self.reading.locate(&self.folder, &candidate);
            match path.map_or(Presence::Unsure, |path| self.reading.presence(&path)) {
                Presence::File | Presence::Folder => return Ok(Val::string(&candidate)),
                Presence::Unsure => return Ok(unsure_text()),
                Presence::Absent => {}
            }
        }
        let detail = format!(
            "no folder above the unit has `{}`",
            Val::string(name).shown()
        );
        let fallback = arguments.get(1).cloned();
        fallback.ok_or_else(|| missing_file(name, detail))
    }

    fn read_terragrunt_config(&self, arguments: &[Val]) -> Outcome {
        let Some(mut path) = self.path_in(arguments.first()) else {
            return Ok(Val::unsure());
        };
        if self.reading.loader.tree.presence(&path) == Presence::Folder {
            path = join(&path, UNIT_FILE);
        }
        match self.reading.presence(&path) {
            Presence::File if !is_of_another_kind(&path) => self.reading.config_as_value(&path),
            Presence::Absent => arguments.get(1).cloned().ok_or_else(|| absent(&path)),
            _ => Ok(Val::unsure()),
        }
    }

    /// The variables of a file, as JSON.
    fn read_tfvars_file(&self, arguments: &[Val]) -> Outcome {
        let Some(path) = self.path_in(arguments.first()) else {
            return Ok(unsure_text());
        };
        let file = match self.reading.presence(&path) {
            Presence::File => self.reading.parse(&path),
            Presence::Absent => return Err(absent(&path)),
            _ => None,
        };
        let Some(file) = file else {
            return Ok(unsure_text());
        };
        let variables = Val::object(file.arguments.iter().map(|argument| {
            let value = constant(&argument.value, &self.reading.budget);
            let value = value.unwrap_or_else(|_| Val::unsure());
            let at = (file.clone(), argument.span);
            self.reading.note_written(&argument.name, &value, at);
            (&*argument.name, value)
        }));
        Ok(as_json(&variables, &self.reading.budget))
    }

    /// The path in the tree that a value names, if we are sure of it.
    pub(super) fn path_in(&self, value: Option<&Val>) -> Option<String> {
        self.reading.locate(&self.folder, plain_text(value?)?)
    }
}

/// Terragrunt reads these by other rules than a unit's file.
pub fn is_of_another_kind(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with(".json") || matches!(name, STACK_FILE | "terragrunt.values.hcl")
}

pub fn absent(path: &str) -> Box<Failure> {
    let shown = Val::string(path).shown();
    missing_file(path, format!("there is no file `{shown}`"))
}

fn missing_file(path: &str, detail: String) -> Box<Failure> {
    let kind = FailureKind::MissingFile {
        path: path.to_owned(),
    };
    Failure::new(kind, "Error in function call", detail)
}

/// The way from one absolute folder to another.
fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let mut parts = vec![".."; from.len() - shared];
    parts.extend(&to[shared..]);
    if parts.is_empty() {
        return ".".to_owned();
    }
    parts.join("/")
}
