//! Evaluates an expression as Terraform does, given the values of its names.

mod calls;
mod choices;
mod declared;
mod loops;
mod naming;
mod operators;
#[cfg(test)]
mod oracle_tests;
mod rendering;
mod templates;
mod traversal;
mod tree_files;

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

pub use super::builtins::{Files, NoFiles};
pub use declared::{conform, optional_defaults};
pub use tree_files::TreeFiles;

use super::budget::Budget;
use super::syntax::{Expr, ExprKind, ParseError, Step};
use super::values::{Data, Digest, Failure, FailureKind, Marks, Outcome, Ty, Val, convert};

/// The memory that one unit of a value's weight takes, roughly.
const BYTES_PER_WEIGHT: usize = 32;
/// Lighter results are too many to count, and too small to matter.
const MIN_STORED_WEIGHT: usize = 10_000;

pub trait Scope {
    /// The value of a name that no `for` binds, and the steps that are left.
    fn lookup<'s>(&self, name: &str, steps: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>>;

    /// A function of the scope's own. It is asked first.
    fn call(&self, _name: &str, _arguments: &[Val]) -> Option<Outcome> {
        None
    }

    fn files(&self) -> &dyn Files;

    fn budget(&self) -> &Budget;

    /// Whether unsure results get symbols, as they do in a plan.
    fn gives_symbols(&self) -> bool {
        false
    }

    /// A failure in code that may or may not be reached, such as a branch under an unsure test,
    /// and that no `try` or `can` would catch.
    fn doubt(&self, _failure: Box<Failure>) {}

    /// A file of data or a template that Terraform may be able to read, though we cannot.
    fn unreadable(&self, _path: &str, _error: &ParseError) {}
}

pub fn evaluate(expr: &Expr, scope: &dyn Scope) -> Outcome {
    let budget = scope.budget();
    let before = budget.steps_spent();
    let value = Interpreter::new(scope).unlisted(expr, None)?;
    // What it holds anew is no more than its weight, and no more than the work that made it.
    let work = (budget.steps_spent() - before) as usize;
    if work >= MIN_STORED_WEIGHT && value.weight() >= MIN_STORED_WEIGHT {
        budget.store(work.min(value.weight()) * BYTES_PER_WEIGHT);
    }
    Ok(value)
}

/// Evaluates with no names and no files, as in a tfvars file.
pub fn constant(expr: &Expr, budget: &Budget) -> Outcome {
    evaluate(expr, &Constants(budget))
}

struct Constants<'a>(&'a Budget);

impl Scope for Constants<'_> {
    fn lookup<'s>(&self, name: &str, _: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>> {
        let detail = format!("`{name}` is a name, and only constants can stand here");
        Err(Failure::new(
            FailureKind::NotConstant,
            "Variables not allowed",
            detail,
        ))
    }

    fn files(&self) -> &dyn Files {
        &NoFiles
    }

    fn budget(&self) -> &Budget {
        self.0
    }
}

/// A name that a `for` binds.
struct Binding<'b> {
    name: &'b str,
    value: &'b Val,
    outer: Bound<'b>,
}

type Bound<'b> = Option<&'b Binding<'b>>;

struct Interpreter<'a> {
    scope: &'a dyn Scope,
    budget: &'a Budget,
    /// A failure here is dropped, as in `try` or in a branch that is not taken.
    is_caught: Cell<bool>,
    /// Something has been done that fails for some of what an unsure value can be.
    may_have_failed: Cell<bool>,
    /// How many templates are being rendered, one within the other.
    template_depth: usize,
    /// Where symbols are given: the operands so far of each expression that is being evaluated.
    operands: Option<RefCell<SmallVec<[Val; 8]>>>,
    /// Stands for the instances that have been read and may not exist. `try` and `can` tell that.
    missable: Cell<Option<Digest>>,
}

impl<'a> Interpreter<'a> {
    fn new(scope: &'a dyn Scope) -> Self {
        Self {
            scope,
            budget: scope.budget(),
            is_caught: Cell::new(false),
            may_have_failed: Cell::new(false),
            template_depth: 0,
            operands: scope.gives_symbols().then(RefCell::default),
            missable: Cell::new(None),
        }
    }

    fn expr(&self, expr: &Expr, bound: Bound) -> Outcome {
        let outcome = self.unlisted(expr, bound);
        self.list_as_operand(&outcome);
        outcome
    }

    /// Evaluates an expression that need not be the operand of another.
    #[inline]
    fn unlisted(&self, expr: &Expr, bound: Bound) -> Outcome {
        // These neither fail nor need a symbol.
        if let ExprKind::Null | ExprKind::Bool(_) | ExprKind::String(_) = expr.kind {
            self.budget.spend(1);
            return self.of_kind(expr, bound);
        }
        let outcome = (self.budget).deeper(|| self.naming(expr, || self.of_kind(expr, bound)));
        outcome.map_err(|failure| failure.at(expr.span))
    }

    fn of_kind(&self, expr: &Expr, bound: Bound) -> Outcome {
        match &expr.kind {
            ExprKind::Null => Ok(Val::null()),
            ExprKind::Bool(value) => Ok(Val::bool(*value)),
            ExprKind::Number(number) => Ok(Val::number(*number)),
            ExprKind::String(text) => {
                self.budget.spend_on_bytes(text.len());
                Ok(Val::shared_string(text))
            }
            ExprKind::Template(parts) => self.template(parts, bound),
            ExprKind::Tuple(parts) => self.all(parts, bound).map(Val::tuple),
            ExprKind::Object(entries) => self.object(entries, bound),
            ExprKind::Name(_) => self.traversal(expr, &[], bound),
            ExprKind::Traversal(base, steps) => self.traversal(base, steps, bound),
            ExprKind::Call(call) => self.call(call, bound),
            ExprKind::Not(inner) => self.not(inner, bound),
            ExprKind::Binary(operator, sides) => self.binary(expr, *operator, sides, bound),
            ExprKind::Conditional(parts) => self.conditional(parts, bound),
            ExprKind::For(each) => self.each(each, bound),
            ExprKind::Parenthesis(inner) => self.expr(inner, bound),
        }
    }

    fn all(&self, exprs: &[Expr], bound: Bound) -> Result<Vec<Val>, Box<Failure>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.expr(expr, bound)?);
        }
        Ok(values)
    }

    fn object(&self, entries: &[(Expr, Expr)], bound: Bound) -> Outcome {
        let mut attributes = Vec::with_capacity(entries.len());
        let (mut marks, mut hiding) = (Marks::NONE, Marks::NONE);
        for (key, value) in entries {
            let key = self.primitive(key, &Ty::String, "Incorrect key type", bound)?;
            let value = self.expr(value, bound)?;
            marks |= key.marks;
            hiding |= value.deep_marks().hiding();
            // Whatever its one key is, it converts to a map only if the value does.
            if entries.len() == 1 && key.is_unsure() && !value.deep_marks().contains(Marks::LOOSE) {
                let like_a_map = Val::unsure_of(Ty::map(value.ty())).marked(Marks::LOOSE);
                return Ok(like_a_map.marked(marks.hiding() | hiding));
            }
            if let Data::String(key) = key.data {
                attributes.push((key, value));
            }
        }
        if attributes.len() < entries.len() {
            return Ok(Val::unsure().marked(marks.hiding() | hiding));
        }
        Ok(Val::object(attributes).marked(marks))
    }

    /// Evaluates what must be a string, a number or a bool, and not null.
    fn primitive(&self, expr: &Expr, ty: &Ty, title: &'static str, bound: Bound) -> Outcome {
        let value = self.expr(expr, bound)?;
        match (&value.data, ty) {
            (Data::String(_), Ty::String) => return Ok(value),
            (Data::Bool(_), Ty::Bool) if value.marks == Marks::NONE => return Ok(value),
            _ => {}
        }
        self.required(&value, ty, title)
            .map_err(|failure| failure.at(expr.span))
    }

    fn required(&self, value: &Val, ty: &Ty, title: &'static str) -> Outcome {
        if value.is_null() {
            let detail = format!("{} is required, and this is null", ty.noun());
            return Err(Failure::new(FailureKind::Null, title, detail));
        }
        let converted = convert(value, ty).map_err(|failure| failure.titled(title))?;
        if converted.is_unsure() {
            self.may_have_failed.set(true);
        }
        Ok(converted)
    }

    /// Runs work whose failure is dropped. It also tells whether a success may be a failure.
    fn caught(&self, work: impl FnOnce() -> Outcome) -> (Outcome, bool) {
        let outer = (self.is_caught.replace(true), self.may_have_failed.take());
        let outcome = work();
        self.is_caught.set(outer.0);
        (outcome, self.may_have_failed.replace(outer.1))
    }

    /// Takes note of a failure in code that may or may not be reached.
    fn doubt(&self, failure: Box<Failure>) {
        self.may_have_failed.set(true);
        if !self.is_caught.get() {
            self.scope.doubt(failure);
        }
    }
}
