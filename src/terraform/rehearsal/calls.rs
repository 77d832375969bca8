//! The instances of a called module, and their outputs.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::names::Spot;
use super::{Frame, Instance, Instances, Location, Rehearsal};
use crate::terraform::interpreter::conform;
use crate::terraform::module::{Kind, MetaArgument};
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::syntax::Step;
use crate::terraform::values::{Marks, Val};

/// The instances of one call in one frame.
pub struct Called {
    instances: Instances,
    /// One for each instance. There are none if the module cannot be rehearsed.
    pub frames: Vec<Rc<Frame>>,
    /// What a ledger says of each instance of a module that cannot be rehearsed.
    entered: Option<Vec<Val>>,
    /// The value of the call with only one output, by that output's name.
    with_one_output: RefCell<FxHashMap<Box<str>, Val>>,
}

impl Spot<'_> {
    /// With `source` and `version`, which say what the module is.
    fn arguments_of_call(self) -> Val {
        let arguments = self
            .rehearsal
            .program
            .declaration(self.node)
            .body()
            .arguments
            .iter();
        let arguments = arguments.filter(|argument| {
            MetaArgument::named(&argument.name)
                .is_none_or(|meta| matches!(meta, MetaArgument::Source | MetaArgument::Version))
        });
        Val::object(
            arguments.map(|argument| (argument.name.clone(), self.evaluate(&argument.value))),
        )
    }
}

impl Rehearsal<'_> {
    /// `None` if the instances depend on themselves.
    pub(super) fn called(&self, frame: &Rc<Frame>, call: Node) -> Option<Rc<Called>> {
        if let Some(known) = self.called.borrow().get(&(frame.id, call)) {
            return known.clone();
        }
        self.nested(|| {
            self.called.borrow_mut().insert((frame.id, call), None);
            let instances = Instances::of(self.place(frame, call, &Instance::ONLY));
            let mut frames = Vec::new();
            if let Some(module) = self.module_to_rehearse(call) {
                let path = self.path_of_called(frame, call, module);
                frames.extend(instances.all.iter().map(|instance| {
                    Rc::new(Frame {
                        id: self.frames_made.replace(self.frames_made.get() + 1),
                        module,
                        values: OnceCell::new(),
                        caller: Some((frame.clone(), instance.clone())),
                        is_in_doubt: frame.is_in_doubt || instance.is_in_doubt,
                        path: path.clone(),
                        location: match self.premises.ledger {
                            Some(_) => self.place(frame, call, instance).location(),
                            None => Location::default(),
                        },
                    })
                }));
            }
            let is_opaque = self.module_to_rehearse(call).is_none();
            let entered = (self.premises.ledger.filter(|_| is_opaque)).map(|ledger| {
                let places = instances.all.iter().map(|it| self.place(frame, call, it));
                let enter =
                    |place: Spot| place.enter(ledger, place.arguments_of_call(), Vec::new());
                places.map(enter).collect()
            });
            if let Some(entered) = &entered {
                self.close_circle(frame, call, || {
                    instances.gather(Vec::clone(entered)).digest()
                });
            }
            let called = Rc::new(Called {
                entered,
                instances,
                frames,
                with_one_output: RefCell::default(),
            });
            let mut all = self.called.borrow_mut();
            all.insert((frame.id, call), Some(called.clone()));
            called
        })
    }

    /// Terraform 0.11 has another language, and is left alone.
    fn module_to_rehearse(&self, call: Node) -> Option<ModuleInstance> {
        let module = self.program.called_by(call)?;
        (!self.program.module(module).versions.is_legacy).then_some(module)
    }

    /// Evaluates a call's arguments, and returns the frames that are still to be gone through.
    pub(super) fn rehearse_call(&self, frame: &Rc<Frame>, call: Node) -> Vec<Rc<Frame>> {
        let Some(called) = self.called(frame, call) else {
            return Vec::new();
        };
        let is_entered = self.premises.enters_calls && self.module_to_rehearse(call).is_some();
        // A ledger has been given all the arguments of a module that cannot be read.
        if called.entered.is_none() && (!is_entered || self.wants_all_of(frame)) {
            self.evaluate_arguments(frame, call, &called);
        }
        match is_entered {
            true => called.frames.clone(),
            false => Vec::new(),
        }
    }

    fn evaluate_arguments(&self, frame: &Rc<Frame>, call: Node, called: &Called) {
        let arguments = self.program.declaration(call).body().arguments.iter();
        for argument in arguments.filter(|argument| MetaArgument::named(&argument.name).is_none()) {
            match self.program.variable_of(call, &argument.name) {
                Some(variable) if !self.premises.covers(variable) => {}
                Some(variable) if !called.frames.is_empty() => {
                    for inner in &called.frames {
                        self.value(inner, variable);
                    }
                }
                _ => {
                    for instance in &called.instances.all {
                        self.place(frame, call, instance).evaluate(&argument.value);
                    }
                }
            }
        }
    }

    /// The call as these steps read it. One output is worked out without the others, since two
    /// modules may feed each other.
    pub(super) fn call_as_read(&self, frame: &Rc<Frame>, call: Node, steps: &[Step]) -> Val {
        let is_repeated = !self.program.declaration(call).repetition().is_single();
        let after_key = steps.get(usize::from(is_repeated));
        let Some(output) = after_key.and_then(Step::attribute) else {
            return self.value(frame, call);
        };
        let Some(called) = self.called(frame, call) else {
            return self.assumed(frame, call);
        };
        if let Some(known) = called.with_one_output.borrow().get(output) {
            return known.clone();
        }
        let value = self.call_value(frame, call, Some(output));
        let mut known = called.with_one_output.borrow_mut();
        known.insert(output.into(), value.clone());
        value
    }

    pub(super) fn call_value(&self, frame: &Rc<Frame>, call: Node, only: Option<&str>) -> Val {
        let Some(called) = self.called(frame, call) else {
            return self.assumed(frame, call);
        };
        let values = if self.premises.enters_calls && !called.frames.is_empty() {
            let of_frame = |inner| self.outputs(inner, only);
            called.frames.iter().map(of_frame).collect()
        } else if let Some(entered) = &called.entered {
            entered.clone()
        } else {
            vec![Val::unsure(); called.instances.all.len()]
        };
        called.instances.gather(values)
    }

    /// An object with a module's outputs, or with only one of them.
    pub(super) fn outputs(&self, frame: &Rc<Frame>, only: Option<&str>) -> Val {
        let program = self.program;
        if let Some(name) = only {
            let output = program.find_parts(frame.module, &["output", name]);
            // `broken-contract` reports one that is not there.
            let value = output.map_or_else(Val::unsure, |output| self.value(frame, output));
            return Val::object([(name, value)]);
        }
        let nodes = program.nodes_in(frame.module);
        let outputs = nodes.filter(|node| program.declaration(*node).kind == Kind::Output);
        let all = Val::object(outputs.map(|output| {
            (
                program.declaration(output).name(),
                self.value(frame, output),
            )
        }));
        all.marked(self.secrecy_of(frame.module))
    }

    pub(super) fn output(&self, output: Spot) -> Val {
        let declaration = self.program.declaration(output.node);
        let Some(expr) = declaration.body().value("value") else {
            return Val::unsure();
        };
        if !output.may_meet_preconditions(declaration.body()) {
            return Val::unsure();
        }
        let mut value = output.evaluate(expr);
        if let Some(declared) = declaration.declared_type() {
            let converted = conform(&value, declared, &self.program.budget);
            value = output.named(converted.unwrap_or_else(|_| Val::unsure()), || {
                value.digest()
            });
        }
        if declaration.is_marked_sensitive() {
            return value.marked(Marks::SENSITIVE);
        }
        let is_published = output.frame.caller.is_none() && self.premises.runs_in_root;
        if is_published && value.deep_marks().contains(Marks::SENSITIVE) {
            let detail = "the output holds a sensitive value, and lacks `sensitive = true`";
            output.refuse(expr.span, "Output refers to sensitive values", detail);
        }
        value.marked(self.secrecy_of(output.frame.module))
    }

    fn secrecy_of(&self, module: ModuleInstance) -> Marks {
        match self.program.remote(module) {
            Some(remote) if remote.private => Marks::SECRET,
            _ => Marks::NONE,
        }
    }
}
