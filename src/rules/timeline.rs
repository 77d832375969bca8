//! When each block of an apply starts and ends, roughly. That tells who wins a race.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::draft::Race;
use super::excuse::Excuse;
use crate::catalog::durations;
use crate::catalog::traits::{self, Trait};
use crate::terraform::program::{Node, Program};
use crate::terraform::syntax::Expr;

/// A race is safe with this lead, and half of the time that it takes on top.
const LEAD_SECONDS: u32 = 5;
/// What a head start needs where the apply is only imagined, and a real one may well have less.
const LONG_LEAD_SECONDS: u32 = 60;
/// A guess for a module that cannot be read, and for a sleep whose length is not written out.
const UNSURE_SECONDS: u32 = 30;
/// A longer sleep counts as this long, which keeps every sum in range.
const MAX_SLEEP_SECONDS: f64 = 86_400.0;

/// Only a block that is created takes time. One timeline is always given the same answers.
type IsCreated<'f> = &'f dyn Fn(Node) -> bool;

pub struct Timeline<'a> {
    program: &'a Program,
    /// The least lead that excuses a race.
    head_start: u32,
    ends: RefCell<FxHashMap<Node, u32>>,
}

impl<'a> Timeline<'a> {
    /// That of an apply from nothing.
    pub fn of_first_apply(program: &'a Program) -> Self {
        Self {
            head_start: LONG_LEAD_SECONDS,
            ..Self::of_plan(program)
        }
    }

    /// That of the apply which a change leads to.
    pub fn of_plan(program: &'a Program) -> Self {
        Self {
            program,
            head_start: LEAD_SECONDS,
            ends: RefCell::default(),
        }
    }

    /// Why `user` comes to no harm although it does not wait for `needed`.
    pub fn excuse(
        &self,
        user: Node,
        needed: Node,
        race: Race,
        is_created: IsCreated,
    ) -> Option<Excuse> {
        let lead = self.lead(user, needed, is_created);
        let best_lead = match race.either_order {
            true => lead.max(self.lead(needed, user, is_created)),
            false => lead,
        };
        let seconds = race.retry_seconds;
        if best_lead >= i64::from(self.head_start) {
            Some(Excuse::HeadStart)
        } else if seconds > 0 && lead + i64::from(seconds) >= i64::from(LEAD_SECONDS) {
            Some(Excuse::Retried { seconds })
        } else {
            None
        }
    }

    /// By how many seconds `later` starts after `earlier` has ended, if what only `earlier` goes
    /// through takes half as long again. A service that starts at 0, and a listener that ends at
    /// 180, have a lead of -270.
    fn lead(&self, later: Node, earlier: Node, is_created: IsCreated) -> i64 {
        let [later_start, start] =
            [later, earlier].map(|node| i64::from(self.start(node, is_created)));
        let end = start + i64::from(usual_seconds(self.program, earlier));
        later_start - end - (end - start.min(later_start)) / 2
    }

    /// When the last of what a node waits for has ended.
    fn start(&self, node: Node, is_created: IsCreated) -> u32 {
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
                let end = latest(&ends, next).saturating_add(self.seconds(next, is_created));
                ends.insert(next, end);
            } else if let Entry::Vacant(end) = ends.entry(next) {
                // A cycle that leads back here finds this zero.
                end.insert(0);
                pending.push((next, true));
                pending.extend(graph.prerequisites(next).map(|before| (before, false)));
            }
        }
        latest(&ends, node)
    }

    fn seconds(&self, node: Node, is_created: IsCreated) -> u32 {
        let program = self.program;
        if program.can_change(node) && is_created(program.declaring_node(node)) {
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

/// Of a duration such as `"90s"` or `"1m30s"`.
fn seconds_in(duration: &Expr) -> Option<u32> {
    let mut seconds = 0.0;
    for part in duration.as_str()?.split_inclusive(['h', 'm', 's']) {
        let unit = match part.chars().last()? {
            'h' => 3_600.0,
            'm' => 60.0,
            _ => 1.0,
        };
        seconds += part.strip_suffix(['h', 'm', 's'])?.parse::<f64>().ok()? * unit;
    }
    Some(seconds.min(MAX_SLEEP_SECONDS) as u32)
}
