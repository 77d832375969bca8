//! Fits a value to the `type` of a variable.

use std::collections::BTreeMap;

use super::constant;
use crate::terraform::budget::Budget;
use crate::terraform::module::{Field, Type};
use crate::terraform::values::{Data, Digest, Marks, Outcome, Val, convert};

/// Applies `optional()` defaults and converts, as Terraform does for a variable.
pub fn conform(value: &Val, declared: &Type, budget: &Budget) -> Outcome {
    if matches!(declared, Type::Any) {
        return Ok(value.clone());
    }
    let completed = completed(value, declared, budget);
    budget.spend(completed.weight());
    convert(&completed, &declared.ty())
}

/// Each default that `optional()` gives, by the dotted path of its attribute.
pub fn optional_defaults(declared: &Type, budget: &Budget) -> BTreeMap<String, Digest> {
    let within = |element| optional_defaults(element, budget);
    let fields = match declared {
        Type::List(element) | Type::Set(element) | Type::Map(element) => return within(element),
        Type::Tuple(elements) => return elements.iter().flat_map(within).collect(),
        Type::Object(fields) => &fields[..],
        _ => &[],
    };
    let mut defaults = BTreeMap::new();
    for field in fields {
        if let Some(Ok(default)) = field.default.as_ref().map(|it| constant(it, budget)) {
            defaults.insert(field.name.to_string(), default.digest());
        }
        let inner = within(&field.declared).into_iter();
        defaults.extend(inner.map(|(path, default)| (format!("{}.{path}", field.name), default)));
    }
    defaults
}

/// Gives the value every optional attribute. What does not fit is left for the conversion to find.
fn completed(value: &Val, declared: &Type, budget: &Budget) -> Val {
    budget.spend(1);
    if !declared.needs_completing() {
        return value.clone();
    }
    let within = |part: &Val, declared: &Type| completed(part, declared, budget);
    let result = match (&value.data, declared) {
        (_, Type::Unclear) => Val::unsure().marked(value.deep_marks().hiding()),
        (Data::Null(own) | Data::Unsure(own), _) => {
            let ty = declared.ty();
            if value.is_unknown()
                || own.is_sequence() != ty.is_sequence()
                || own.is_mapping() != ty.is_mapping()
            {
                return value.clone();
            }
            if value.is_null() {
                Val::null_of(ty)
            } else {
                Val::unsure_of(ty)
            }
        }
        (
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all),
            Type::List(element) | Type::Set(element),
        ) => Val::tuple(all.iter().map(|part| within(part, element))),
        (Data::Tuple(all), Type::Tuple(types)) if all.len() == types.len() => Val::tuple(
            all.iter()
                .zip(types)
                .map(|(part, declared)| within(part, declared)),
        ),
        (Data::Object(all) | Data::Map(_, all), Type::Map(element)) => Val::object(
            all.iter()
                .map(|(key, part)| (key.clone(), within(part, element))),
        ),
        (Data::Object(all) | Data::Map(_, all), Type::Object(fields)) => {
            let mut attributes = all.entries().to_vec();
            budget.spend(attributes.len());
            for field in fields.iter() {
                if let Some(part) = attribute(all.get(&field.name), field, budget) {
                    attributes.push((field.name.clone(), part));
                }
            }
            // Terraform first tries to keep a map one, which can turn its numbers into strings.
            let is_map = matches!(value.data, Data::Map(..));
            Val::object(attributes).marked(if is_map { Marks::LOOSE } else { Marks::NONE })
        }
        // Whether it has an optional attribute is not known.
        (Data::Open(_), Type::Object(_)) => {
            Val::unsure_of(declared.ty()).marked(value.deep_marks().hiding())
        }
        _ => return value.clone(),
    };
    result.marked(value.marks)
}

fn attribute(given: Option<&Val>, field: &Field, budget: &Budget) -> Option<Val> {
    match (given, &field.default) {
        (Some(given), default) if !given.is_null() || default.is_none() => {
            Some(completed(given, &field.declared, budget))
        }
        (_, Some(default)) => {
            let work_out = || {
                let value = constant(default, budget).ok()?;
                conform(&value, &field.declared, budget).ok()
            };
            let default = field.default_value.get(default.span, budget, work_out);
            Some(default.unwrap_or_else(Val::unsure))
        }
        _ if field.is_optional => Some(Val::null_of(field.declared.ty())),
        _ => None,
    }
}
