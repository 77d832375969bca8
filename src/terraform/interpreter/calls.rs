//! Function calls.

use super::{Bound, Interpreter};
use crate::terraform::syntax::Call;
use crate::terraform::values::{Outcome, Val};

impl Interpreter<'_> {
    pub(super) fn call(&self, call: &Call, bound: Bound) -> Outcome {
        match (&*call.name, &call.arguments[..]) {
            ("try", attempts) => return self.first_success(attempts, bound),
            ("can", [attempt]) => return Ok(self.succeeds(attempt, bound)),
            _ => {}
        }
        let arguments = self.all(&call.arguments, bound)?;
        self.may_have_failed.set(true);
        let hiding = Val::tuple(arguments.clone()).deep_marks().hiding();
        (self.scope.call(&call.name, &arguments)).unwrap_or(Ok(Val::unsure().marked(hiding)))
    }
}
