//! When each block of an apply starts and ends, roughly. That tells who wins a race.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::draft::Race;
use super::excuse::Excuse;
use crate::catalog::durations;
use crate::catalog::traits::{self, Trait};
use crate::terraform::program::{Node, Program};
use crate::terraform::syntax::Expr;

/// A race is safe with this lead, and half of the prerequisite's own time on top.
const LEAD_SECONDS: u32 = 5;
/// A guess for a module that cannot be read, and for a sleep whose length is not written out.
const UNSURE_SECONDS: u32 = 30;
/// A longer sleep counts as this many of its units, which keeps every sum in range.
const MAX_SLEEP: u16 = 600;

pub struct Timeline<'a> {
    program: &'a Program,
    is_created: Box<dyn Fn(Node) -> bool + 'a>,
    ends: RefCell<FxHashMap<Node, u32>>,
}

impl<'a> Timeline<'a> {
    /// A block takes time only if it `is_created` in the apply at hand.
    pub fn new(program: &'a Program, is_created: impl Fn(Node) -> bool + 'a) -> Self {
        Self {
            program,
            is_created: Box::new(is_created),
            ends: RefCell::default(),
        }
    }

    /// Why `user` comes to no harm although it does not wait for `needed`.
    pub fn excuse(&self, user: Node, needed: Node, race: Race) -> Option<Excuse> {
        let is_safely_after = |later, earlier, patience: u32| {
            let own_time = usual_seconds(self.program, earlier);
            let safe = self
                .start(earlier)
                .saturating_add(own_time + own_time / 2 + LEAD_SECONDS);
            self.start(later).saturating_add(patience) >= safe
        };
        if is_safely_after(user, needed, 0) || race.either_order && is_safely_after(needed, user, 0)
        {
            return Some(Excuse::HeadStart);
        }
        let seconds = race.retry_seconds;
        is_safely_after(user, needed, seconds).then_some(Excuse::Retried { seconds })
    }

    /// When the last of what a node waits for has ended.
    fn start(&self, node: Node) -> u32 {
        let graph = self.program.graph();
        let mut ends = self.ends.borrow_mut();
        let latest = |ends: &FxHashMap<Node, u32>, node| {
            let ends = graph.prerequisites(node).map(|before| ends[&before]);
            ends.max().unwrap_or(0)
        };
        // A chain can be very long, so this keeps its own stack. Each node comes off it twice.
        let mut pending = Vec::from_iter(graph.prerequisites(node).map(|next| (next, false)));
        while let Some((next, is_second_visit)) = pending.pop() {
            if is_second_visit {
                let end = latest(&ends, next).saturating_add(self.seconds(next));
                ends.insert(next, end);
            } else if !ends.contains_key(&next) {
                // A cycle that leads back here finds this zero.
                ends.insert(next, 0);
                pending.push((next, true));
                pending.extend(graph.prerequisites(next).map(|before| (before, false)));
            }
        }
        latest(&ends, node)
    }

    fn seconds(&self, node: Node) -> u32 {
        let program = self.program;
        if program.can_change(node) && (self.is_created)(program.declaring_node(node)) {
            usual_seconds(program, node)
        } else {
            0
        }
    }
}

fn usual_seconds(program: &Program, block: Node) -> u32 {
    let declaration = program.declaration(block);
    if declaration.is_module_call() {
        UNSURE_SECONDS
    } else if traits::has(declaration, Trait::Sleeps) {
        let written = declaration.body().value("create_duration");
        written.map_or(0, |it| seconds_in(it).unwrap_or(UNSURE_SECONDS))
    } else if !declaration.is_managed() || traits::has(declaration, Trait::CallsNoApi) {
        0
    } else {
        durations::seconds_to_create(declaration.type_name())
    }
}

/// Of a duration such as `"90s"` or `"2m"`.
fn seconds_in(duration: &Expr) -> Option<u32> {
    let text = duration.as_str()?;
    let (number, unit) = match text.strip_suffix('m') {
        Some(minutes) => (minutes, 60),
        None => (text.strip_suffix('s')?, 1),
    };
    Some(u32::from(number.parse::<u16>().ok()?.min(MAX_SLEEP)) * unit)
}
