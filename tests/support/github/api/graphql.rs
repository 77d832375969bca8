//! As much of GraphQL as the App takes: fields, arguments, variables and connections.

use std::iter::Peekable;

use serde_json::{Map, Value, json};

pub struct Field {
    pub name: String,
    pub arguments: Value,
    pub selection: Vec<Field>,
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

/// Whether it is a mutation, and its top-level fields with the variables filled in.
pub fn parse(document: &str, variables: &Value) -> Option<(bool, Vec<Field>)> {
    let spaced = ["{", "}", "(", ")", ":"]
        .iter()
        .fold(document.replace(',', " "), |text, mark| {
            text.replace(mark, &format!(" {mark} "))
        });
    let words: Vec<_> = spaced.split_whitespace().collect();
    let (header, body) = words.split_at(words.iter().position(|word| *word == "{")?);
    if body
        .iter()
        .any(|word| word.starts_with('$') && !header.contains(word))
    {
        return None;
    }
    let mut tokens = Vec::from(body).into_iter().peekable();
    let fields = selection(&mut tokens, variables)?;
    tokens
        .next()
        .is_none()
        .then_some((header.first() == Some(&"mutation"), fields))
}

fn selection(tokens: &mut Tokens, variables: &Value) -> Option<Vec<Field>> {
    let mut fields = Vec::new();
    if tokens.next_if_eq(&"{").is_some() {
        while tokens.next_if_eq(&"}").is_none() {
            let name = tokens.next()?.to_owned();
            let arguments = if tokens.next_if_eq(&"(").is_some() {
                pairs(tokens, variables, ")")?
            } else {
                json!({})
            };
            fields.push(Field {
                name,
                arguments,
                selection: selection(tokens, variables)?,
            });
        }
    }
    Some(fields)
}

fn pairs(tokens: &mut Tokens, variables: &Value, end: &str) -> Option<Value> {
    let mut object = Map::new();
    while tokens.next_if(|token| *token == end).is_none() {
        let name = tokens.next()?;
        tokens.next_if_eq(&":")?;
        let value = match tokens.next()? {
            "{" => pairs(tokens, variables, "}")?,
            variable if variable.starts_with('$') => variables[&variable[1..]].clone(),
            literal => serde_json::from_str(literal).ok()?,
        };
        object.insert(name.to_owned(), value);
    }
    Some(object.into())
}

/// Keeps of `value` what `field` selects. A list is a connection, which must be paged.
pub fn select(value: &Value, field: &Field) -> Result<Value, String> {
    match value {
        Value::Array(items) if field.name == "nodes" => {
            items.iter().map(|item| select(item, field)).collect()
        }
        Value::Array(items) => {
            let size = field.arguments["first"]
                .as_u64()
                .filter(|size| (1..=100).contains(size));
            let size = size.ok_or(format!(
                "You must provide a `first` of at most 100 on `{}`",
                field.name
            ))?;
            let start: usize = field.arguments["after"]
                .as_str()
                .and_then(|cursor| cursor.parse().ok())
                .unwrap_or(0);
            let end = items.len().min(start + size as usize);
            let page = json!({ "hasNextPage": end < items.len(), "endCursor": (start < end).then(|| end.to_string()) });
            select(
                &json!({ "nodes": items[start..end], "pageInfo": page, "totalCount": items.len() }),
                field,
            )
        }
        Value::Object(_) if field.selection.is_empty() => {
            Err(format!("Field '{}' must have selections", field.name))
        }
        Value::Object(object) => {
            let pick = |inner: &Field| {
                let value = object
                    .get(&inner.name)
                    .ok_or(format!("Field '{}' doesn't exist", inner.name))?;
                Ok((inner.name.clone(), select(value, inner)?))
            };
            field
                .selection
                .iter()
                .map(pick)
                .collect::<Result<Map<_, _>, String>>()
                .map(Value::Object)
        }
        scalar => Ok(scalar.clone()),
    }
}
