//! Replaces one expression with another.

use super::Splice;
use crate::terraform::evaluation::{Evaluation, cases};
use crate::terraform::program::Program;
use crate::terraform::program::site::Site;
use crate::terraform::syntax::parse_expression;
use crate::terraform::terms::Value;

/// What a proposed expression would evaluate to at a site.
pub fn value_of_text(eval: &Evaluation, site: &Site, text: &str) -> Option<Value> {
    let expr = parse_expression(text)?;
    Some(eval.value(&Site {
        node: site.node,
        expr: &expr,
        scope: site.scope.clone(),
    }))
}

/// Replaces an expression, if the new one has the same value wherever the old one worked.
pub fn rewrite(eval: &Evaluation, site: &Site, text: &str) -> Option<Splice> {
    let (old, new) = (eval.value(site), value_of_text(eval, site, text)?);
    if !cases::preserves(eval, old, new, eval.when_evaluated(site)) {
        return None;
    }
    Some(replace(eval.program, site, text))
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
