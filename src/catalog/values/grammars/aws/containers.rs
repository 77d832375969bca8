//! The container definitions of an ECS task. The provider reads their keys in any case.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;

use crate::catalog::values::grammars::document::{Part, first_repeat};
use crate::catalog::values::grammars::flaw::{Checked, refuse};
use crate::catalog::values::grammars::text::{alphanumeric_or, has_stray, pairs};

/// Each row is a path and its type. `[]` stands for a list's elements, and `*` for a map's values.
static FIELDS: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| pairs(include_str!("../data/container_fields.tsv")));

pub fn definitions(containers: &Part) -> Checked {
    containers.expect_list("the document")?;
    let all = containers.elements();
    for container in &all {
        container.expect_object("each container")?;
        check_types(container, "")?;
        check_container(container)?;
    }
    if let Some((name, text)) = first_repeat(all.iter().filter_map(|it| field(it, "name"))) {
        return name.refuse_token("two containers have one name", text);
    }
    let is_optional = |it: &Part| field(it, "essential").is_some_and(|it| *it.value == false);
    if !all.is_empty() && all.iter().all(is_optional) {
        return containers.refuse("no container is `essential`");
    }
    check_dependencies(&all)
}

fn field<'a>(object: &Part<'a>, name: &str) -> Option<Part<'a>> {
    let keys = object.value.as_object()?.keys();
    keys.filter(|key| key.eq_ignore_ascii_case(name))
        .find_map(|key| object.get(key))
}

fn list<'a>(object: &Part<'a>, name: &str) -> Vec<Part<'a>> {
    field(object, name).map_or(Vec::new(), |it| it.elements())
}

fn require(object: &Part, owner: &str, name: &str) -> Checked {
    match field(object, name) {
        Some(value) if *value.value != "" => Ok(()),
        None if object.is_open() || !object.value.is_object() => Ok(()),
        _ => object.refuse(format!("{owner} has no `{name}`")),
    }
}

fn check_types(object: &Part, prefix: &str) -> Checked {
    let mut entries = object.entries().into_iter();
    entries.try_for_each(|(key, value)| check_type(&value, &format!("{prefix}{key}")))
}

fn check_type(value: &Part, path: &str) -> Checked {
    let Some(&(path, kind)) = FIELDS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(path))
    else {
        return Ok(());
    };
    let subject = format!("`{path}`");
    match kind {
        "string" => value.expect(&subject, "a string", Value::is_string),
        "integer" => value.expect(&subject, "a number", Value::is_number),
        "boolean" => value.expect(&subject, "a boolean", Value::is_boolean),
        "list" => {
            value.expect_list(&subject)?;
            let path = format!("{path}[]");
            value
                .elements()
                .iter()
                .try_for_each(|it| check_type(it, &path))
        }
        "map" => {
            value.expect_object(&subject)?;
            let path = format!("{path}.*");
            value
                .entries()
                .iter()
                .try_for_each(|(_, it)| check_type(it, &path))
        }
        _ => {
            value.expect_object(&subject)?;
            check_types(value, &format!("{path}."))
        }
    }
}

fn check_container(container: &Part) -> Checked {
    require(container, "a container", "name")?;
    require(container, "a container", "image")?;
    if let Some(name) = field(container, "name") {
        name.check_text(check_name)?;
    }
    if let Some(image) = field(container, "image") {
        image.check_text(check_image)?;
    }
    let number = |name| field(container, name)?.value.as_u64();
    if let (Some(limit @ 1..), Some(reserved)) = (number("memory"), number("memoryReservation"))
        && reserved > limit
    {
        return container.refuse("a container's `memoryReservation` is above its `memory`");
    }
    let variables = list(container, "environment");
    let names = variables
        .iter()
        .filter_map(|it| field(it, "name")?.sure_text());
    let names = BTreeSet::from_iter(names);
    for secret in list(container, "secrets") {
        require(&secret, "a secret", "valueFrom")?;
        if let Some(name) = field(&secret, "name").and_then(|it| it.sure_text())
            && names.contains(name)
        {
            return secret.refuse_token("a secret has the name of an environment variable", name);
        }
    }
    Ok(())
}

fn check_name(name: &str) -> Checked {
    match has_stray(name, alphanumeric_or("-_")) {
        true => refuse(
            "a container's name has only letters, digits, `-` and `_`",
            name,
        ),
        false => Ok(()),
    }
}

fn check_image(image: &str) -> Checked {
    match image.contains(char::is_whitespace) {
        true => refuse("an image may not contain white space", image),
        false => Ok(()),
    }
}

fn check_dependencies(containers: &[Part]) -> Checked {
    let names = containers.iter().map(|it| field(it, "name")?.sure_text());
    let Some(names) = names.collect::<Option<BTreeSet<_>>>() else {
        return Ok(());
    };
    for dependency in containers.iter().flat_map(|it| list(it, "dependsOn")) {
        if let Some(name) = field(&dependency, "containerName").and_then(|it| it.sure_text())
            && !names.contains(name)
        {
            return dependency.refuse_token("`dependsOn` names no container of the task", name);
        }
    }
    Ok(())
}
