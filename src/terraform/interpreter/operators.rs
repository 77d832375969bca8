//! Arithmetic, comparison and logic.

use super::{Bound, Interpreter};
use crate::terraform::syntax::{Expr, Operator};
use crate::terraform::values::{Failure, FailureKind, Marks, Outcome, Ty, Val, numbers};

const INVALID_OPERAND: &str = "Invalid operand";

impl Interpreter<'_> {
    pub(super) fn not(&self, inner: &Expr, bound: Bound) -> Outcome {
        let operand = self.primitive(inner, &Ty::Bool, INVALID_OPERAND, bound)?;
        Ok(truth(operand.as_bool().map(|value| !value)).marked(operand.marks))
    }

    pub(super) fn binary(
        &self,
        whole: &Expr,
        operator: Operator,
        [left, right]: &[Expr; 2],
        bound: Bound,
    ) -> Outcome {
        if matches!(operator, Operator::And | Operator::Or) {
            return self.logic(operator == Operator::Or, [left, right], bound);
        }
        if matches!(operator, Operator::Eq | Operator::NotEq) {
            let (a, b) = (self.expr(left, bound)?, self.expr(right, bound)?);
            self.budget.spend(a.weight().min(b.weight()));
            let marks = if a.is_null() || b.is_null() {
                a.marks | b.marks
            } else {
                a.deep_marks() | b.deep_marks()
            };
            let answer = a.equals(&b).map(|same| same == (operator == Operator::Eq));
            return Ok(truth(answer).marked(marks.secrecy()));
        }
        let [a, b] = self.operands([left, right], bound)?;
        let marks = a.marks | b.marks;
        let (Some(a), Some(b)) = (a.as_number(), b.as_number()) else {
            let is_arithmetic = arithmetic(operator, 1.0, 1.0).as_number().is_some();
            let ty = if is_arithmetic { Ty::Number } else { Ty::Bool };
            return Ok(Val::unsure_of(ty).marked(marks));
        };
        if operator == Operator::Div && a == 0.0 && b == 0.0 {
            let detail = "zero cannot be divided by zero";
            return Err(Failure::new(
                FailureKind::BadArgument,
                "Operation failed",
                detail,
            ));
        }
        // `-x` is lowered to `0 - x`, with a zero that spans all of it.
        if left.span == whole.span {
            return Ok(Val::number(-b).marked(marks));
        }
        Ok(arithmetic(operator, a, b).marked(marks))
    }

    pub(super) fn operands(
        &self,
        sides: [&Expr; 2],
        bound: Bound,
    ) -> Result<[Val; 2], Box<Failure>> {
        let operand = |side| self.primitive(side, &Ty::Number, INVALID_OPERAND, bound);
        Ok([operand(sides[0])?, operand(sides[1])?])
    }

    /// Either side that is `deciding` gives the result, even if the other fails.
    fn logic(&self, deciding: bool, sides: [&Expr; 2], bound: Bound) -> Outcome {
        let decides = |side: &Outcome| side.as_ref().is_ok_and(|v| v.as_bool() == Some(deciding));
        let left = self.expr(sides[0], bound);
        let right = if decides(&left) {
            self.caught(|| self.expr(sides[1], bound)).0
        } else {
            self.expr(sides[1], bound)
        };
        let marks = (left.iter().chain(&right)).fold(Marks::NONE, |all, side| all | side.marks);
        let unsure = Val::unsure_of(Ty::Bool).marked(marks.secrecy());
        // Since Terraform 1.12, a null here counts as false at some times and fails at others.
        if left.iter().chain(&right).any(Val::is_null) {
            self.may_have_failed.set(true);
            return Ok(unsure);
        }
        let are_evaluated = [left.is_ok(), right.is_ok()];
        let operands = [(left, sides[0]), (right, sides[1])].map(|(value, side)| {
            (self.required(&value?, &Ty::Bool, INVALID_OPERAND)).map_err(|f| f.at(side.span))
        });
        let has_wrong_type = (0..2).any(|side| are_evaluated[side] && operands[side].is_err());
        let is_decided = operands.iter().any(decides);
        let is_open = operands.iter().flatten().any(Val::is_unsure);
        let answer = match operands.into_iter().find_map(Result::err) {
            _ if is_decided && has_wrong_type => {
                self.may_have_failed.set(true);
                return Ok(unsure);
            }
            _ if is_decided => deciding,
            Some(failure) if is_open => {
                self.doubt(failure);
                return Ok(unsure);
            }
            Some(failure) => return Err(failure),
            None if is_open => return Ok(unsure),
            None => !deciding,
        };
        Ok(Val::bool(answer).marked(marks.secrecy()))
    }
}

fn truth(answer: Option<bool>) -> Val {
    answer.map_or(Val::unsure_of(Ty::Bool), Val::bool)
}

pub(super) fn arithmetic(operator: Operator, a: f64, b: f64) -> Val {
    match operator {
        Operator::Plus => numbers::add(a, b),
        Operator::Minus => numbers::add(a, -b),
        Operator::Mul => numbers::multiply(a, b),
        Operator::Div => numbers::divide(a, b),
        Operator::Mod => numbers::remainder(a, b),
        Operator::Less => Val::bool(a < b),
        Operator::LessEq => Val::bool(a <= b),
        Operator::Greater => Val::bool(a > b),
        Operator::GreaterEq => Val::bool(a >= b),
        Operator::Eq | Operator::NotEq | Operator::And | Operator::Or => Val::unsure_of(Ty::Bool),
    }
}
