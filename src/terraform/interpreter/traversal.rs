//! Names, attributes, indexes and splats.

use super::{Bound, Interpreter};
use crate::terraform::syntax::{Expr, ExprKind, Step, StepKind};
use crate::terraform::values::{Data, Failure, FailureKind, Form, Marks, Outcome, Ty, Val};

const INVALID_INDEX: &str = "Invalid index";
const UNSUPPORTED_ATTRIBUTE: &str = "Unsupported attribute";

impl Interpreter<'_> {
    pub(super) fn traversal(&self, base: &Expr, steps: &[Step], bound: Bound) -> Outcome {
        let ExprKind::Name(name) = &base.kind else {
            return self.steps(self.expr(base, bound)?, steps, 0, bound);
        };
        let mut bindings = std::iter::successors(bound, |binding| binding.outer);
        let (value, rest) = match bindings.find(|binding| binding.name == &**name) {
            Some(binding) => (binding.value.clone(), steps),
            None => self.scope.lookup(name, steps)?,
        };
        // A symbol stands for a value that was had without failure.
        if value.is_unsure() && value.symbol.is_none() {
            self.may_have_failed.set(true);
        }
        self.steps(value, rest, steps.len() - rest.len(), bound)
    }

    /// `first` is the position of the first of these steps in the whole traversal.
    fn steps(&self, mut value: Val, steps: &[Step], first: usize, bound: Bound) -> Outcome {
        let mut position = 0;
        while let Some(step) = steps.get(position) {
            self.budget.spend(1);
            let here = first + position;
            position += 1;
            if value.is_unsure() {
                self.may_have_failed.set(true);
            }
            let next = match &step.kind {
                StepKind::Attribute(name) => self.attribute(&value, name),
                StepKind::Index(key) => self.named_index(&value, &self.expr(key, bound)?),
                StepKind::LegacyIndex(key) => self.named_index(&value, &Val::number(*key as f64)),
                StepKind::Splat | StepKind::LegacySplat => {
                    let (reach, _) = step.split_reach(&steps[position..]);
                    position += reach.len();
                    let each = |each| self.steps(each, reach, here + 1, bound);
                    (self.splat(&value, each)).map(|found| self.name_splat(&value, each, found))
                }
            };
            value = next.map_err(|mut failure| {
                if failure.span.is_none() {
                    failure.step.get_or_insert(here);
                }
                failure
            })?;
        }
        Ok(value)
    }

    /// `try` swallows many of these, so they are put in words only if somebody may read them.
    fn refuse(
        &self,
        kind: FailureKind,
        title: &'static str,
        detail: impl FnOnce() -> String,
    ) -> Box<Failure> {
        let detail = if self.is_caught.get() {
            String::new()
        } else {
            detail()
        };
        Failure::new(kind, title, detail)
    }

    fn attribute(&self, value: &Val, name: &str) -> Outcome {
        if let Some(found) = self.member(value, name) {
            if self.is_naming() && found.has_anonymous() {
                return Ok(self.name_step(value, &Val::string(name), found));
            }
            return Ok(found);
        }
        let (kind, title) = match &value.data {
            Data::Null(_) => (
                FailureKind::Null,
                "Attempt to get attribute from null value",
            ),
            Data::Map(..) => (FailureKind::NoSuchKey, "Missing map element"),
            Data::Object(_) | Data::Unsure(Ty::Object(_)) => {
                (FailureKind::NoSuchAttribute, UNSUPPORTED_ATTRIBUTE)
            }
            _ => (FailureKind::WrongType, UNSUPPORTED_ATTRIBUTE),
        };
        let failure = self.refuse(kind, title, || match &value.data {
            Data::Null(_) => format!("the value is null, so it has no `{name}`"),
            Data::Map(..) => format!("the map has no key `{name}`"),
            Data::Object(_) | Data::Unsure(Ty::Object(_)) => {
                format!("the object has no attribute `{name}`")
            }
            _ => format!(
                "the value is {}, which has no attribute `{name}`",
                value.described()
            ),
        });
        if self.is_caught.get() {
            return Err(failure);
        }
        Err(failure.lacking(value, &Val::string(name)))
    }

    fn member(&self, value: &Val, name: &str) -> Option<Val> {
        let ty = match &value.data {
            Data::Unsure(Ty::Any) => Ty::Any,
            Data::Unsure(Ty::Map(element)) => (**element).clone(),
            Data::Unsure(Ty::Object(attributes)) => attributes.get(name)?.clone(),
            Data::Open(open) => {
                if let Some(told) = open.read_told(name) {
                    return Some(told.marked(value.marks));
                }
                let found = (open.rest)(name).marked(value.marks);
                let is_there = matches!(found.form(), Form::Attribute { .. } | Form::Unknown(_));
                self.may_have_failed.update(|may| may || !is_there);
                return Some(found);
            }
            _ => return value.get(name),
        };
        Some(Val::unsure_of(ty).marked(value.marks))
    }

    fn named_index(&self, value: &Val, key: &Val) -> Outcome {
        Ok(self.name_step(value, key, self.index(value, key)?))
    }

    fn index(&self, value: &Val, key: &Val) -> Outcome {
        let key_type = match &value.data {
            Data::Null(_) => {
                let detail = || format!("the value is null, so it has no `[{}]`", key.shown());
                let failure = self.refuse(FailureKind::Null, "Attempt to index null value", detail);
                return Err(failure.lacking(value, key));
            }
            Data::Unsure(Ty::Any) if !key.is_null() => {
                return Ok(Val::unsure().marked(value.marks | key.marks.hiding()));
            }
            Data::Tuple(_) | Data::List(..) | Data::Unsure(Ty::Tuple(_) | Ty::List(_)) => {
                Ty::Number
            }
            Data::Object(_) | Data::Map(..) | Data::Open(_) => Ty::String,
            Data::Unsure(Ty::Any | Ty::Object(_) | Ty::Map(_)) => Ty::String,
            // It may have become a list.
            Data::Set(..) if value.marks.contains(Marks::LOOSE) => {
                self.may_have_failed.set(true);
                return Ok(Val::unsure().marked(value.deep_marks().hiding()));
            }
            _ => {
                let detail = || format!("the value is {}, which has no index", value.described());
                let failure = self.refuse(FailureKind::WrongType, INVALID_INDEX, detail);
                return Err(failure.lacking(value, key));
            }
        };
        let key = (self.required(key, &key_type, INVALID_INDEX))
            .map_err(|failure| failure.lacking(value, key))?;
        let found = match &key.data {
            Data::String(name) => self.member(value, name),
            Data::Number(position) => element_at(value, *position),
            _ => Some(any_element(value)),
        };
        let is_object = matches!(value.data, Data::Object(_) | Data::Open(_));
        if let Some(found) = found {
            // Terraform drops the mark of a key that picks an attribute.
            let keeps_mark = !is_object && !key.is_unsure() && !value.is_unsure();
            return Ok(found.marked(if keeps_mark {
                key.marks
            } else {
                key.marks.hiding()
            }));
        }
        let detail = || match value.as_elements().map(<[Val]>::len) {
            Some(0) => format!("the list is empty, so it has no `[{}]`", key.shown()),
            Some(length) if !value.marks.contains(Marks::SECRET) => {
                format!(
                    "the list ends at `[{}]`, so it has no `[{}]`",
                    length - 1,
                    key.shown()
                )
            }
            _ if key_type == Ty::Number => format!("the list has no `[{}]`", key.shown()),
            _ => format!("the map has no key `{}`", key.shown()),
        };
        let failure = self.refuse(FailureKind::NoSuchKey, INVALID_INDEX, detail);
        Err(failure.lacking(value, &key))
    }

    fn splat(&self, value: &Val, each: impl Fn(Val) -> Outcome) -> Outcome {
        let marks = value.marks;
        let within = |element: &Val| each(element.clone().marked(marks.without(Marks::SENSITIVE)));
        let results = match &value.data {
            Data::Null(ty) if ty.is_sequence() && !value.is_loose() => {
                let detail = "the list is null, so `[*]` cannot go through it";
                return Err(Failure::new(
                    FailureKind::Null,
                    "Splat of null value",
                    detail,
                ));
            }
            Data::Null(_) => {
                self.may_have_failed.update(|may| may || value.is_loose());
                Val::tuple([])
            }
            Data::Unsure(Ty::List(element) | Ty::Set(element)) => {
                let result = within(&Val::unsure_of((**element).clone()))?;
                let ty = if result.is_loose() {
                    Ty::Any
                } else {
                    result.ty()
                };
                Val::unsure_of(Ty::list(ty))
            }
            Data::Unsure(_) => Val::unsure(),
            Data::List(element, all) | Data::Set(element, all) if all.is_empty() => {
                let (result, _) = self.caught(|| within(&Val::unsure_of(element.clone())));
                match result {
                    Ok(result) if !result.is_loose() => Val::list(result.ty(), []),
                    Ok(_) => Val::list(Ty::Any, []).marked(Marks::LOOSE),
                    Err(_) => within(&Val::unsure_of(element.clone()))?,
                }
            }
            Data::List(_, all) | Data::Set(_, all) => {
                list_of(all.iter().map(within).collect::<Result<_, _>>()?)
            }
            Data::Tuple(all) => Val::tuple(all.iter().map(within).collect::<Result<Vec<_>, _>>()?),
            _ => Val::tuple([within(&value.data.clone().into())?]),
        };
        self.budget
            .spend(value.as_elements().map_or(1, <[Val]>::len));
        Ok(results.marked(marks))
    }
}

fn list_of(results: Vec<Val>) -> Val {
    let ty = results[0].ty();
    if results.iter().any(Val::is_loose) {
        Val::list(Ty::Any, results)
    } else if results.iter().all(|result| result.ty() == ty) {
        Val::list(ty, results)
    } else {
        Val::unsure().marked(Val::tuple(results).deep_marks().hiding())
    }
}

fn element_at(value: &Val, position: f64) -> Option<Val> {
    if position < 0.0 || position.fract() != 0.0 {
        return None;
    }
    let found = match &value.data {
        Data::Unsure(Ty::List(element)) => Val::unsure_of((**element).clone()),
        Data::Unsure(Ty::Tuple(types)) => Val::unsure_of(types.get(position as usize)?.clone()),
        _ => value.as_elements()?.get(position as usize)?.clone(),
    };
    Some(found.marked(value.marks))
}

/// What an unsure key picks.
fn any_element(value: &Val) -> Val {
    let ty = match &value.data {
        Data::List(element, _) | Data::Map(element, _) if !value.is_loose() => element.clone(),
        Data::Unsure(ty) => ty.element().cloned().unwrap_or(Ty::Any),
        _ => Ty::Any,
    };
    Val::unsure_of(ty).marked(value.marks | value.deep_marks().hiding())
}
