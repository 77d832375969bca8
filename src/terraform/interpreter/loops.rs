//! `for` expressions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Binding, Bound, Interpreter};
use crate::terraform::syntax::For;
use crate::terraform::values::{Data, Failure, FailureKind, MAX_WEIGHT, Marks, Outcome, Ty, Val};

const INVALID_CONDITION: &str = "Invalid 'for' condition";

/// What the turns of a loop have given so far.
#[derive(Default)]
struct Results {
    elements: Vec<Val>,
    groups: BTreeMap<Arc<str>, Vec<Val>>,
    weight: usize,
    marks: Marks,
    /// What hides the values, should the result be unsure.
    hiding: Marks,
    is_unsure: bool,
    /// The value of the latest turn.
    sample: Option<Val>,
}

impl Results {
    /// What a loop over an unsure collection gives, from its one turn for any element.
    fn as_unsure(&self, each: &For) -> Val {
        let is_typed = |sample: &&Val| !each.groups && !sample.deep_marks().contains(Marks::LOOSE);
        match self.sample.as_ref().filter(is_typed) {
            Some(sample) if each.key.is_some() => Val::unsure_like(Ty::map(sample.ty())),
            Some(sample) => Val::unsure_like(Ty::list(sample.ty())),
            None => Val::unsure(),
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn each(&self, each: &For, bound: Bound) -> Outcome {
        let mut collection = self.expr(&each.collection, bound)?;
        let mut results = Results {
            marks: collection.marks.secrecy(),
            ..Results::default()
        };
        // Terraform marks the result, and not the elements.
        collection.marks = collection.marks.without(Marks::SENSITIVE);
        let Some(entries) = collection.entries() else {
            let entry =
                any_entry(&collection).map_err(|failure| failure.at(each.collection.span))?;
            let (key, value) = self.name_entry(&collection, entry, bound);
            self.may_have_failed.set(true);
            if let Err(failure) = self.turn(each, &key, &value, &mut results, bound) {
                self.doubt(failure);
            }
            let hiding = results.hiding | (results.marks | collection.deep_marks()).hiding();
            return Ok(results.as_unsure(each).marked(hiding));
        };
        self.budget.spend(entries.len());
        // Terraform tries the filter once even if there is no element.
        if let (Some(filter), true) = (&each.filter, entries.is_empty()) {
            let unsure = Val::unsure();
            let test = |bound: Bound| self.primitive(filter, &Ty::Bool, INVALID_CONDITION, bound);
            let (outcome, _) = self.caught(|| bind(each, &unsure, &unsure, bound, test));
            results.is_unsure = outcome.is_err();
        }
        for (key, value) in &entries {
            self.turn(each, key, value, &mut results, bound)?;
            if results.weight > MAX_WEIGHT {
                results.is_unsure = true;
                results.hiding |= collection.deep_marks().hiding();
                break;
            }
        }
        let value = if results.is_unsure {
            self.may_have_failed.set(true);
            Val::unsure().marked(results.hiding)
        } else if each.key.is_none() {
            Val::tuple(results.elements)
        } else {
            Val::object(results.groups.into_iter().map(|(key, mut group)| {
                (
                    key,
                    if each.groups {
                        Val::tuple(group)
                    } else {
                        group.remove(0)
                    },
                )
            }))
        };
        Ok(value.marked(results.marks))
    }

    fn turn(
        &self,
        each: &For,
        key: &Val,
        value: &Val,
        results: &mut Results,
        bound: Bound,
    ) -> Result<(), Box<Failure>> {
        bind(each, key, value, bound, |bound| {
            let Some(filter) = &each.filter else {
                return self.produce(each, results, bound);
            };
            let test = self.primitive(filter, &Ty::Bool, INVALID_CONDITION, bound)?;
            results.marks |= test.marks;
            match test.as_bool() {
                Some(true) => return self.produce(each, results, bound),
                Some(false) => {}
                None => {
                    let mut unkept = Results::default();
                    if let Err(failure) = self.produce(each, &mut unkept, bound) {
                        self.doubt(failure);
                    }
                    results.sample = unkept.sample;
                    results.hiding |= unkept.hiding | unkept.marks.hiding();
                    results.is_unsure = true;
                }
            }
            Ok(())
        })
    }

    fn produce(&self, each: &For, results: &mut Results, bound: Bound) -> Result<(), Box<Failure>> {
        let key = (each.key.as_ref())
            .map(|key| self.primitive(key, &Ty::String, "Invalid object key", bound))
            .transpose()?;
        let value = self.expr(&each.value, bound)?;
        results.sample = Some(value.clone());
        results.weight += value.weight();
        results.hiding |= value.deep_marks().hiding();
        let (Some(key), Some(key_expr)) = (key, &each.key) else {
            results.elements.push(value);
            return Ok(());
        };
        results.marks |= key.marks;
        results.weight += key.weight() - 1;
        let Data::String(name) = &key.data else {
            results.is_unsure = true;
            return Ok(());
        };
        let group = results.groups.entry(name.clone()).or_default();
        if !group.is_empty() && !each.groups {
            let key = key.marked(results.marks);
            let detail = format!("two elements give the key `{}`", key.shown());
            let mut failure =
                Failure::new(FailureKind::DuplicateKey, "Duplicate object key", detail);
            failure.key = Some(key);
            return Err(failure.at(key_expr.span));
        }
        group.push(value);
        Ok(())
    }
}

fn bind<T>(each: &For, key: &Val, value: &Val, outer: Bound, work: impl FnOnce(Bound) -> T) -> T {
    let key = (each.key_name.as_deref()).map(|name| Binding {
        name,
        value: key,
        outer,
    });
    work(Some(&Binding {
        name: &each.value_name,
        value,
        outer: key.as_ref().or(outer),
    }))
}

/// The key and the value of any element of a collection whose elements are not known.
fn any_entry(collection: &Val) -> Result<(Val, Val), Box<Failure>> {
    let (key, value) = match &collection.data {
        Data::Unsure(Ty::List(element)) => (&Ty::Number, &**element),
        Data::Unsure(Ty::Set(element)) => (&**element, &**element),
        Data::Unsure(Ty::Map(element)) => (&Ty::String, &**element),
        Data::Unsure(Ty::Object(_)) | Data::Open(_) => (&Ty::String, &Ty::Any),
        Data::Unsure(Ty::Any | Ty::Tuple(_)) => (&Ty::Any, &Ty::Any),
        Data::Null(_) => {
            let detail = "the value is null, so `for` cannot go through it";
            return Err(
                Failure::new(FailureKind::Null, "Iteration over null value", detail)
                    .about(collection),
            );
        }
        _ => {
            let detail = format!("`for` cannot go through {}", collection.described());
            let title = "Iteration over non-iterable value";
            return Err(Failure::new(FailureKind::WrongType, title, detail));
        }
    };
    let unsure = |ty: &Ty| Val::unsure_of(ty.clone()).marked(collection.marks.secrecy());
    Ok((unsure(key), unsure(value)))
}
