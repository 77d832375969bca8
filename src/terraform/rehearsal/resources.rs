//! Evaluates a resource's arguments, and says what others may read of it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::instances::generated;
use super::names::{Iterator, Spot};
use super::{Frame, Instance, Instances, Rehearsal};
use crate::terraform::module::{Declaration, MetaArgument};
use crate::terraform::program::Node;
use crate::terraform::syntax::{Block, Body, Expr};
use crate::terraform::tree::file_name;
use crate::terraform::values::{Data, Marks, Open, Ty, Val};

/// What a block's body says.
#[derive(Default)]
pub struct Configuration<'a> {
    pub arguments: BTreeMap<&'a str, Val>,
    /// How many nested blocks there are of each kind. `None` if that is unsure.
    blocks: BTreeMap<&'a str, Option<usize>>,
}

impl Rehearsal<'_> {
    pub(super) fn resource(&self, frame: &Rc<Frame>, node: Node) -> Val {
        let declaration = self.program.declaration(node);
        // One that stands in a `check` block only warns when it fails.
        let mut checks = self.program.module_of(node).blocks_of("check");
        if declaration.is_data_source()
            && checks.any(|check| check.span.contains(declaration.block.span))
        {
            return Val::unsure();
        }
        let instances = Instances::of(self.place(frame, node, &Instance::ONLY));
        let of_instance = |instance| {
            let place = self.place(frame, node, instance);
            let mut lifecycles = declaration.body().blocks_of("lifecycle");
            if !lifecycles.all(|lifecycle| place.may_meet_preconditions(&lifecycle.body)) {
                return Val::unsure();
            }
            let configuration = configure(place, declaration.body());
            self.note_written_file(declaration, &configuration);
            self.as_read(declaration, &configuration)
        };
        instances.gather(instances.all.iter().map(of_instance).collect())
    }

    fn note_written_file(&self, resource: &Declaration, configuration: &Configuration) {
        let argument = self.premises.providers.written_file(resource.type_name());
        if let Some(path) = argument.and_then(|argument| configuration.arguments.get(argument)) {
            let name = path.as_str().map(|path| file_name(path).to_owned());
            self.written.borrow_mut().push(name);
        }
    }

    /// A provider may fill in, reorder or retype much, so only what it must leave alone is told.
    fn as_read(&self, resource: &Declaration, configuration: &Configuration) -> Val {
        let (providers, type_name) = (self.premises.providers, resource.type_name());
        let mut told = self.state_attributes(resource, configuration);
        // What is ignored keeps the value that it has in the state.
        if resource.is_managed() && resource.lifecycle("ignore_changes").is_none() {
            for (name, value) in &configuration.arguments {
                if matches!(
                    value.data,
                    Data::String(_) | Data::Number(_) | Data::Bool(_)
                ) {
                    told.insert((*name).into(), value.clone().marked(Marks::LOOSE));
                }
            }
            for (kind, count) in &configuration.blocks {
                if let Some(count @ 1..) = *count
                    && providers.lists_blocks_as_written(type_name, kind)
                {
                    let blocks = Val::tuple(vec![Val::unsure(); count]);
                    told.insert((*kind).into(), blocks.marked(Marks::LOOSE));
                }
            }
        }
        let (mode, type_name) = (resource.mode(), Arc::<str>::from(type_name));
        let rest = move |attribute: &str| match mode {
            Some(mode) if providers.is_text(mode, &type_name, attribute) => {
                Val::unsure_of(Ty::String)
            }
            _ => Val::unsure(),
        };
        Val::open(Open {
            told,
            rest: Box::new(rest),
        })
    }
}

/// Evaluates all that goes to the provider from a top-level block.
pub fn configure<'a>(place: Spot, body: &'a Body) -> Configuration<'a> {
    let mut configuration = Configuration::default();
    for argument in &body.arguments {
        if MetaArgument::named(&argument.name).is_none_or(MetaArgument::is_only_for_module_calls) {
            let value = place.evaluate(&argument.value);
            configuration.arguments.insert(&argument.name, value);
        }
    }
    for block in &body.blocks {
        if !matches!(&*block.kind, "lifecycle" | "provisioner" | "connection") {
            let count = nested(place, block);
            let sum = configuration
                .blocks
                .entry(block.generated_kind())
                .or_insert(Some(0));
            *sum = sum.zip(count).map(|(sum, count)| sum + count);
        }
    }
    configuration
}

/// Evaluates a nested block, and returns how many blocks it makes.
fn nested(place: Spot, block: &Block) -> Option<usize> {
    if &*block.kind != "dynamic" {
        contents(place, &block.body);
        return Some(1);
    }
    let named = block.body.value("iterator").and_then(Expr::as_path);
    let name = named.map_or(block.generated_kind(), |(name, _)| name);
    let content = block.body.blocks_of("content").next()?;
    let instances = generated(place, block.body.value("for_each")?)?;
    for instance in &instances {
        let iterator = Iterator {
            name,
            value: Val::object([("key", instance.key()), ("value", instance.value())]),
            outer: place.iterator,
        };
        let inside = Spot {
            iterator: Some(&iterator),
            is_in_doubt: place.is_in_doubt || instance.is_in_doubt,
            ..place
        };
        contents(inside, &content.body);
    }
    let are_sure = instances.iter().all(|instance| !instance.is_in_doubt);
    are_sure.then_some(instances.len())
}

fn contents(place: Spot, body: &Body) {
    for argument in &body.arguments {
        place.evaluate(&argument.value);
    }
    for block in &body.blocks {
        nested(place, block);
    }
}
