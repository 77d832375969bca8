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
use crate::terraform::terms::Term;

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
        let sources = program.with_value_sources(blocks);
        let mut secrets = Vec::new();
        let mut has_secret_source = false;
        for &node in &sources {
            let declaration = program.declaration(node);
            if declaration.is_sensitive() {
                let literals = literals_in_value(eval, node);
                // Most sensitive variables get their value from outside, so it is in no file.
                has_secret_source |= declaration.kind != Kind::Variable || !literals.is_empty();
                secrets.extend(literals);
            }
            has_secret_source |= program.is_private(node);
        }
        if !has_secret_source {
            return Self::NONE;
        }

        let (mut literals, mut attributes) = (Texts::default(), Texts::default());
        for node in sources {
            let is_secret = program.declaration(node).is_sensitive() || program.is_private(node);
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
        for secret in &secrets {
            literals.remove(secret);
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

/// The strings and numbers that a declaration's value is made of. A variable of the root has no
/// value but its default.
fn literals_in_value(eval: &Evaluation, node: Node) -> Vec<String> {
    let mut texts = Vec::new();
    let is_variable = eval.program.declaration(node).kind == Kind::Variable;
    let default = is_variable.then(|| eval.default_of(node)).flatten();
    for value in [eval.value_of(node)].into_iter().chain(default) {
        eval.terms.explore(value, |part, term| {
            texts.extend(eval.terms.as_text(part));
            // The store keeps an object's keys apart from its values.
            if let Term::Object(entries) = term {
                let keys = entries.iter().map(|(key, _)| *key);
                texts.extend(keys.filter_map(|key| eval.terms.as_text(key)));
            }
            true
        });
    }
    texts.retain(|text| !text.is_empty());
    texts
}
