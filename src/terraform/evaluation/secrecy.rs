//! Which strings and numbers a finding may show.
//!
//! A value is *secret* if it is marked as sensitive, or stands in a private module. It can be cut,
//! joined or changed on its way from there, so it is not enough to know the secrets themselves.
//! Where one can reach a block, only what is written out in the open is shown.

use rustc_hash::FxHashSet;

use super::Evaluation;
use crate::terraform::module::{Kind, SENSITIVE};
use crate::terraform::program::{Node, Program, usage};
use crate::terraform::syntax::{ExprKind, Step, walk_body};
use crate::terraform::terms::{Term, Value};

/// Stands in a message for what may not be shown.
pub const HIDDEN: &str = "(hidden)";

/// Literals, as the text that Terraform converts them to.
type Texts = FxHashSet<String>;

pub struct Secrecy {
    /// `None` if no secret can reach the blocks, so that all may be shown.
    in_the_open: Option<Texts>,
}

impl Secrecy {
    pub const NONE: Self = Self { in_the_open: None };

    /// For the values that can reach these blocks.
    pub fn around(eval: &Evaluation, blocks: &[Node]) -> Self {
        let program = eval.program;
        let sources = sources_of(program, blocks);
        let secrets: Vec<String> = sources
            .iter()
            .flat_map(|node| sensitive_values(eval, *node))
            .flat_map(|value| literals_in(eval, value))
            .collect();
        // Most sensitive values come from outside, and so are in no file.
        let may_spell_one = |node: &Node| {
            let declaration = program.declaration(*node);
            let is_validated = declaration.body().blocks_of("validation").next().is_some();
            program.is_private(*node) || (declaration.is_marked_sensitive() && is_validated)
        };
        if secrets.is_empty() && !sources.iter().any(may_spell_one) {
            return Self::NONE;
        }

        let (mut literals, mut attributes) = (Texts::default(), Texts::default());
        for node in sources {
            let declaration = program.declaration(node);
            let is_secret = declaration.is_marked_sensitive() || program.is_private(node);
            walk_body(declaration.body(), |visit| {
                program.budget.spend(1);
                let is_open = !is_secret
                    && !visit
                        .parents
                        .iter()
                        .any(|parent| parent.as_call_of(SENSITIVE).is_some());
                match &visit.expr.kind {
                    ExprKind::String(text) if is_open => _ = literals.insert(text.to_string()),
                    ExprKind::Number(number) if is_open => _ = literals.insert(number.to_string()),
                    ExprKind::Traversal(_, steps) => {
                        attributes.extend(steps.iter().filter_map(Step::attribute).map(Into::into));
                    }
                    _ => {}
                }
            });
        }
        // What a caller passes to a sensitive variable is written in the open, and is secret too.
        for secret in &secrets {
            literals.remove(secret);
        }
        // A term holds the `b` of `var.a.b` as a string. It is a name, as an address is, and no
        // value.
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

/// The declarations whose values a message about the blocks can show. It names the inputs that it
/// takes, and so also what another variable's validation compares them with.
fn sources_of(program: &Program, blocks: &[Node]) -> FxHashSet<Node> {
    let is_input = |node: &Node| {
        program.call_around(*node).is_none() && program.declaration(*node).kind == Kind::Variable
    };
    let mut sources = program.with_value_sources(blocks);
    // One input can wait for another only through a validation.
    let inputs = sources.iter().copied().filter(is_input);
    let validators: Vec<Node> = inputs
        .flat_map(|input| program.graph().dependents(input).filter(is_input))
        .collect();
    sources.extend(program.with_value_sources(&validators));
    sources
}

/// What a declaration marks as sensitive: its own value, or those that it passes to `sensitive()`.
fn sensitive_values(eval: &Evaluation, node: Node) -> Vec<Value> {
    let declaration = eval.program.declaration(node);
    let mut values = Vec::new();
    if declaration.is_marked_sensitive() {
        values.push(eval.value_of(node));
        // A variable of the root has no value but its default.
        values.extend(eval.default_of(node));
    }
    if declaration.calls_sensitive() {
        usage::walk(eval.program, node, |usage| {
            eval.program.budget.spend(1);
            if usage.visit.expr.as_call_of(SENSITIVE).is_some() {
                values.push(eval.value(&usage.site()));
            }
        });
    }
    values
}

/// The strings and numbers that a value is made of.
fn literals_in(eval: &Evaluation, value: Value) -> Vec<String> {
    let mut texts = Vec::new();
    eval.terms.explore(value, |part, term| {
        texts.extend(eval.terms.as_text(part));
        // The store keeps an object's keys apart from its values.
        if let Term::Object(entries) = term {
            let keys = entries.iter().map(|(key, _)| *key);
            texts.extend(keys.filter_map(|key| eval.terms.as_text(key)));
        }
        true
    });
    texts.retain(|text| !text.is_empty());
    texts
}
