//! Every instance of one environment, as it is once applied.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Tool;
use super::ignoring::ignores;
use super::moves::{Statements, Verb};
use super::reading::{self, Computed};
use super::state::State;
use super::step::Object;
use crate::catalog::traits::{self, Trait};
use crate::terraform::module::Declaration;
use crate::terraform::program::{Node, Program, providers};
use crate::terraform::rehearsal::{Address, Answer, Entry, Ledger, Premises, Rehearsed, rehearse};
use crate::terraform::values::{Digest, Ty, Val};

pub struct Instances {
    /// Those of managed resources, and of calls whose module cannot be read.
    pub objects: Vec<Arc<Object>>,
    pub data_sources: Vec<Arc<Object>>,
    /// The identities of the objects that an `import` block may bring in.
    pub imported: FxHashSet<Digest>,
    pub rehearsed: Rehearsed,
}

/// An input that nobody knows equals only itself, and not its namesake in another environment.
pub fn inventory(program: &Program, premises: &Premises) -> Instances {
    let environment = Digest::unique();
    let stocktaking = Stocktaking {
        state: State {
            program,
            source_of_input: &|variable| Digest::of((environment, variable.name())),
            objects: RefCell::default(),
        },
        data_sources: RefCell::default(),
    };
    let premises = Premises {
        ledger: Some(&stocktaking),
        ..*premises
    };
    let rehearsed = rehearse(program, &premises);
    let objects = stocktaking.state.objects.take();
    Instances {
        rehearsed,
        imported: imported(program, &objects),
        objects,
        data_sources: stocktaking.data_sources.take(),
    }
}

fn imported(program: &Program, objects: &[Arc<Object>]) -> FxHashSet<Digest> {
    let statements = Statements::of(program, Tool::Terraform);
    if statements.all.iter().all(|it| it.verb != Verb::Import) {
        return FxHashSet::default();
    }
    let is_imported = |it: &&Arc<Object>| statements.find(&Verb::Import, it.address()).is_some();
    let imported = objects.iter().filter(is_imported);
    imported.map(|object| object.identity).collect()
}

/// A text that `ignore_changes` lists is often a placeholder, which somebody replaces by hand.
fn as_stored(resource: &Declaration, arguments: &Val) -> Val {
    let all = arguments.as_attributes().into_iter().flatten();
    Val::object(all.map(|(name, value)| {
        if value.as_str().is_some() && ignores(resource, name) {
            let stored = Val::unsure_of(Ty::String).named(Digest::unique());
            return (name.clone(), stored.marked(value.marks));
        }
        (name.clone(), value.clone())
    }))
}

/// A state that keeps the data sources too.
struct Stocktaking<'a> {
    state: State<'a>,
    data_sources: RefCell<Vec<Arc<Object>>>,
}

impl Ledger for Stocktaking<'_> {
    fn enter(&self, mut entry: Entry) -> Val {
        let program = self.state.program;
        let declaration = program.declaration(entry.node);
        if declaration.is_managed() && declaration.lifecycle("ignore_changes").is_some() {
            let mut object = Object::of(program, &entry);
            let stored = as_stored(declaration, &object.arguments);
            object.read = reading::of_object(&object, &stored, Computed::Existing);
            let read = object.read.clone();
            self.state.objects.borrow_mut().push(Arc::new(object));
            return read;
        }
        if !declaration.is_data_source() {
            return self.state.enter(entry);
        }
        // Two configurations whose settings we do not see may answer for different accounts.
        let configuration = providers::configuration_of(program, entry.node);
        if let Some(alias) = configuration.alias() {
            entry
                .files
                .push(Digest::of((configuration.instance, alias)));
        }
        if traits::has(declaration, Trait::RunsAProgram) {
            entry.files.push(Digest::of(entry.node));
        }
        let mut data_source = Object::of(program, &entry);
        let read = self.state.enter(entry);
        data_source.read = read.clone();
        self.data_sources.borrow_mut().push(Arc::new(data_source));
        read
    }

    fn changes(&self, block: Node, within: &Address) -> Answer {
        self.state.changes(block, within)
    }

    fn source_of_circles(&self) -> Digest {
        self.state.source_of_circles()
    }

    fn source_of_input(&self, variable: &Declaration) -> Digest {
        self.state.source_of_input(variable)
    }
}
