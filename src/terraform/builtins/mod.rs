//! Terraform's built-in functions, on values. `try`, `can` and the templates evaluate code, so the
//! interpreter has those.

mod call;
mod conversions;
mod dates;
mod encodings;
mod files;
mod format;
mod host;
mod json;
mod lists;
mod maps;
mod networks;
mod numbers;
mod patterns;
mod sets;
mod table;
mod text;
mod yaml;

pub use call::{INVALID_ARGUMENT, unsure_text};
pub use files::read_text;
pub use host::{Files, Host, NoFiles};
pub use yaml::read_yaml;

use super::values::{
    CHECKOUT, Data, Failure, FailureKind, MAX_WEIGHT, Marks, Outcome, Ty, Val, convert,
};
use call::Call;
use table::{Needs, Parameter, Row};

/// What a call gives, and whether it may fail for something that an unsure argument can be.
pub struct Answer {
    pub value: Val,
    pub may_fail: bool,
}

/// When a function's result is surely unknown in a plan.
pub enum Unknowns {
    /// It is a new one each time.
    Always,
    FromAnyPart,
    FromAnyArgument,
    /// It may pass over the other arguments.
    FromFirstArgument,
}

pub fn unknowns(name: &str) -> Unknowns {
    match (name, table::row(name).map(|row| row.needs)) {
        ("bcrypt" | "timestamp" | "uuid", _) => Unknowns::Always,
        ("lookup" | "coalesce" | "coalescelist", _) => Unknowns::FromFirstArgument,
        ("join", _) | (_, Some(Needs::Values | Needs::ValuesOrPaths)) => Unknowns::FromAnyPart,
        _ => Unknowns::FromAnyArgument,
    }
}

/// A function that we do not know gives an unsure value.
pub fn call(name: &str, given: &[Val], host: &Host) -> Result<Answer, Box<Failure>> {
    let deep_marks = (given.iter()).fold(Marks::NONE, |all, value| all | value.deep_marks());
    let unsure = |ty: Ty| Answer {
        value: Val::unsure_of(ty).marked(deep_marks.hiding()),
        may_fail: true,
    };
    let Some(row) = table::row(name) else {
        return Ok(unsure(Ty::Any));
    };
    // A function may join its arguments before the limit on one value is looked at.
    if given.iter().map(Val::weight).sum::<usize>() > 2 * MAX_WEIGHT {
        return Ok(unsure(row.gives.ty()));
    }
    let arguments = prepare(name, &row, given, host)?;
    if !arguments.iter().all(|argument| row.can_use(argument)) {
        return Ok(unsure(row.gives.ty()));
    }
    let is_loose = |argument: &Val| match row.needs {
        Needs::Nothing => argument.is_loose(),
        _ => argument.marks.contains(Marks::LOOSE),
    };
    let has_loose = arguments.iter().any(is_loose);
    let call = Call {
        name,
        arguments: &arguments,
        host,
    };
    let value = match (row.compute)(&call) {
        Ok(value) if !shows_made_up_path(&value) => value,
        Err(failure) if failure.kind != FailureKind::WrongType || !has_loose => {
            return Err(failure);
        }
        _ => return Ok(unsure(row.gives.ty())),
    };
    let is_in_doubt = match row.needs {
        Needs::Values | Needs::ValuesOrPaths => !value.is_wholly_sure(),
        Needs::Shapes | Needs::Nothing => value.is_unsure(),
    };
    let may_fail = is_in_doubt || has_loose || arguments.iter().any(Val::is_unsure);
    let mut marks = match row.minds_marks {
        true if value.is_unsure() => deep_marks.hiding(),
        true => Marks::NONE,
        false => deep_marks.secrecy(),
    };
    if has_loose && row.needs == Needs::Shapes && row.gives.ty() == Ty::Any {
        marks |= Marks::LOOSE;
    }
    Ok(Answer {
        value: value.marked(marks),
        may_fail,
    })
}

impl Row {
    fn can_use(&self, argument: &Val) -> bool {
        match self.needs {
            Needs::Nothing => true,
            Needs::Shapes => !matches!(argument.data, Data::Unsure(_) | Data::Open(_)),
            Needs::Values | Needs::ValuesOrPaths => {
                argument.is_wholly_sure()
                    && !argument.is_loose()
                    && (self.needs == Needs::ValuesOrPaths || !argument.names_checkout())
            }
        }
    }
}

/// Whether a part of the checkout's path has become ordinary text.
fn shows_made_up_path(value: &Val) -> bool {
    let name = CHECKOUT.trim_start_matches('/');
    value.as_str().is_some_and(|text| text.contains(name)) && !value.names_checkout()
}

/// Counts the arguments, and converts each to the type of its parameter.
fn prepare(name: &str, row: &Row, given: &[Val], host: &Host) -> Result<Vec<Val>, Box<Failure>> {
    let wanted = row.parameters.len();
    if given.len() < wanted || (given.len() > wanted && row.rest.is_none()) {
        let title = if given.len() < wanted {
            "Not enough function arguments"
        } else {
            "Too many function arguments"
        };
        let at_least = if row.rest.is_some() { "at least " } else { "" };
        let plural = if wanted == 1 { "" } else { "s" };
        let detail = format!(
            "`{name}` takes {at_least}{wanted} argument{plural}, and gets {}",
            given.len()
        );
        return Err(Failure::new(FailureKind::ArgumentCount, title, detail));
    }
    let parameters = row.parameters.iter().chain(row.rest.iter().cycle());
    (given.iter().zip(parameters).enumerate())
        .map(|(position, (value, parameter))| {
            let is_gone_through = parameter.ty() != Ty::Any
                || matches!(row.needs, Needs::Values | Needs::ValuesOrPaths);
            host.budget
                .spend(if is_gone_through { value.weight() } else { 1 });
            as_parameter(value, *parameter).map_err(|mut failure| {
                let argument = call::argument_name(name, position, given.len());
                failure.detail = match failure.kind {
                    FailureKind::Null => format!("{argument} is null"),
                    _ => format!("for {argument}, {}", failure.detail),
                };
                failure.titled(INVALID_ARGUMENT)
            })
        })
        .collect()
}

fn as_parameter(value: &Val, parameter: Parameter) -> Outcome {
    if value.is_null() && parameter != Parameter::AnyOrNull {
        return Err(Failure::new(FailureKind::Null, INVALID_ARGUMENT, "").about(value));
    }
    convert(value, &parameter.ty())
}
