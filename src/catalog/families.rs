//! Built-in orders and constraints that are alike state what they share once, as a family with blanks to fill in.
//!
//! ```toml
//! [family.role]
//! same.role = { dependent = "{argument}", prerequisite = "role" }
//!
//! [[order]]
//! family = "role"
//! with = { argument = "role_arn" }
//! ```
//!
//! `build.rs` includes this file, so it uses nothing else of the crate.

use toml::{Table, Value};

/// The entries of one built-in file, which are the `[[key]]` tables, each with its family filled in.
pub(super) fn entries(text: &str, key: &str) -> Result<Vec<Value>, String> {
    let mut file: Table = toml::from_str(text).map_err(|error| error.to_string())?;
    let families = file.remove("family").unwrap_or(Table::new().into());
    let (Some(Value::Array(entries)), Value::Table(families)) = (file.remove(key), families) else {
        return Err(format!("there is no `[[{key}]]` table"));
    };
    if let Some(unknown) = file.keys().next() {
        return Err(format!("`{unknown}` is neither a family nor `{key}`"));
    }
    let complete = |own: &Value| {
        let table = own.as_table().ok_or("it is no table")?;
        with_family(table.clone(), &families)
    };
    let located = |own| complete(own).map_err(|error| format!("{} in {own}", error.trim()));
    entries.iter().map(located).collect()
}

fn with_family(mut own: Table, families: &Table) -> Result<Value, String> {
    let Some(name) = own.remove("family") else {
        return Ok(Value::Table(own));
    };
    let family = name.as_str().and_then(|name| families.get(name));
    let mut entry = family.ok_or(format!("no family is called {name}"))?.clone();
    if let Some(Value::Table(blanks)) = own.remove("with") {
        fill(&mut entry, &blanks);
    }
    for (key, own) in own {
        match (entry.get_mut(&key), own) {
            (Some(shared), own) if key == "when" => {
                *shared = [as_list(shared.clone()), as_list(own)].concat().into();
            }
            (Some(Value::Table(shared)), Value::Table(own)) => shared.extend(own),
            (_, own) => {
                let table = entry.as_table_mut().ok_or("a family is a table")?;
                table.insert(key, own);
            }
        }
    }
    Ok(entry)
}

pub(super) fn as_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(list) => list,
        single => vec![single],
    }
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
