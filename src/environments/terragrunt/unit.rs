//! What is known of a unit once its files are read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::terraform::loader::Unreadable;
use crate::terraform::syntax::{SourceFile, Span};
use crate::terraform::tree::{UNIT_FILE, join};
use crate::terraform::values::{Failure, Val};

pub const STACK_FILE: &str = "terragrunt.stack.hcl";

/// A span in one of Terragrunt's files.
pub type FileSpan = (Arc<SourceFile>, Span);

/// A folder in which Terragrunt runs Terraform.
#[derive(Default)]
pub struct Unit {
    pub folder: String,
    pub source: Source,
    /// The `source` argument, if there is one.
    pub source_at: Option<FileSpan>,
    /// The word `inputs` in its own file, if it is there.
    pub inputs_at: Option<FileSpan>,
    /// The backend's name and settings, from `remote_state` or from a generated file.
    pub state: Option<(String, Val)>,
    /// The Terraform files that `generate` writes, or that the unit's folder adds to its source.
    pub generated: Vec<Arc<SourceFile>>,
    /// The names of the generated files that yield to a file of the module's own.
    pub yielding: BTreeSet<String>,
    /// The names of all the files that `generate` writes, of any kind.
    pub written: BTreeSet<String>,
    /// The module may get declarations that we cannot see.
    pub generates_unsure: bool,
    /// Those may include outputs.
    pub may_add_outputs: bool,
    /// A hook or `run_cmd` may write files before Terraform runs.
    pub runs_commands: bool,
    /// The files that `extra_arguments` passes with `-var-file`.
    pub var_files: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// The files that it includes, whether we can read them or not.
    pub includes: Vec<String>,
    /// `exclude` or `skip` surely keeps it from being deployed.
    pub is_skipped: bool,
    /// It is made to be copied elsewhere, as by a stack, so its paths need not hold here.
    pub is_template: bool,
    /// The expressions that surely fail.
    pub faults: Vec<Fault>,
    /// The files and folders that it asked for, also in vain.
    pub read: BTreeSet<String>,
    /// The files that we could not read, or the limit that the unit is past.
    pub unreadable: Vec<Unreadable>,
    pub(super) inputs: Entries,
    pub(super) extras: Vec<Extra>,
    /// The tfvars files that `generate` writes, by name. `None` if we cannot see all of one.
    pub(super) generated_values: BTreeMap<String, Option<Arc<SourceFile>>>,
}

impl Unit {
    pub fn known_inputs(&self) -> impl Iterator<Item = (&str, &Val)> {
        let known = self.inputs.known.iter();
        known.map(|(name, (value, _))| (&**name, value))
    }

    /// A unit of which nothing is known.
    pub(super) fn unreadable(folder: &str, file: Unreadable) -> Self {
        Self {
            folder: folder.to_owned(),
            generates_unsure: true,
            may_add_outputs: true,
            read: [file.path.clone()].into(),
            unreadable: vec![file],
            inputs: Entries::unsure(),
            ..Self::default()
        }
    }

    /// The path of its `terragrunt.hcl`.
    pub fn file(&self) -> String {
        join(&self.folder, UNIT_FILE)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// A folder of the tree, which need not exist. With no `source`, it is the unit's own.
    Local(String),
    /// As a module call would spell it. It may hold a token, so it is not fit to show.
    Remote {
        source: String,
        version: Option<String>,
    },
    #[default]
    Unsure,
}

impl Source {
    /// Whether it is local, or names a version or a commit rather than a branch.
    pub fn is_fixed(&self) -> bool {
        let Self::Remote { source, version } = self else {
            return true;
        };
        let query = source.split_once('?').map_or("", |(_, query)| query);
        let revision = query.split('&').find_map(|pair| pair.strip_prefix("ref="));
        version.is_some() || revision.is_some_and(|name| name.contains(char::is_numeric))
    }

    /// Whether both name one module, in any version.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(one), Self::Local(other)) => one == other,
            (Self::Remote { source: one, .. }, Self::Remote { source: other, .. }) => {
                one.split('?').next() == other.split('?').next()
            }
            _ => false,
        }
    }
}

/// A `dependency` block, or one path of `dependencies`.
#[derive(Clone)]
pub struct Dependency {
    /// The block's label. A path of `dependencies` has none.
    pub name: Option<String>,
    /// `None` if we are unsure. The folder need not exist.
    pub folder: Option<String>,
    /// Where the path is written.
    pub at: FileSpan,
    /// `None` if we are unsure. So too for `skips_outputs`.
    pub is_enabled: Option<bool>,
    pub skips_outputs: Option<bool>,
    pub mocks: Option<Mocks>,
    pub reads: Vec<OutputRead>,
}

/// What stands in for the outputs of a dependency that has not been applied.
#[derive(Clone)]
pub struct Mocks {
    pub outputs: Val,
    pub at: FileSpan,
    /// Whether `plan` may use them; `None` if we are unsure. So too for `serve_apply`.
    pub serve_plan: Option<bool>,
    pub serve_apply: Option<bool>,
    /// They also fill in the outputs that an applied dependency lacks.
    pub fill_gaps: bool,
}

/// `dependency.NAME.outputs.OUTPUT`, where nothing allows for the output's absence.
#[derive(Clone)]
pub struct OutputRead {
    pub output: String,
    pub at: FileSpan,
    /// No test or loop that we are unsure of stands around it.
    pub is_surely_reached: bool,
}

#[derive(Clone)]
pub struct Fault {
    pub at: FileSpan,
    /// What holds the expression, such as `local.region` or `inputs.name`.
    pub holder: String,
    pub failure: Box<Failure>,
    /// The locals that it is made of, the nearest first.
    pub uses: Vec<FileSpan>,
}

/// The entries of `inputs`.
#[derive(Clone, Default)]
pub struct Entries {
    pub known: BTreeMap<String, (Val, FileSpan)>,
    /// There may be entries of other names too.
    pub is_open: bool,
}

/// One source of variables that `extra_arguments` adds.
#[derive(Clone)]
pub enum Extra {
    /// A `TF_VAR_` in `env_vars`.
    Environment {
        name: String,
        text: Val,
        at: FileSpan,
    },
    /// `-var`
    Variable {
        name: String,
        text: Val,
        at: FileSpan,
    },
    /// `-var-file`, with its path as it is spelled or, in a unit, as it is in the tree.
    File {
        path: String,
        is_optional: bool,
        at: FileSpan,
    },
    /// `-var-file`, with the name of a generated file.
    Generated(String),
    /// It may set any variable.
    Unsure,
}
