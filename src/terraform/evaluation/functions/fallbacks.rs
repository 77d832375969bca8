//! The functions that fall back from one argument to the next.

use super::lists;
use crate::terraform::evaluation::Evaluation;
use crate::terraform::terms::{Cause, Function, Value};

pub fn can(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    eval.plainly_works(*arguments.first()?).map(Value::from)
}

pub fn try_each(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [] => Some(eval.terms.failure(Cause::NothingToChoose(Function::Try))),
        // `try` around a partly unknown value is wholly unknown, so it has to stay.
        [first, ..] if eval.terms.may_wait_for_apply(*first) => None,
        [only] => Some(*only),
        [first, ..] if eval.plainly_works(*first)? => Some(*first),
        [_, rest @ ..] => Some(eval.call(Function::Try, rest.to_vec())),
    }
}

pub fn coalesce(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [] => Some(
            eval.terms
                .failure(Cause::NothingToChoose(Function::Coalesce)),
        ),
        [first, rest @ ..] if eval.terms.is_blank(*first) => {
            Some(eval.call(Function::Coalesce, rest.to_vec()))
        }
        [first, rest @ ..] if rest.is_empty() || eval.terms.is_spelled_out(*first) => Some(*first),
        _ => None,
    }
}

pub fn coalesce_list(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [] => Some(
            eval.terms
                .failure(Cause::NothingToChoose(Function::CoalesceList)),
        ),
        [first, rest @ ..] if lists::elements(eval, *first)?.is_empty() => {
            Some(eval.call(Function::CoalesceList, rest.to_vec()))
        }
        [first, ..] => Some(*first),
    }
}
