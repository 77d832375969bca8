//! Built-in orders that are alike state what they share once, as a family with blanks to fill in.
//!
//! ```toml
//! [family.role]
//! same.role = { dependent = "{argument}", prerequisite = "role" }
//!
//! [[order]]
//! family = "role"
//! with = { argument = "role_arn" }
//! ```

use serde::Deserialize;
use toml::{Table, Value};

use super::format::Order;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    family: Table,
    order: Vec<Table>,
}

/// The orders of one built-in file.
pub(super) fn parse(text: &str) -> Result<Vec<Order>, String> {
    let file: File = toml::from_str(text).map_err(|error| error.to_string())?;
    let complete = |own: Table| {
        let dependent = own.get("dependent").cloned();
        let order = with_family(own, &file.family)
            .and_then(|table| table.try_into().map_err(|error| error.to_string()));
        order.map_err(|error| format!("the order of {dependent:?}: {error}"))
    };
    file.order.into_iter().map(complete).collect()
}

fn with_family(mut own: Table, families: &Table) -> Result<Value, String> {
    let Some(name) = own.remove("family") else {
        return Ok(Value::Table(own));
    };
    let family = name.as_str().and_then(|name| families.get(name));
    let mut order = family.ok_or(format!("no family is called {name}"))?.clone();
    if let Some(Value::Table(blanks)) = own.remove("with") {
        fill(&mut order, &blanks);
    }
    for (key, own) in own {
        match (order.get_mut(&key), own) {
            (Some(Value::Array(shared)), Value::Array(own)) if key == "when" => shared.extend(own),
            (Some(Value::Table(shared)), Value::Table(own)) => shared.extend(own),
            (_, own) => {
                let table = order.as_table_mut().ok_or("a family is a table")?;
                table.insert(key, own);
            }
        }
    }
    Ok(order)
}

/// A string that is only a blank takes any value, such as a list. One within a text takes a string.
fn fill(value: &mut Value, blanks: &Table) {
    match value {
        Value::Table(table) => table.iter_mut().for_each(|(_, inner)| fill(inner, blanks)),
        Value::Array(list) => list.iter_mut().for_each(|inner| fill(inner, blanks)),
        Value::String(text) if text.contains('{') => {
            let name = text.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
            if let Some(whole) = name.and_then(|name| blanks.get(name)) {
                *value = whole.clone();
                return;
            }
            for (name, filling) in blanks {
                if let Some(filling) = filling.as_str() {
                    *text = text.replace(&format!("{{{name}}}"), filling);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_fills_in_its_family_and_adds_to_it() {
        let of_family = r#"
            [family.role]
            prerequisite = "a_policy"
            same.role = { dependent = "{argument}", prerequisite = "role" }
            when = [{ prerequisite = "policy", grants = "{actions}" }]
            fails = "{service} refuses it"
            why = "It checks."

            [[order]]
            family = "role"
            with = { argument = "role_arn", actions = ["x:Get", "x:Put"], service = "X" }
            dependent = "a_job"
            same.zone = "zone"
            when = [{ dependent = "on", set = true }]
            why = "It checks at once."
        "#;
        let written_out = r#"
            [[order]]
            dependent = "a_job"
            prerequisite = "a_policy"
            same.role = { dependent = "role_arn", prerequisite = "role" }
            same.zone = "zone"
            when = [
              { prerequisite = "policy", grants = ["x:Get", "x:Put"] },
              { dependent = "on", set = true },
            ]
            fails = "X refuses it"
            why = "It checks at once."
        "#;
        assert_eq!(parse(of_family).unwrap(), parse(written_out).unwrap());
    }
}
