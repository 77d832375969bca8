//! A module call whose two sides can both be read.

use std::sync::Arc;

use crate::environments::is_example_path;
use crate::finding::Severity;
use crate::rules::near_name::{self, Guess};
use crate::rules::{FileDraft, FileMark, Lack, Surroundings, undeclared};
use crate::terraform::module::{Declaration, Module};
use crate::terraform::program::{Node, Program};
use crate::terraform::syntax::Span;

/// Comparing two names costs about as much as this many steps.
const STEPS_TO_COMPARE: usize = 20;

pub struct Call<'a> {
    pub program: &'a Program,
    pub caller: &'a Module,
    pub declaration: &'a Declaration,
    pub called: &'a Module,
    is_local: bool,
    around: &'a Surroundings<'a>,
}

impl<'a> Call<'a> {
    pub fn of(program: &'a Program, node: Node, around: &'a Surroundings) -> Option<Self> {
        let instance = program.called_by(node)?;
        let (caller, is_local) = (program.module_of(node), program.is_local(instance));
        // A library's examples often name its published source, and its tests swap in the working
        // copy. What `init` installed before an upgrade says nothing of the new version.
        if program.is_installed(instance) || (!is_local && is_example_path(&caller.folder)) {
            return None;
        }
        Some(Self {
            program,
            caller,
            declaration: program.declaration(node),
            called: program.module(instance),
            is_local,
            around,
        })
    }

    /// Whether the called module may have an input or an output that its files do not show.
    pub fn may_declare_more(&self, address: &str) -> bool {
        if !self.is_local {
            return false;
        }
        self.pay_for_a_search();
        let undeclared = undeclared::undeclared_names(&undeclared::strays(self.called));
        // If the module reads the variable that it lacks, the fault is its own.
        if undeclared.contains(address) || self.around.may_get(&self.called.folder, address) {
            return true;
        }
        match self.called_before() {
            Some(before) => !undeclared::undeclared_names(&undeclared::strays(&before)).is_empty(),
            None => undeclared::looks_incomplete(self.called, &undeclared),
        }
    }

    /// Which of the called module's declarations is meant by an address such as `output.id`.
    pub fn meant_by(&self, address: &str) -> Option<Guess> {
        self.pay_for_a_search();
        near_name::meant_in(self.called, self.called_before().as_deref(), address)
    }

    /// Whether the called module has, or had, a sensitive variable of this name.
    pub fn is_sensitive(&self, name: &str) -> bool {
        let has_it = |module: &Module| {
            module
                .declaration(&format!("var.{name}"))
                .is_some_and(Declaration::is_marked_sensitive)
        };
        has_it(self.called) || self.called_before().is_some_and(|before| has_it(&before))
    }

    pub fn pay_for_a_search(&self) {
        let declarations = self.called.declarations.len();
        self.program.budget.spend(declarations * STEPS_TO_COMPARE);
    }

    fn called_before(&self) -> Option<Arc<Module>> {
        if !self.is_local {
            return None;
        }
        (self.around.before)(&self.called.folder)
    }

    /// The call's address, with its folder unless that is the top.
    pub fn name(&self) -> String {
        match &*self.caller.folder {
            "" => format!("`{}`", self.declaration.address),
            folder => format!("`{}` in `{folder}`", self.declaration.address),
        }
    }

    /// A remote module's source may hold a token, so it is not repeated.
    pub fn called_name(&self) -> String {
        match &*self.called.folder {
            _ if !self.is_local => "this version of the module".into(),
            "" => "the module at the top".into(),
            folder => format!("`{folder}`"),
        }
    }

    pub fn mark(&self, span: Span, label: &str) -> FileMark {
        FileMark::in_module(self.caller, span, label)
    }

    /// `None` in a remote module, which has no file in the repository.
    pub fn mark_inside(&self, span: Span, label: &str) -> Option<FileMark> {
        self.is_local
            .then(|| FileMark::in_module(self.called, span, label))
    }

    /// A draft about `address` in the called module. An upgrade can cause any such fault.
    pub fn draft(&self, address: &str, place: FileMark, message: String) -> FileDraft {
        let choosing = ["version", "source"].map(|name| self.declaration.body().argument(name));
        let choosing = choosing.into_iter().flatten();
        FileDraft {
            addresses: vec![self.declaration.address.to_string()],
            detail: address.to_owned(),
            causes: choosing
                .map(|argument| self.mark(argument.span, "the module is chosen here"))
                .collect(),
            ..FileDraft::new(Severity::Error, &self.caller.folder, place, message)
        }
    }

    /// Says that the called module lacks `address`, and points at what may have taken its place.
    pub fn lacks(&self, draft: &mut FileDraft, address: &str, guess: Option<&Guess>) {
        if self.is_local {
            draft.lacks = Some(Lack::new(&self.called.folder, address));
        }
        let (Some(guess), Some((kind, _))) = (guess, address.split_once('.')) else {
            return;
        };
        draft.advice = format!("If you mean `{}`, write that. {}", guess.name, draft.advice);
        if let Some(meant) = self.called.declaration(&format!("{kind}.{}", guess.name))
            && let Some(mark) = self.mark_inside(meant.block.header, "declared under this name")
        {
            draft.related.insert(0, mark.clone());
            draft.causes.push(mark);
        }
    }
}
