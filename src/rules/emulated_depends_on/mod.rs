//! A home-made `depends_on`, as people wrote it before a module call could take a real one.
//!
//! The order travels as a value: in a *carrier*, which is a variable that is used for nothing else,
//! or through a *gate*, which is a block that exists only to wait. One kind of gate, the
//! *pass-through*, hands its inputs on once it has waited. Either holds back only what uses its
//! value. Resources that were meant to wait and do not are a warning. If all wait, and the real
//! thing would do no harm, that is a note.

mod carriers;
mod coverage;
mod fixes;
mod pass_through;
#[cfg(test)]
mod tests;

use carriers::Carrier;
use coverage::{Coverage, Emulation};
use pass_through::PassThrough;

use super::{Check, Context, Draft, Mark, Rule, wording};
use crate::catalog::traits::Trait;
use crate::finding::Severity;
use crate::terraform::module::Kind;
use crate::terraform::program::{Node, module_order};

pub static RULE: Rule = Rule {
    id: "emulated-depends-on",
    summary: "A home-made `depends_on` leaves resources unordered, or a real one could replace it",
    severity: Severity::Warning,
    manual: include_str!("../../../docs/rules/emulated-depends-on.md"),
    check: Check::Program(check),
};

const MAX_SHOWN: usize = 4;
const LABEL: &str = "stands in for `depends_on`";

fn check(cx: &Context) -> Vec<Draft> {
    let program = cx.program;
    let mut drafts = Vec::new();
    for node in program
        .nodes()
        .filter(|node| program.is_local(program.module_instance(*node)))
    {
        let declaration = cx.declaration(node);
        if declaration.is_module_call() {
            let arguments = declaration.body().arguments.iter();
            let carriers = arguments.filter_map(|argument| Carrier::of(cx, node, argument));
            drafts.extend(carriers.filter_map(|carrier| by_carrier(cx, &carrier)));
        } else if cx.has_trait(node, Trait::PassesInputsThrough)
            && let Some(pass_through) = PassThrough::of(cx, node)
        {
            drafts.extend(by_pass_through(cx, &pass_through));
        }
    }
    drafts
}

fn by_carrier(cx: &Context, carrier: &Carrier) -> Option<Draft> {
    let Carrier {
        emulation,
        argument,
        entries,
        ..
    } = carrier;
    let call = emulation.call;
    let coverage = Coverage::of(cx, emulation);
    let obstacle = module_order::obstacle(cx.program, call, &carrier.referred_to);
    let place = Mark::new(call, argument.span, LABEL);

    let mut draft = if !coverage.left_out.is_empty() {
        left_unordered(cx, place, emulation, &coverage, &wording::listed(entries))
    } else if obstacle.is_none() && coverage.is_complete() {
        obsolete(place, &argument.name, &cx.declaration(call).address)
    } else {
        return None;
    };
    draft
        .related
        .insert(0, cx.header(emulation.variable, "carries the order"));
    draft = draft.detail(&*argument.name).related(
        emulation
            .gates
            .iter()
            .map(|gate| cx.header(*gate, "waits for it")),
    );

    match obstacle {
        Some(obstacle) => {
            let (sentence, link) = wording::explain_obstacle(cx, call, &obstacle);
            draft.why = wording::paragraph([draft.why, sentence]);
            draft.chain.extend(link);
        }
        None => draft.patches.extend(fixes::real_depends_on(cx, carrier)),
    }
    Some(draft.patches(fixes::make_the_rest_wait(cx, emulation, &coverage.left_out)))
}

fn by_pass_through(cx: &Context, pass_through: &PassThrough) -> Option<Draft> {
    let gate = pass_through.gate;
    let address = |node: Node| &*cx.declaration(node).address;
    let place = cx.header(gate, LABEL);
    let is_replaceable = pass_through.is_replaceable(cx);

    let mut draft = if let Some((emulation, coverage)) = first_gap(cx, pass_through) {
        let entries = wording::listed(pass_through.prerequisites.iter().map(|node| address(*node)));
        left_unordered(cx, place, &emulation, &coverage, &entries)
    } else if is_replaceable {
        obsolete(place, address(gate), address(pass_through.readers()[0]))
    } else {
        return None;
    };
    if is_replaceable {
        draft
            .patches
            .extend(fixes::inline_pass_through(cx, pass_through));
    }
    Some(
        draft.related(
            pass_through
                .reads
                .iter()
                .map(|read| Mark::at(&read.site, "waits by taking this value")),
        ),
    )
}

/// The first module that gets a value from the gate, and leaves out resources.
fn first_gap(cx: &Context, pass_through: &PassThrough) -> Option<(Emulation, Coverage)> {
    for variable in module_order::users(cx.program, pass_through.gate) {
        if cx.declaration(variable).kind == Kind::Variable
            && let Some(call) = cx.program.call_around(variable)
        {
            let awaited = pass_through.awaited(cx);
            let emulation = Emulation {
                call,
                variable,
                is_carrier: false,
                awaited,
                gates: Vec::new(),
            };
            let coverage = Coverage::of(cx, &emulation);
            if !coverage.left_out.is_empty() {
                return Some((emulation, coverage));
            }
        }
    }
    None
}

fn left_unordered(
    cx: &Context,
    place: Mark,
    emulation: &Emulation,
    coverage: &Coverage,
    awaited: &str,
) -> Draft {
    let name = |node| {
        cx.program
            .address_from(cx.program.module_instance(emulation.call), node)
    };
    let names = |nodes: &[Node]| wording::listed(nodes.iter().map(|node| name(*node)));
    let variable = &cx.declaration(emulation.variable).address;
    let left_out = &coverage.left_out;

    let message = format!(
        "The first apply can fail: {} can be created before {awaited}.",
        names(left_out)
    );
    let why = if !coverage.waiting.is_empty() {
        format!(
            "A variable holds back only what uses it, and `{variable}` reaches just {}.",
            names(&coverage.waiting)
        )
    } else if !emulation.gates.is_empty() {
        format!(
            "Only {} uses `{variable}`, and nothing waits for that.",
            names(&emulation.gates)
        )
    } else {
        format!(
            "No resource of the module uses `{variable}`, and a variable holds back only what uses \
             it."
        )
    };
    let mut edges = Vec::new();
    for &node in left_out {
        edges.extend(
            emulation
                .awaited
                .iter()
                .map(|awaited| (node, cx.program.declaring_node(*awaited))),
        );
    }
    Draft::new(Severity::Warning, place, message)
        .why(why)
        .advice(format!(
            "Put `depends_on` on the call, or name `{variable}` in the `depends_on` of each \
             resource that must wait."
        ))
        .related(
            left_out
                .iter()
                .take(MAX_SHOWN)
                .map(|node| cx.header(*node, "does not wait")),
        )
        .chain(
            edges
                .iter()
                .take(MAX_SHOWN)
                .map(|(from, to)| wording::missing_order(name(*from), name(*to))),
        )
        .missing_edges(edges)
}

fn obsolete(place: Mark, imitation: &str, waiter: &str) -> Draft {
    Draft::new(
        Severity::Note,
        place,
        format!("`{imitation}` imitates `depends_on`, and the real one would do."),
    )
    .why(
        "It would close no cycle and put off no read, and it also covers resources that are added \
         later.",
    )
    .advice(format!(
        "Put `depends_on` on `{waiter}`. On a module call that needs Terraform 0.13."
    ))
}
