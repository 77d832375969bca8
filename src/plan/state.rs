//! The objects of the base, which stand in for the state.

use std::cell::RefCell;
use std::sync::Arc;

use super::reading::{self, Computed, Purpose};
use super::step::Object;
use crate::terraform::module::Declaration;
use crate::terraform::program::{Node, Program};
use crate::terraform::rehearsal::{Address, Answer, Entry, Ledger};
use crate::terraform::values::{Digest, Val};

pub struct State<'a> {
    pub program: &'a Program,
    pub source_of_input: &'a dyn Fn(&Declaration) -> Digest,
    pub objects: RefCell<Vec<Arc<Object>>>,
}

pub fn source_of_circles() -> Digest {
    Digest::of("circle")
}

impl Ledger for State<'_> {
    fn enter(&self, entry: Entry) -> Val {
        let declaration = self.program.declaration(entry.node);
        if !declaration.is_managed() && !declaration.is_module_call() {
            return reading::of_data_source(declaration, &entry, Purpose::Comparison);
        }
        let mut object = Object::of(self.program, &entry);
        object.read = reading::of_object(
            &object,
            &object.arguments,
            Computed::Existing,
            Purpose::Comparison,
        );
        let read = object.read.clone();
        self.objects.borrow_mut().push(Arc::new(object));
        read
    }

    /// The base is taken to be applied.
    fn changes(&self, _: Node, _: &Address) -> Answer {
        Answer::No
    }

    fn source_of_circles(&self) -> Digest {
        source_of_circles()
    }

    fn source_of_input(&self, variable: &Declaration) -> Digest {
        (self.source_of_input)(variable)
    }
}
