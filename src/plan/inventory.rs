//! Every instance of one environment, as it is once applied.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Tool;
use super::ignoring::ignores;
use super::moves::{Statements, Verb};
use super::reading::{self, Computed, Purpose};
use super::state::source_of_circles;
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
    let stocktaking = Stocktaking {
        program,
        environment: Digest::unique(),
        objects: RefCell::default(),
        data_sources: RefCell::default(),
    };
    let premises = Premises {
        ledger: Some(&stocktaking),
        ..*premises
    };
    let rehearsed = rehearse(program, &premises);
    let objects = stocktaking.objects.take();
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
    if resource.lifecycle("ignore_changes").is_none() {
        return arguments.clone();
    }
    let all = arguments.as_attributes().into_iter().flatten();
    Val::object(all.map(|(name, value)| {
        if value.as_str().is_some() && ignores(resource, name) {
            let stored = Val::unsure_of(Ty::String).named(Digest::unique());
            return (name.clone(), stored.marked(value.marks));
        }
        (name.clone(), value.clone())
    }))
}

/// Keeps every instance, data sources too, and compares none.
struct Stocktaking<'a> {
    program: &'a Program,
    environment: Digest,
    objects: RefCell<Vec<Arc<Object>>>,
    data_sources: RefCell<Vec<Arc<Object>>>,
}

impl Ledger for Stocktaking<'_> {
    fn enter(&self, mut entry: Entry) -> Val {
        let declaration = self.program.declaration(entry.node);
        let mut object = Object::of(self.program, &entry);
        let is_object = declaration.is_managed() || declaration.is_module_call();
        object.read = if is_object {
            let stored = as_stored(declaration, &object.arguments);
            reading::of_object(&object, &stored, Computed::Existing, Purpose::Inventory)
        } else {
            // Two configurations whose settings we do not see may answer for different accounts.
            let configuration = providers::configuration_of(self.program, entry.node);
            let alias = configuration.alias();
            (entry.files).extend(alias.map(|alias| Digest::of((configuration.instance, alias))));
            if traits::has(declaration, Trait::RunsAProgram) {
                entry.files.push(Digest::of(entry.node));
            }
            reading::of_data_source(declaration, &entry, Purpose::Inventory)
        };
        let read = object.read.clone();
        if is_object {
            self.objects.borrow_mut().push(Arc::new(object));
        } else if declaration.is_data_source() {
            self.data_sources.borrow_mut().push(Arc::new(object));
        }
        read
    }

    fn changes(&self, _: Node, _: &Address) -> Answer {
        Answer::No
    }

    fn source_of_circles(&self) -> Digest {
        source_of_circles()
    }

    fn source_of_input(&self, variable: &Declaration) -> Digest {
        Digest::of((self.environment, variable.name()))
    }

    fn compares_values(&self) -> bool {
        false
    }
}
