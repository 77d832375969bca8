//! Function calls.

use super::{Bound, Interpreter};
use crate::terraform::builtins::{self, Host};
use crate::terraform::syntax::Call;
use crate::terraform::values::{Failure, FailureKind, Marks, Outcome, Val};

impl Interpreter<'_> {
    pub(super) fn call(&self, call: &Call, bound: Bound) -> Outcome {
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        match (name, &call.arguments[..]) {
            // `convert` takes a type, which is no value.
            ("try" | "can" | "convert", [first, ..]) if call.spreads || name == "convert" => {
                let (first, _) = self.caught(|| self.expr(first, bound));
                return Ok(self.unknown_result(first.ok().as_slice()));
            }
            ("try", attempts) => return self.first_success(attempts, bound),
            ("can", [attempt]) => return Ok(self.succeeds(attempt, bound)),
            _ => {}
        }
        let mut arguments = self.all(&call.arguments, bound)?;
        if let Some(last) = arguments.pop_if(|_| call.spreads) {
            if last.is_unsure() {
                arguments.push(last);
                return Ok(self.unknown_result(&arguments));
            }
            arguments.extend(self.spread(&last)?);
        }
        if let Some(outcome) = self.scope.call(name, &arguments) {
            let is_sure = outcome.as_ref().is_ok_and(Val::is_wholly_sure);
            self.may_have_failed.update(|may| may || !is_sure);
            return outcome;
        }
        let host = Host {
            files: self.scope.files(),
            budget: self.budget,
            unreadable: &|path, error| self.scope.unreadable(path, error),
        };
        match (name, &arguments[..]) {
            ("templatefile", [path, variables]) => self.template_file(path, variables, &host),
            ("templatestring", [text, variables]) => self.template_string(text, variables),
            _ => {
                let answer = builtins::call(name, &arguments, &host)?;
                self.may_have_failed.update(|may| may || answer.may_fail);
                Ok(answer.value)
            }
        }
    }

    pub(super) fn unknown_result(&self, arguments: &[Val]) -> Val {
        self.may_have_failed.set(true);
        let marks = (arguments.iter()).fold(Marks::NONE, |all, value| all | value.deep_marks());
        Val::unsure().marked(marks.hiding())
    }

    /// The arguments that `list...` stands for.
    fn spread(&self, list: &Val) -> Result<Vec<Val>, Box<Failure>> {
        let Some(elements) = list.as_elements() else {
            let kind = if list.is_null() {
                FailureKind::Null
            } else {
                FailureKind::WrongType
            };
            let detail = format!("`...` needs a list, not {}", list.described());
            return Err(Failure::new(
                kind,
                "Invalid expanding argument value",
                detail,
            ));
        };
        self.budget.spend(elements.len());
        let with_marks = |element: &Val| element.clone().marked(list.marks);
        Ok(elements.iter().map(with_marks).collect())
    }
}
