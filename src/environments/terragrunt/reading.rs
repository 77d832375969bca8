//! What the files of one unit share while they are read: limits, paths, and a record of it all.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::unit::FileSpan;
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::{Files, NoFiles, Scope, TreeFiles, evaluate};
use crate::terraform::loader::{Loader, Unreadable};
use crate::terraform::syntax::{ParseError, SourceFile, Step, parse_expression};
use crate::terraform::tree::Presence;
use crate::terraform::values::{Failure, Outcome, Ty, Val};

/// The outputs of the unit in a folder, as an object.
pub type Outputs<'o> = &'o dyn Fn(&str) -> Option<Val>;

type Written = (Val, FileSpan);

pub struct Reading<'r> {
    pub loader: &'r Loader<'r>,
    pub budget: Budget,
    /// The unit's folder.
    pub folder: &'r str,
    pub outputs: Outputs<'r>,
    pub read: RefCell<BTreeSet<String>>,
    pub unreadable: RefCell<Vec<Unreadable>>,
    /// What `read_terragrunt_config` gave for each file.
    pub configs: RefCell<FxHashMap<String, Outcome>>,
    /// The files that are being read, the unit's own first.
    pub open_files: RefCell<Vec<String>>,
    /// The locals and inputs by name, to find where a value that was passed along is written.
    written_values: RefCell<FxHashMap<Box<str>, Vec<Written>>>,
    pub runs_commands: Cell<bool>,
    pub reads_stack_values: Cell<bool>,
}

impl<'r> Reading<'r> {
    pub fn new(loader: &'r Loader<'r>, folder: &'r str, outputs: Outputs<'r>) -> Self {
        Self {
            loader,
            budget: Budget::until(loader.deadline),
            folder,
            outputs,
            read: RefCell::default(),
            unreadable: RefCell::default(),
            configs: RefCell::default(),
            open_files: RefCell::default(),
            written_values: RefCell::default(),
            runs_commands: Cell::default(),
            reads_stack_values: Cell::default(),
        }
    }

    /// The path in the tree of what a file in `folder` names. `None` if it is outside.
    pub fn locate(&self, folder: &str, spelled: &str) -> Option<String> {
        TreeFiles::new(self.loader.tree, folder).locate(spelled)
    }

    /// A path of the tree as Terragrunt's functions spell it.
    pub fn absolute(&self, path: &str) -> Option<String> {
        TreeFiles::new(self.loader.tree, path).absolute(".")
    }

    pub fn presence(&self, path: &str) -> Presence {
        self.budget.spend_on_bytes(path.len());
        self.read.borrow_mut().insert(path.to_owned());
        self.loader.tree.presence(path)
    }

    /// A file that is present. One that cannot be parsed is recorded as such.
    pub fn parse(&self, path: &str) -> Option<Arc<SourceFile>> {
        match self.loader.file_at(path) {
            Ok(file) => {
                self.budget.spend_on_bytes(file.text.len());
                Some(file)
            }
            Err(Unreadable { path, error }) => {
                self.give_up_on(&path, error.line, error.reason);
                None
            }
        }
    }

    pub fn give_up_on(&self, path: &str, line: Option<u32>, reason: String) {
        let mut unreadable = self.unreadable.borrow_mut();
        if unreadable.iter().all(|other| other.path != path) {
            unreadable.push(Unreadable {
                path: path.to_owned(),
                error: ParseError { line, reason },
            });
        }
    }

    pub fn note_written(&self, name: &str, value: &Val, at: FileSpan) {
        let mut written = self.written_values.borrow_mut();
        let places = written.entry(name.into()).or_default();
        places.push((value.clone(), at));
    }

    /// The first local or input that has this name and this value.
    pub fn where_written(&self, name: &str, value: &Val) -> Option<FileSpan> {
        let written = self.written_values.borrow();
        let (_, at) = written.get(name)?.iter().find(|(old, _)| old == value)?;
        Some(at.clone())
    }
}

/// What `jsonencode` gives.
pub fn as_json(value: &Val, budget: &Budget) -> Val {
    let call = parse_expression("jsonencode(value)").expect("it is a valid expression");
    let text = evaluate(&call, &OneValue(value, budget));
    text.unwrap_or_else(|_| Val::unsure_of(Ty::String).marked(value.deep_marks().hiding()))
}

struct OneValue<'a>(&'a Val, &'a Budget);

impl Scope for OneValue<'_> {
    fn lookup<'s>(&self, _: &str, steps: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>> {
        Ok((self.0.clone(), steps))
    }

    fn files(&self) -> &dyn Files {
        &NoFiles
    }

    fn budget(&self) -> &Budget {
        self.1
    }
}
