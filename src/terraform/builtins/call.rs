//! One call of a function, with arguments that already have the types of its parameters.

use super::host::Host;
use crate::terraform::values::{Data, Failure, FailureKind, Marks, Outcome, Ty, Val};

pub const INVALID_ARGUMENT: &str = "Invalid function argument";
pub const CALL_FAILS: &str = "Error in function call";

pub type Fallible<T> = Result<T, Box<Failure>>;

pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [Val],
    pub host: &'a Host<'a>,
}

/// Such as "the second argument of `join`".
pub fn argument_name(function: &str, position: usize, count: usize) -> String {
    match ["first", "second", "third", "fourth"].get(position) {
        _ if count == 1 => format!("the argument of `{function}`"),
        Some(ordinal) => format!("the {ordinal} argument of `{function}`"),
        None => format!("argument {} of `{function}`", position + 1),
    }
}

pub fn unsure_text() -> Val {
    Val::unsure_of(Ty::String)
}

pub fn list_of_texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Val {
    let texts = texts.into_iter().map(|text| Val::string(text.as_ref()));
    Val::list(Ty::String, texts)
}

impl<'a> Call<'a> {
    pub fn text(&self, position: usize) -> &'a str {
        self.arguments[position].as_str().unwrap_or_default()
    }

    pub fn number(&self, position: usize) -> f64 {
        self.arguments[position].as_number().unwrap_or_default()
    }

    pub fn whole(&self, position: usize) -> Fallible<i64> {
        let number = self.number(position);
        if number.fract() != 0.0 {
            return Err(self.bad(position, "is not a whole number"));
        }
        Ok(number as i64)
    }

    /// The elements of a list, a tuple or a set.
    pub fn elements(&self, position: usize) -> Fallible<&'a [Val]> {
        (self.arguments[position].as_elements()).ok_or_else(|| self.wrong_type(position, "a list"))
    }

    /// The elements of a list or a tuple.
    pub fn ordered(&self, position: usize) -> Fallible<&'a [Val]> {
        match &self.arguments[position].data {
            Data::Set(..) => Err(self.wrong_type(position, "a list")),
            _ => self.elements(position),
        }
    }

    /// The elements of a list of strings, of which none may be null.
    pub fn texts(&self, position: usize) -> Fallible<Vec<&'a str>> {
        let texts = self.elements(position)?.iter().map(Val::as_str);
        (texts.collect::<Option<_>>()).ok_or_else(|| self.holds_null(position))
    }

    /// The marks on the arguments themselves, without those within them.
    pub fn outer_marks(&self) -> Marks {
        let all = (self.arguments.iter()).fold(Marks::NONE, |all, value| all | value.marks);
        all.secrecy()
    }

    /// Pays for a result that can be much larger than the arguments.
    pub fn built(&self, value: Val) -> Outcome {
        self.host.budget.spend(value.weight());
        Ok(value)
    }

    fn argument(&self, position: usize) -> String {
        argument_name(self.name, position, self.arguments.len())
    }

    /// `problem` goes on from the argument and its value, as "is not a date" does.
    pub fn bad(&self, position: usize, problem: &str) -> Box<Failure> {
        let value = self.arguments[position].shown();
        let detail = format!("{}, `{value}`, {problem}", self.argument(position));
        Failure::new(FailureKind::BadArgument, INVALID_ARGUMENT, detail)
    }

    pub fn holds_null(&self, position: usize) -> Box<Failure> {
        let detail = format!("an element of {} is null", self.argument(position));
        Failure::new(FailureKind::Null, INVALID_ARGUMENT, detail)
    }

    pub fn wrong_type(&self, position: usize, wanted: &str) -> Box<Failure> {
        let given = self.arguments[position].described();
        let detail = format!("{} must be {wanted}, not {given}", self.argument(position));
        Failure::new(FailureKind::WrongType, INVALID_ARGUMENT, detail)
    }

    /// `problem` goes on from the function's name.
    pub fn fails(&self, kind: FailureKind, problem: &str) -> Box<Failure> {
        Failure::new(kind, CALL_FAILS, format!("`{}` {problem}", self.name))
    }
}
