//! A `depends_on` that defers the read of a data source, whose result then forces a replacement or
//! decides a `count` or `for_each`.
//!
//! `hold` finds what a `depends_on` defers, `harms` what that leaves unknown, and `fixes` which of
//! its entries can go.

mod fixes;
mod harms;
mod hold;
#[cfg(test)]
mod tests;

use fixes::SpareEntry;
use harms::{Effect, Harm};
use hold::Hold;

use super::{Check, Context, Draft, Mark, Rule, wording};
use crate::finding::Severity;

pub static RULE: Rule = Rule {
    id: "deferred-data-source",
    summary: "`depends_on` defers a read whose result forces replacement or feeds `count` or `for_each`",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/deferred-data-source.md"),
    check: Check::Program(check),
};

const MAX_HARMS_MARKED: usize = 3;

fn check(cx: &Context) -> Vec<Draft> {
    let holds = cx.program.nodes().filter_map(|node| Hold::of(cx, node));
    holds
        .filter_map(|hold| draft(cx, &hold, &harms::find(cx, &hold)))
        .collect()
}

/// The first harm is the worst, and speaks for all.
fn draft(cx: &Context, hold: &Hold, harms: &[Harm]) -> Option<Draft> {
    let harm = harms.first()?;
    let name = |node| {
        cx.program
            .address_from(cx.program.module_instance(hold.holder), node)
    };
    let (argument, data_source, victim) =
        (&harm.argument, name(harm.data_source), name(harm.site.node));
    let entry = &hold.entries[0];
    // A module with no resources defers a read only through what its inputs wait for.
    let is_inside = |cause: &_| {
        cx.program
            .with_calls_around(*cause)
            .any(|it| it == entry.target)
    };
    let is_module = cx.declaration(entry.target).is_module_call();
    let (change, cause) = if is_module && entry.causes.iter().any(is_inside) {
        ("A change in", name(entry.target))
    } else {
        ("Any change to", name(entry.causes[0]))
    };

    let (severity, message, effect, last_step) = match harm.effect {
        Effect::FailsThePlan => (
            Severity::Error,
            format!(
                "The first plan fails: this `depends_on` defers `{data_source}`, so the \
                 `{argument}` of `{victim}` is unknown."
            ),
            "A plan cannot go on without knowing the instances.".to_owned(),
            "leaves unknown",
        ),
        Effect::ForcesReplacement => (
            Severity::Warning,
            format!(
                "{change} `{cause}` replaces `{victim}`{}, because this `depends_on` defers \
                 `{data_source}`.",
                and_more_resources(harms.len() - 1)
            ),
            format!("`{argument}` is then unknown at plan, and that forces replacement."),
            "forces replacement through",
        ),
    };

    let mut chain = Vec::new();
    let mut deferrer = cause;
    if hold.holder != harm.data_source {
        chain.push(wording::link(
            deferrer,
            "is in the depends_on of",
            name(hold.holder),
        ));
        deferrer = name(hold.holder);
    }
    chain.push(wording::link(deferrer, "defers", &data_source));
    chain.push(wording::link(
        &data_source,
        last_step,
        format!("{victim}.{argument}"),
    ));

    let spare = fixes::spare_entries(cx, hold);
    Some(
        Draft::new(
            severity,
            Mark::new(hold.holder, hold.depends_on.span, "defers the read"),
            message,
        )
        .excuse(harm.excuse)
        .why(format!(
            "While something that it waits for has a pending change, a data source is read only at \
             apply. {effect}"
        ))
        .advice(advice(cx, hold, &spare))
        .related([cx.header(harm.data_source, "read only at apply")])
        .related(harms.iter().take(MAX_HARMS_MARKED).map(mark))
        .chain(chain)
        .patches(fixes::drop_entries(cx, hold, spare)),
    )
}

fn and_more_resources(count: usize) -> String {
    match count {
        0 => String::new(),
        1 => " and one more resource".to_owned(),
        _ => format!(" and {count} more resources"),
    }
}

fn mark(harm: &Harm) -> Mark {
    match harm.effect {
        Effect::FailsThePlan => Mark::at(&harm.site, "unknown at plan"),
        Effect::ForcesReplacement => Mark::at(&harm.site, "unknown at plan, so it is replaced"),
    }
}

fn advice(cx: &Context, hold: &Hold, spare: &[SpareEntry]) -> String {
    let needless: Vec<String> = spare
        .iter()
        .filter(|spare| spare.new_input.is_none())
        .map(|spare| format!("`{}`", cx.declaration(spare.entry.target).address))
        .collect();
    let mut sentences = Vec::new();
    if !needless.is_empty() {
        sentences.push(format!(
            "{} can go: no read needs that order.",
            needless.join(" and ")
        ));
    }
    if needless.len() < hold.entries.len() {
        sentences.push(if cx.declaration(hold.holder).is_data_source() {
            "Take the value from the resource that makes it, instead of looking it up.".into()
        } else {
            "Instead of listing a resource, pass one of its attributes as an input: that orders \
             what uses it and defers nothing. Or read the value here and pass it in."
                .into()
        });
    }
    wording::paragraph(sentences)
}
