//! Goes through a program as a plan would, for one set of inputs, instance by instance.
//!
//! `evaluation` asks for which inputs something is so. A *rehearsal* asks what happens with these
//! inputs. What only a provider or the state could tell is unsure, and nothing fails on account of
//! an unsure value. A declaration that fails is unsure to its users, so one cause is one fault.
//!
//! | file | works out |
//! |---|---|
//! | `names` | what a name in an expression stands for |
//! | `variables` | a variable's value, from the premises or the caller, and its validations |
//! | `instances` | the instances that `count` and `for_each` give |
//! | `census` | which blocks have any instance |
//! | `resources` | a resource's arguments, and what others may read of it |
//! | `calls` | the instances of a called module, and their outputs |
//! | `states` | the outputs of another root |
//! | `files` | the files that functions read |
//! | `address`, `ledger` | what a plan is told of each instance |

mod address;
mod calls;
mod census;
mod fault;
mod files;
mod instances;
mod ledger;
mod names;
mod premises;
mod resources;
mod states;

mod variables;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

pub use address::{Address, Key, Part};
pub use census::{Census, Existence};
pub use fault::{Fault, Problem};
use instances::{Instance, Instances};
pub use ledger::{Answer, Entry, Ledger, Location, Trigger};
pub use premises::{Input, Premises, Published, States};
use rustc_hash::{FxHashMap, FxHashSet};

use super::loader::Unreadable;
use super::module::Kind;
use super::program::{ModuleInstance, Node, Program};
use super::syntax::Span;
use super::values::{Digest, Val};

/// Declarations that each need the next are followed this far, which bounds the stack.
const MAX_NESTING: usize = 600;
/// What it costs to keep the value of a declaration.
const BYTES_PER_VALUE: usize = 96;

/// What a rehearsal shows.
pub struct Rehearsed {
    /// At most one for each expression, however many instances meet it.
    pub faults: Vec<Fault>,
    pub census: Census,
    /// The files and folders that each declaration asked for, also in vain.
    pub asked: FxHashMap<Node, BTreeSet<String>>,
    /// The data files that could not be decoded with certainty.
    pub unreadable: Vec<Unreadable>,
    /// The names of the files that resources write at apply. `None` stands for any.
    pub written: Vec<Option<String>>,
    /// If a ledger asks for it: the value of each declaration, in each instance of its module.
    pub values: FxHashMap<Node, Vec<Val>>,
    /// With a ledger: what each declaration that waits for itself has come to.
    pub circles: FxHashMap<Digest, Digest>,
}

/// Works out every instance of every block, and all else that could be sure to fail.
pub fn rehearse(program: &Program, premises: &Premises) -> Rehearsed {
    rehearse_with(program, premises, std::iter::empty())
}

/// The same, and some declarations even where their module may have no instance.
pub fn rehearse_with(
    program: &Program,
    premises: &Premises,
    nodes: impl Iterator<Item = Node>,
) -> Rehearsed {
    let (rehearsal, wanted) = (
        Rehearsal::new(program, premises),
        FxHashSet::from_iter(nodes),
    );
    let is_wanted = |frame: &Frame, node| {
        let declaration = program.declaration(node);
        rehearsal.wants_all_of(frame)
            || declaration.is_resource()
            || declaration.is_module_call()
            || wanted.contains(&node)
    };
    rehearsal.go_through(is_wanted)
}

/// Works out only some declarations and what they need, in every instance of their modules.
pub fn rehearse_only(
    program: &Program,
    premises: &Premises,
    nodes: impl Iterator<Item = Node>,
) -> Rehearsed {
    let wanted = FxHashSet::from_iter(nodes.flat_map(|node| program.with_calls_around(node)));
    Rehearsal::new(program, premises).go_through(|_, node| wanted.contains(&node))
}

/// The root's outputs as an object. Only what they need is worked out.
pub fn outputs(program: &Program, premises: &Premises) -> Val {
    let rehearsal = Rehearsal::new(program, premises);
    rehearsal.outputs(&rehearsal.root(), None)
}

/// An entry is `None` while it is being worked out.
type WorkedOut<T> = RefCell<FxHashMap<(FrameId, Node), Option<T>>>;

struct Rehearsal<'a> {
    program: &'a Program,
    premises: &'a Premises<'a>,
    frames_made: Cell<u32>,
    nesting: Cell<usize>,
    /// The instances of each module call.
    called: WorkedOut<Rc<calls::Called>>,
    /// Whether what a data source or a call waits for changes.
    deferring: RefCell<FxHashMap<(FrameId, Node), Answer>>,
    circles: RefCell<FxHashMap<Digest, Digest>>,
    faults: RefCell<FxHashMap<(Node, Span), Fault>>,
    asked: RefCell<FxHashMap<Node, BTreeSet<String>>>,
    unreadable: RefCell<Vec<Unreadable>>,
    written: RefCell<Vec<Option<String>>>,
    census: RefCell<Census>,
    folders: files::Folders<'a>,
    /// The outputs of other roots that have been read.
    published: RefCell<Vec<Arc<Published>>>,
    may_read_a_state: OnceCell<bool>,
}

type FrameId = u32;

/// One instance of a module. Unlike a [`ModuleInstance`], there is one for each key of its call.
struct Frame {
    id: FrameId,
    module: ModuleInstance,
    /// One for each declaration of the module.
    values: OnceCell<RefCell<Vec<Progress>>>,
    /// The frame in which the call stands, and the call's instance.
    caller: Option<(Rc<Frame>, Instance)>,
    /// Some call around it may have no instance.
    is_in_doubt: bool,
    /// The value of `path.module`.
    path: Val,
    /// It is worked out only for a ledger.
    location: Location,
}

#[derive(Clone)]
enum Progress {
    Waiting,
    Begun,
    Done(Val),
}

impl<'a> Rehearsal<'a> {
    fn new(program: &'a Program, premises: &'a Premises<'a>) -> Self {
        Self {
            program,
            premises,
            frames_made: Cell::new(0),
            nesting: Cell::new(0),
            called: RefCell::default(),
            deferring: RefCell::default(),
            circles: RefCell::default(),
            faults: RefCell::default(),
            asked: RefCell::default(),
            unreadable: RefCell::default(),
            written: RefCell::default(),
            census: RefCell::default(),
            folders: files::Folders::new(program, premises),
            published: RefCell::default(),
            may_read_a_state: OnceCell::new(),
        }
    }

    /// Where a module may have no instance, no failure counts but an output that another root lacks.
    /// So its variables, locals and outputs are mostly worked out only if something needs them.
    fn wants_all_of(&self, frame: &Frame) -> bool {
        !frame.is_in_doubt
            || self.premises.ledger.is_some_and(|it| it.compares_values())
            || self.may_read_a_state()
    }

    fn go_through(&self, is_wanted: impl Fn(&Frame, Node) -> bool) -> Rehearsed {
        let program = self.program;
        let (mut pending, mut frames) = (vec![self.root()], Vec::new());
        while let Some(frame) = pending.pop() {
            for node in program
                .nodes_in(frame.module)
                .filter(|it| self.premises.covers(*it) && is_wanted(&frame, *it))
            {
                if program.declaration(node).is_module_call() {
                    pending.extend(self.rehearse_call(&frame, node).into_iter().rev());
                } else {
                    self.value(&frame, node);
                }
            }
            frames.push(frame);
        }
        let mut faults: Vec<Fault> = self.faults.take().into_values().collect();
        faults.sort_by_key(|fault| (fault.node, fault.span.start, fault.span.end));
        let mut values = FxHashMap::<Node, Vec<Val>>::default();
        if self.premises.ledger.is_some_and(|it| it.compares_values()) {
            for frame in &frames {
                let nodes = program.nodes_in(frame.module);
                for (node, progress) in nodes.zip(self.values_in(frame).take()) {
                    if let Progress::Done(value) = progress {
                        values.entry(node).or_default().push(value);
                    }
                }
            }
        }
        Rehearsed {
            values,
            circles: self.circles.take(),
            faults,
            census: self.census.take(),
            asked: self.asked.take(),
            unreadable: self.unreadable.take(),
            written: self.written.take(),
        }
    }

    fn values_in<'f>(&self, frame: &'f Frame) -> &'f RefCell<Vec<Progress>> {
        frame.values.get_or_init(|| {
            let count = self.program.module(frame.module).declarations.len();
            self.program.budget.store(count * BYTES_PER_VALUE);
            RefCell::new(vec![Progress::Waiting; count])
        })
    }

    fn root(&self) -> Rc<Frame> {
        Rc::new(Frame {
            id: self.frames_made.replace(1),
            module: ModuleInstance::ROOT,
            values: OnceCell::new(),
            caller: None,
            is_in_doubt: false,
            path: self.path_of_root(),
            location: Location::default(),
        })
    }

    /// What a reference to a declaration gives. It is unsure if it depends on itself.
    fn value(&self, frame: &Rc<Frame>, node: Node) -> Val {
        let (values, index) = (self.values_in(frame), self.program.index_of(node));
        match &values.borrow()[index] {
            Progress::Done(value) => return value.clone(),
            Progress::Begun => return self.assumed(frame, node),
            Progress::Waiting => {}
        }
        let work_out = || {
            values.borrow_mut()[index] = Progress::Begun;
            let value = self.work_out(frame, node);
            self.remember(frame, node, &value);
            if !self.program.declaration(node).is_module_call() {
                self.close_circle(frame, node, || value.digest());
            }
            value
        };
        self.nested(work_out).unwrap_or_else(Val::unsure)
    }

    fn remember(&self, frame: &Frame, node: Node, value: &Val) {
        let mut values = self.values_in(frame).borrow_mut();
        values[self.program.index_of(node)] = Progress::Done(value.clone());
    }

    /// `None` if too many declarations are being worked out already.
    fn nested<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depth = self.nesting.get();
        if depth == MAX_NESTING {
            return None;
        }
        self.nesting.set(depth + 1);
        let result = work();
        self.nesting.set(depth);
        Some(result)
    }

    fn work_out(&self, frame: &Rc<Frame>, node: Node) -> Val {
        let declaration = self.program.declaration(node);
        let place = self.place(frame, node, &Instance::ONLY);
        match declaration.kind {
            Kind::Variable => self.variable(frame, node),
            Kind::Local => place.argument(declaration.body(), "value"),
            Kind::Output => self.output(place),
            Kind::Resource(_) => self.resource(frame, node),
            Kind::ModuleCall => self.call_value(frame, node, None),
            Kind::Provider => resources::configure(place, declaration.body()).into_value(),
            // A failed check only warns, and an import ends once its object is in the state.
            Kind::Check | Kind::Import => Val::unsure(),
        }
    }
}
