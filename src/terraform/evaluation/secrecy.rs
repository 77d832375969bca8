//! Which strings and numbers a finding may show.
//!
//! A declaration is *secret* if it is sensitive, or stands in a private module. A value can be cut,
//! joined or changed on its way from there, so it is not enough to know the secrets themselves.
//! Where one can reach a block, only what is written out in the open is shown.

use rustc_hash::FxHashSet;

use super::Evaluation;
use crate::terraform::module::Kind;
use crate::terraform::program::Node;
use crate::terraform::syntax::{ExprKind, Step, walk_body};
use crate::terraform::terms::{Function, Term};

/// Stands in a message for what may not be shown.
pub const HIDDEN: &str = "(hidden)";

/// Literals, as the text that Terraform converts them to.
type Texts = FxHashSet<String>;

pub struct Secrecy {
    /// `None` if no secret can reach the blocks, so that all may be shown.
    in_the_open: Option<Texts>,
}

impl Secrecy {
    /// For the values that can reach these blocks.
    pub fn around(eval: &Evaluation, blocks: &[Node]) -> Self {
        let program = eval.program;
        let sources = program.graph().with_prerequisites(blocks.iter().copied());
        let sensitive: FxHashSet<Node> = sources
            .iter()
            .copied()
            .filter(|node| is_sensitive(eval, *node))
            .collect();
        let is_private = |node: &Node| program.is_private(program.declaring_node(*node));
        if sensitive.is_empty() && !sources.iter().any(is_private) {
            return Self { in_the_open: None };
        }

        let (mut literals, mut attributes) = (Texts::default(), Texts::default());
        for node in sources.iter().map(|node| program.declaring_node(*node)) {
            let is_secret = sensitive.contains(&node) || is_private(&node);
            walk_body(program.declaration(node).body(), |visit| {
                program.budget.spend(1);
                match &visit.expr.kind {
                    ExprKind::String(text) if !is_secret => _ = literals.insert(text.to_string()),
                    ExprKind::Number(number) if !is_secret => {
                        literals.insert(number.to_string());
                    }
                    ExprKind::Traversal(_, steps) => {
                        attributes.extend(steps.iter().filter_map(Step::attribute).map(Into::into));
                    }
                    _ => {}
                }
            });
        }
        // What a caller passes to a sensitive variable is written in the open, and is secret too.
        for node in sensitive {
            for text in literals_in_value(eval, node) {
                literals.remove(&text);
            }
        }
        literals.extend(attributes);
        Self {
            in_the_open: Some(literals),
        }
    }

    pub fn allows(&self, text: &str) -> bool {
        text.is_empty()
            || self
                .in_the_open
                .as_ref()
                .is_none_or(|texts| texts.contains(text))
    }
}

/// Whether a declaration has `sensitive = true`, or calls `sensitive()`.
fn is_sensitive(eval: &Evaluation, node: Node) -> bool {
    let declaration = eval.program.declaration(node);
    let is_marked = matches!(declaration.kind, Kind::Variable | Kind::Output)
        && declaration
            .body()
            .value("sensitive")
            .is_some_and(|mark| !matches!(mark.kind, ExprKind::Bool(false)));
    let mut calls_sensitive = false;
    walk_body(declaration.body(), |visit| {
        eval.program.budget.spend(1);
        calls_sensitive |= visit.expr.as_call_of(Function::Sensitive.name()).is_some();
    });
    is_marked || calls_sensitive
}

fn literals_in_value(eval: &Evaluation, node: Node) -> Vec<String> {
    let mut texts = Vec::new();
    eval.terms.explore(eval.value_of(node), |part, term| {
        texts.extend(eval.terms.as_text(part));
        // The store keeps an object's keys apart from its values.
        if let Term::Object(entries) = term {
            texts.extend(
                entries
                    .iter()
                    .filter_map(|(key, _)| eval.terms.as_text(*key)),
            );
        }
        true
    });
    texts
}
