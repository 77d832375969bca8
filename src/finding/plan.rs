//! What a change does to each instance, as people are told. Like a finding it is self-contained,
//! and its texts are plain, with code between backticks.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Those that the change can affect, sorted by name. In some, nothing may change.
    pub environments: Vec<EnvironmentPlan>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EnvironmentPlan {
    pub name: String,
    /// The root's folder. The repository's top is `.`.
    pub root: String,
    /// The files of values that Terraform does not load by itself.
    pub var_files: Vec<String>,
    /// Nothing here deploys the root. The plan is that of a user who keeps the defaults, and whose
    /// other inputs stay as they are.
    pub is_library: bool,
    /// Sorted by action and address.
    pub changes: Vec<Change>,
    /// Of a library: what happens to the blocks that only other inputs than the defaults turn on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub with_other_inputs: Vec<Change>,
    /// Why there is no plan, or why Terraform would refuse it, as a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl EnvironmentPlan {
    /// Takes a library's changes for any inputs, and keeps those of the blocks that its defaults
    /// leave alone.
    pub(crate) fn add_for_other_inputs(&mut self, mut changes: Vec<Change>) {
        let known = HashSet::<String>::from_iter(self.changes.iter().map(Change::block));
        changes.retain(|change| !known.contains(&change.block()));
        self.with_other_inputs = changes;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Such as `module.db.aws_db_instance.this["a"]`. Where the action is unsure, a step with no
    /// key stands for all its instances, and a module for all that is in it.
    pub address: String,
    pub action: Action,
    pub previous_address: Option<String>,
    /// Objects of its type hold data, which a destroy or a replacement loses.
    pub holds_data: bool,
    /// Such as "`storage_encrypted` changes". It shows no value.
    pub cause: String,
    /// The changed line through which it happens, in the head.
    pub line: Option<Line>,
}

impl Change {
    /// Its address without the keys.
    fn block(&self) -> String {
        static KEY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\[(\d+|"(\\.|[^"\\])*")\]"#).expect("the pattern is valid")
        });
        KEY.replace_all(&self.address, "").into_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub number: u32,
}

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Destroy,
    Replace,
    /// The object leaves the state, and stays in the cloud.
    Forget,
    /// The files do not tell.
    Unsure,
    Create,
    Update,
    /// It gets another address, and nothing else changes.
    Move,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Destroy => "destroy",
            Self::Replace => "replace",
            Self::Forget => "forget",
            Self::Unsure => "unsure",
            Self::Create => "create",
            Self::Update => "update",
            Self::Move => "move",
        }
    }
}
