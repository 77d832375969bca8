//! The names that an expression in one of Terragrunt's files can use.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::Reading;
use super::unit::{Fault, FileSpan};
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::{Files, Scope, TreeFiles, evaluate};
use crate::terraform::syntax::{Argument, Block, Body, Expr, SourceFile, Span, Step, StepKind};
use crate::terraform::tree::folder_of;
use crate::terraform::values::{Failure, FailureKind, Open, Outcome, Val};

const UNSUPPORTED: &str = "Unsupported attribute";
/// How many locals are named as the possible causes of one fault.
const MAX_LOCALS_BEHIND: usize = 32;

pub struct FileScope<'r> {
    pub reading: &'r Reading<'r>,
    pub file: Arc<SourceFile>,
    /// Where Terragrunt's own paths start. In an included file it is the including file's folder.
    pub folder: String,
    /// Terraform's functions, such as `file`, start from the folder of the file that calls them.
    pub files: TreeFiles<'r>,
    /// The label and the path of each include. An included file has the one that names it.
    pub includes: RefCell<Vec<(String, Option<String>)>>,
    /// The value of `include`.
    pub exposed: RefCell<Val>,
    /// The value of `dependency`.
    pub dependencies: RefCell<Val>,
    local_blocks: FxHashMap<Box<str>, Arc<Block>>,
    /// `None` while a local is being evaluated.
    locals: RefCell<FxHashMap<Box<str>, Option<Val>>>,
    pub faults: RefCell<Vec<Fault>>,
    failed: RefCell<FxHashSet<Span>>,
}

impl<'r> FileScope<'r> {
    pub fn new(reading: &'r Reading<'r>, file: Arc<SourceFile>, folder: &str) -> Self {
        let locals = file.blocks.iter().filter(|block| &*block.kind == "local");
        let local_blocks = locals
            .filter_map(|block| Some((block.labels.first()?.clone(), block.clone())))
            .collect();
        Self {
            reading,
            files: TreeFiles::new(reading.loader.tree, folder_of(&file.path)),
            file,
            folder: folder.to_owned(),
            includes: RefCell::default(),
            exposed: RefCell::new(Val::unsure()),
            dependencies: RefCell::new(Val::unsure()),
            local_blocks,
            locals: RefCell::default(),
            faults: RefCell::default(),
            failed: RefCell::default(),
        }
    }

    pub fn blocks_of<'s>(&'s self, kind: &'s str) -> impl Iterator<Item = &'s Block> {
        let blocks = self.file.blocks.iter().map(Arc::as_ref);
        blocks.filter(move |block| &*block.kind == kind)
    }

    pub fn argument(&self, name: &str) -> Option<&Argument> {
        let mut arguments = self.file.arguments.iter();
        arguments.rfind(|argument| &*argument.name == name)
    }

    pub fn place(&self, span: Span) -> FileSpan {
        (self.file.clone(), span)
    }

    /// An expression that fails is recorded and is unsure, so that one fault makes no others.
    pub fn value(&self, holder: &str, expr: &Expr) -> Val {
        evaluate(expr, self).unwrap_or_else(|failure| {
            self.fail(holder, failure.span.unwrap_or(expr.span), failure);
            Val::unsure()
        })
    }

    pub fn value_in(&self, holder: &str, body: &Body, name: &str) -> Option<Val> {
        let value = self.value(holder, body.value(name)?);
        Some(value).filter(|value| !value.is_null())
    }

    pub fn fail(&self, holder: &str, span: Span, mut failure: Box<Failure>) {
        if self.failed.borrow_mut().insert(span) {
            // A failure in a file that this one reads is mended there.
            let inner = failure.in_template.take();
            self.faults.borrow_mut().push(Fault {
                at: inner.unwrap_or_else(|| self.place(span)),
                holder: holder.to_owned(),
                failure,
                uses: self.locals_behind(span),
            });
        }
    }

    /// The locals that some code names, and those that they name in turn.
    fn locals_behind(&self, span: Span) -> Vec<FileSpan> {
        let mut spans = vec![span];
        for position in 0..MAX_LOCALS_BEHIND {
            let Some(code) = spans.get(position).map(|span| self.file.slice(*span)) else {
                break;
            };
            self.reading.budget.spend(code.len());
            for rest in code.split("local.").skip(1) {
                let mut words = rest.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
                let local = words.next().and_then(|name| self.local_argument(name));
                let span = local.map(|local| local.span);
                if spans.len() < MAX_LOCALS_BEHIND {
                    spans.extend(span.filter(|span| !spans.contains(span)));
                }
            }
        }
        spans[1..].iter().map(|span| self.place(*span)).collect()
    }

    /// Terragrunt evaluates every local, whether it is used or not.
    pub fn all_locals(&self) -> Val {
        let names = self.blocks_of("local").flat_map(|block| &block.labels);
        Val::object(names.map(|name| {
            let value = self.local(name).unwrap_or_else(|_| Val::unsure());
            (&**name, value)
        }))
    }

    fn local(&self, name: &str) -> Outcome {
        let Some(argument) = self.local_argument(name) else {
            let detail = format!("this file has no local `{name}`");
            let names = self.local_blocks.keys();
            let mut failure = Failure::new(FailureKind::NoSuchAttribute, UNSUPPORTED, detail);
            failure.subject = Some(Val::object(names.map(|name| (&**name, Val::unsure()))));
            failure.key = Some(Val::string(name));
            return Err(failure);
        };
        match self.locals.borrow().get(name) {
            Some(Some(value)) => return Ok(value.clone()),
            Some(None) => {
                let detail = format!("`local.{name}` needs its own value");
                let title = "Can't evaluate expression";
                return Err(Failure::new(FailureKind::BadArgument, title, detail));
            }
            None => {}
        }
        self.locals.borrow_mut().insert(name.into(), None);
        let value = self.value(&format!("local.{name}"), &argument.value);
        self.reading
            .note_written(name, &value, self.place(argument.span));
        self.locals
            .borrow_mut()
            .insert(name.into(), Some(value.clone()));
        Ok(value)
    }

    pub fn local_argument(&self, name: &str) -> Option<&Argument> {
        self.local_blocks.get(name)?.body.arguments.first()
    }
}

impl Scope for FileScope<'_> {
    fn lookup<'s>(&self, name: &str, steps: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>> {
        let value = match (name, steps.first().and_then(key_of)) {
            ("local", Some(local)) => return Ok((self.local(local)?, &steps[1..])),
            ("local", None) => self.all_locals(),
            ("include", _) => self.exposed.borrow().clone(),
            ("dependency", _) => self.dependencies.borrow().clone(),
            ("values", _) => {
                self.reading.reads_stack_values.set(true);
                Val::unsure()
            }
            // These are Terraform's, and a slip where a generated file was meant to hold them.
            ("var" | "module" | "data" | "locals" | "dependencies" | "inputs", _) => {
                let detail = format!("Terragrunt has nothing named `{name}`");
                let kind = FailureKind::NoSuchAttribute;
                return Err(Failure::new(kind, "Unknown variable", detail));
            }
            _ => Val::unsure(),
        };
        Ok((value, steps))
    }

    fn call(&self, name: &str, arguments: &[Val]) -> Option<Outcome> {
        self.call_own(name, arguments)
    }

    /// A plan compares a unit's inputs with those of the base.
    fn gives_symbols(&self) -> bool {
        true
    }

    fn files(&self) -> &dyn Files {
        &self.files
    }

    fn budget(&self) -> &Budget {
        &self.reading.budget
    }
}

impl Drop for FileScope<'_> {
    fn drop(&mut self) {
        self.reading.read.borrow_mut().extend(self.files.asked());
    }
}

/// The name that `.name` or `["name"]` picks.
pub fn key_of(step: &Step) -> Option<&str> {
    match &step.kind {
        StepKind::Index(key) => key.as_str(),
        _ => step.attribute(),
    }
}

/// An object that may have other attributes, of which we are unsure.
pub fn open_object<'k>(told: impl IntoIterator<Item = (&'k str, Val)>) -> Val {
    Val::open(Open {
        told: told.into_iter().collect(),
        read_back: None,
        rest: Box::new(|_| Val::unsure()),
    })
}

/// A string that may be used as a name or a path, and so be shown.
pub fn plain_text(value: &Val) -> Option<&str> {
    value.as_str().filter(|_| !value.is_secret())
}
