//! String templates.

use super::{Bound, Interpreter};
use crate::terraform::syntax::{Expr, ExprKind};
use crate::terraform::values::{MAX_STRING_BYTES, Marks, Outcome, Ty, Val};

/// Most texts are names or ARNs, which then need no second allocation.
const USUAL_BYTES: usize = 128;

impl Interpreter<'_> {
    pub(super) fn template(&self, parts: &[Expr], bound: Bound) -> Outcome {
        if let [only] = parts {
            return self.expr(only, bound);
        }
        let mut text = Some(String::with_capacity(USUAL_BYTES));
        let mut marks = Marks::NONE;
        for part in parts {
            let value;
            let piece = match &part.kind {
                ExprKind::String(literal) => Some(&**literal),
                _ => {
                    let title = "Invalid template interpolation value";
                    value = self.primitive(part, &Ty::String, title, bound)?;
                    marks |= value.marks;
                    value.as_str()
                }
            };
            match (&mut text, piece) {
                (Some(text), Some(piece)) if text.len() <= MAX_STRING_BYTES => {
                    self.budget.spend_on_bytes(piece.len());
                    text.push_str(piece);
                }
                _ => text = None,
            }
        }
        let value = text.map_or_else(|| Val::unsure_of(Ty::String), |text| Val::string(&text));
        Ok(value.marked(marks))
    }
}
