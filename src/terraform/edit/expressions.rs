//! Replaces one expression with another.

use super::Splice;
use crate::terraform::evaluation::{AttributeRead, Evaluation, cases};
use crate::terraform::program::Program;
use crate::terraform::program::site::{Site, top_level_name};
use crate::terraform::syntax::{Expr, parse_expression};
use crate::terraform::terms::{Condition, Value};
use crate::terraform::unknowns::{Aspect, FirstPlan};

/// What a proposed expression would evaluate to at a site.
pub fn value_of_text(eval: &Evaluation, site: &Site, text: &str) -> Option<Value> {
    let expr = parse_expression(text)?;
    Some(eval.value(&Site {
        node: site.node,
        expr: &expr,
        scope: site.scope.clone(),
    }))
}

/// Replaces an expression, if the new one has the same value wherever the old one worked, and a plan
/// knows as much of it.
pub fn rewrite(eval: &Evaluation, site: &Site, text: &str) -> Option<Splice> {
    let (old, new) = (eval.value(site), value_of_text(eval, site, text)?);
    let (when, plan) = (eval.when_evaluated(site), FirstPlan::new(eval));
    let turns_unknown = |aspect| {
        plan.unknown(aspect, old) == Condition::NEVER
            && (eval.terms).can_hold(eval.terms.and(when, plan.unknown(aspect, new)))
    };
    if !cases::preserves(eval, old, new, when)
        || reads_what_is_ignored(eval, old, new)
        || turns_unknown(Aspect::Keys)
        || turns_unknown(Aspect::Value)
    {
        return None;
    }
    Some(replace(eval.program, site, text))
}

/// An argument in `ignore_changes` reads as the state has it, which may not be as it is written.
fn reads_what_is_ignored(eval: &Evaluation, old: Value, new: Value) -> bool {
    let old_reads = eval.reads(old);
    let is_new = |read: &AttributeRead| {
        !(old_reads.iter()).any(|old| old.node == read.node && old.path == read.path)
    };
    let is_ignored = |read: &AttributeRead| {
        let ignored = eval
            .program
            .declaration(read.node)
            .lifecycle("ignore_changes");
        ignored.is_some_and(|ignored| {
            let mut entries = ignored.elements().iter().filter_map(Expr::quoted_or_dotted);
            let covers =
                |entry: String| entry == "*" || top_level_name(&entry) == read.top_level_name();
            ignored.as_path().is_some() || entries.any(covers)
        })
    };
    (eval.reads(new).iter()).any(|read| is_ignored(read) && is_new(read))
}

/// Replaces an expression with no proof of its value. This is for one that never worked.
pub fn replace(program: &Program, site: &Site, text: &str) -> Splice {
    let was_quoted = program.text(site.node, site.expr.span).starts_with('"');
    if was_quoted && program.versions(site.node).is_legacy {
        Splice::new(site.node, site.expr.span, format!("\"${{{text}}}\""))
    } else {
        Splice::new(site.node, site.expr.span, text)
    }
}
