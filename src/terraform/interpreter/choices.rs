//! Conditionals, `try` and `can`.

use super::{Bound, Interpreter};
use crate::terraform::syntax::{Expr, ExprKind, Span, Step};
use crate::terraform::values::{
    Data, Failure, FailureKind, Marks, Outcome, Ty, Val, convert, unify,
};

const INCONSISTENT: &str = "Inconsistent conditional result types";

impl Interpreter<'_> {
    pub(super) fn conditional(&self, [test, yes, no]: &[Expr; 3], bound: Bound) -> Outcome {
        let whole = test.span.to(no.span);
        let test = self.primitive(test, &Ty::Bool, "Incorrect condition type", bound)?;
        let Some(is_true) = test.as_bool() else {
            return Ok(self.either([yes, no], whole, bound)?.marked(test.marks));
        };
        let (taken, other) = if is_true { (yes, no) } else { (no, yes) };
        let value = self.expr(taken, bound)?;
        // The other branch still has a say in the type.
        let (other_value, other_may_fail) = self.caught(|| self.expr(other, bound));
        let other_value = match other_value {
            Ok(other) if other_may_fail && !other.is_unsure() => other.marked(Marks::LOOSE),
            Ok(other) if other_may_fail => Val::unsure().marked(other.marks.hiding()),
            Ok(other) => other,
            Err(_) if has_no_type_on_failure(other) => return Ok(value.marked(test.marks)),
            Err(_) => Val::unsure(),
        };
        let marks = test.marks
            | if other_may_fail {
                other_value.marks.hiding()
            } else {
                other_value.marks.secrecy()
            };
        let branches = if is_true {
            [&value, &other_value]
        } else {
            [&other_value, &value]
        };
        let common = match self.common_type(branches) {
            // A branch that fails has no type to disagree with.
            Err(_) if other_may_fail => {
                self.may_have_failed.set(true);
                None
            }
            common => common?,
        };
        let converted = match common {
            Some(ty) if ty == value.ty() => value,
            Some(ty) => {
                self.budget.spend(value.weight());
                let converted =
                    convert(&value, &ty).map_err(|failure| failure.titled(INCONSISTENT))?;
                self.may_have_failed
                    .update(|may| may || ty.has_any() || converted.is_unsure());
                converted
            }
            None if is_bare_null(&other_value) => value,
            None if self.may_change_as_a_set(&value, &other_value.ty()) => {
                Val::unsure().marked(value.deep_marks().hiding())
            }
            None => value.marked(Marks::LOOSE),
        };
        Ok(converted.marked(marks))
    }

    /// Beside a set, a tuple becomes one, with another order and perhaps fewer elements.
    fn may_change_as_a_set(&self, value: &Val, other: &Ty) -> bool {
        let Some(elements @ [_, _, ..]) = value.as_elements() else {
            return false;
        };
        match other {
            Ty::Set(_) => true,
            Ty::Any if matches!(value.data, Data::Tuple(_)) => {
                self.budget.spend(value.weight());
                let as_set = convert(value, &Ty::set(Ty::Any));
                as_set.is_ok_and(|set| set.as_elements() != Some(elements))
            }
            _ => false,
        }
    }

    /// The result under an unsure test.
    fn either(&self, branches: [&Expr; 2], whole: Span, bound: Bound) -> Outcome {
        let [yes, no] = branches.map(|branch| {
            self.expr(branch, bound).unwrap_or_else(|failure| {
                self.doubt(failure);
                Val::unsure()
            })
        });
        let marks =
            (yes.marks | no.marks).secrecy() | (yes.deep_marks() | no.deep_marks()).hiding();
        let ty = self.common_type([&yes, &no]).unwrap_or_else(|failure| {
            self.doubt(failure.at(whole));
            None
        });
        Ok(Val::unsure_of(ty.unwrap_or(Ty::Any)).marked(marks))
    }

    /// None if it is in doubt.
    fn common_type(&self, [yes, no]: [&Val; 2]) -> Result<Option<Ty>, Box<Failure>> {
        if yes.is_loose() || no.is_loose() {
            let has_null = is_bare_null(yes) || is_bare_null(no);
            self.may_have_failed.update(|may| may || !has_null);
            return Ok(None);
        }
        let types = [yes.ty(), no.ty()];
        match &types {
            [Ty::Any, ty] | [ty, Ty::Any] => return Ok(Some(ty.clone())),
            _ => self.budget.spend(yes.weight() + no.weight()),
        }
        let Some(ty) = unify(&types) else {
            let (yes, no) = (types[0].noun(), types[1].noun());
            let detail = if yes == no {
                format!("each branch is {yes}, but their parts have no type in common")
            } else {
                format!("one branch is {yes} and the other {no}")
            };
            return Err(Failure::new(
                FailureKind::InconsistentBranches,
                INCONSISTENT,
                detail,
            ));
        };
        Ok(Some(ty))
    }

    pub(super) fn first_success(&self, attempts: &[Expr], bound: Bound) -> Outcome {
        let mut hiding = Marks::NONE;
        let mut is_unsure = false;
        for attempt in attempts {
            match self.caught(|| self.expr(attempt, bound)) {
                (Ok(value), false) if !is_unsure => return Ok(value),
                (Ok(value), false) => {
                    return Ok(Val::unsure().marked(hiding | value.deep_marks().hiding()));
                }
                (Ok(value), true) => {
                    is_unsure = true;
                    hiding |= value.deep_marks().hiding();
                }
                (Err(_), _) => {}
            }
        }
        if is_unsure {
            self.may_have_failed.set(true);
            return Ok(Val::unsure().marked(hiding));
        }
        let detail = "every argument of `try` fails";
        Err(Failure::new(
            FailureKind::BadArgument,
            "Error in function call",
            detail,
        ))
    }

    pub(super) fn succeeds(&self, attempt: &Expr, bound: Bound) -> Val {
        match self.caught(|| self.expr(attempt, bound)) {
            (Ok(_), true) => Val::unsure_of(Ty::Bool),
            (outcome, _) => Val::bool(outcome.is_ok()),
        }
    }
}

fn is_bare_null(value: &Val) -> bool {
    value.data == Data::Null(Ty::Any) && !value.is_loose()
}

/// Terraform gives a failed `a.b` or `f(a)` no type, but a failed `[a.b]` is still a tuple.
fn has_no_type_on_failure(expr: &Expr) -> bool {
    match &expr.unwrapped().kind {
        ExprKind::Call(call) => call.arguments.iter().all(|part| part.span != expr.span),
        ExprKind::Traversal(base, steps) => {
            !steps.iter().any(Step::is_splat)
                && (matches!(base.kind, ExprKind::Name(_)) || has_no_type_on_failure(base))
        }
        _ => false,
    }
}
