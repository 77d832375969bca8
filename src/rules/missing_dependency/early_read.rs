//! A lookup that is ordered after its resource, and yet is read at plan, before that exists.

use super::namings::Naming;
use crate::finding::Severity;
use crate::rules::support::{Context, Draft, Mark};
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::term::{Spelling, Value};

pub fn draft(cx: &Context, data: Node, namings: &[Naming]) -> Option<Draft> {
    let item = Some(cx.item(data)).filter(|item| item.mode() == Some(Mode::Data))?;
    let mut holders = std::iter::successors(Some(data), |node| cx.call_of(cx.mount(*node)));
    if holders.any(|node| cx.item(node).body().argument("depends_on").is_some())
        || !cx.blocks(data, "lifecycle").is_empty()
    {
        return None;
    }
    let mut own_namings = namings
        .iter()
        .filter(|naming| naming.target_type == item.type_name());
    let (site, target) = own_namings.find_map(|naming| {
        let site = cx.arguments(data, naming.argument).pop()?;
        let target = cx
            .possible(cx.value(&site), cx.when(&site), Spelling::References)
            .into_iter()
            .find_map(|case| {
                let read = cx
                    .as_read(case.value)
                    .filter(|read| cx.item(read.node).type_name() == naming.target_type)?;
                let is_known = cx
                    .planned(&read)
                    .is_some_and(|name| !cx.mentions_block(name));
                (is_known
                    && cx.deferred(data) == Value::FALSE
                    && cx.surely_meet(case.when, cx.exists(read.node)))
                .then_some(read.node)
            })?;
        Some((site, target))
    })?;
    let owner = Some(cx.common_mount(data, target)).filter(|owner| cx.is_local(*owner))?;
    let [reader, needed] = [data, target].map(|node| cx.address_from(owner, node));
    let (outer, outer_target) = (cx.seen_from(owner, data), cx.seen_from(owner, target));
    let label = "known at plan, so the read is not put off";
    let place = cx
        .entry(&site, owner)
        .map_or_else(|| cx.header(outer, label), |entry| Mark::at(&entry, label));
    Some(Draft {
why: "Its name is known at plan, and a reference through a local, a variable or an output does not put a read off.".into(),
advice: format!("Use the attributes of `{needed}` instead of looking it up, or give the data source `depends_on`."),
nodes: vec![outer, target],
related: vec![cx.header(target, "created only at apply"), Mark::at(&site, "looked up here")],
patches: super::fixes::depends_on(cx, outer, outer_target).into_iter().collect(),
..Draft::new(Severity::Error, place, format!("The first plan fails: `{reader}` is read before `{needed}` is created."))
})
}
