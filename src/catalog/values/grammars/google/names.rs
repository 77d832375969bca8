//! Roles, permissions, services and labels.

use std::sync::LazyLock;

use crate::catalog::values::grammars::HOLE;
use crate::catalog::values::grammars::document::Part;
use crate::catalog::values::grammars::flaw::{Checked, refuse};
use crate::catalog::values::grammars::text::{
    alphanumeric_or, has_stray, is_sure, may_start_with, meant, no_white_space, pairs, sure_length,
};

/// Each row is a service and the names of its predefined roles.
const ROLES: &str = include_str!("../data/google_roles.tsv");
/// Shorter names, such as `ids` and `iam`, are alike by chance.
const MIN_TELLING_SERVICE_LENGTH: usize = 6;
const MAX_LABEL_LENGTH: usize = 63;

pub fn role(text: &str) -> Checked {
    no_white_space(text)?;
    let is_custom = ["projects/", "organizations/"]
        .iter()
        .any(|it| may_start_with(text, it));
    let segments = Vec::from_iter(text.split('/'));
    let fits = match segments[..] {
        ["roles", "roles" | "projects" | "organizations", _, ..] => false,
        _ if !is_sure(text) => is_custom || may_start_with(text, "roles/"),
        ["roles", name] => !name.is_empty(),
        [_, owner, "roles", name] => is_custom && !owner.is_empty() && !name.is_empty(),
        _ => false,
    };
    if !fits {
        let reason = "it must be `roles/NAME`, `projects/PROJECT/roles/NAME` or `organizations/NUMBER/roles/NAME`";
        return refuse(reason, text);
    }
    if has_stray(text, alphanumeric_or("/._-:")) {
        return refuse("it has a character that no role has", text);
    }
    match text.strip_prefix("roles/").and_then(role_meant) {
        Some(known) => refuse(
            format!("there is no such role, but there is `roles/{known}`"),
            text,
        ),
        None => Ok(()),
    }
}

/// Google adds roles, so only a slip of a known one is refused.
fn role_meant(role: &str) -> Option<String> {
    let (service, name) = role.split_once('.')?;
    static BY_SERVICE: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| pairs(ROLES));
    let mut services = BY_SERVICE.iter().copied();
    if let Some((_, names)) = services.clone().find(|(known, _)| *known == service) {
        let mut names = names.split(' ');
        if names.clone().any(|it| it == name) {
            return None;
        }
        let slip_of = meant(name, names.clone());
        let known = names.find(|it| it.eq_ignore_ascii_case(name)).or(slip_of)?;
        return Some(format!("{service}.{known}"));
    }
    let slip_of = meant(service, services.clone().map(|(known, _)| known))?;
    let (_, names) = services.find(|(known, _)| *known == slip_of)?;
    let is_slip =
        service.len() >= MIN_TELLING_SERVICE_LENGTH && names.split(' ').any(|it| it == name);
    is_slip.then(|| format!("{slip_of}.{name}"))
}

/// A permission in a custom role.
pub fn permission(text: &str) -> Checked {
    if text.starts_with("roles/") {
        return refuse("a custom role lists permissions, not other roles", text);
    }
    if text.contains('*') {
        return refuse("a custom role takes no wildcards", text);
    }
    if has_stray(text, alphanumeric_or("/._-")) || (is_sure(text) && text.split('.').count() < 3) {
        return refuse("it must be `SERVICE.RESOURCE.VERB`", text);
    }
    Ok(())
}

pub fn service(text: &str) -> Checked {
    const DOMAIN: &str = "googleapis.com";
    let is_misspelt = |(_, domain): (&str, &str)| meant(domain, [DOMAIN]).is_some();
    let is_flawed = has_stray(text, alphanumeric_or("._-"))
        || text.split_once('.').map_or(is_sure(text), is_misspelt)
        || text.ends_with(".googleapis.com.googleapis.com");
    if is_flawed {
        return refuse("it must be a name such as `run.googleapis.com`", text);
    }
    Ok(())
}

pub fn labels(labels: &Part) -> Checked {
    for (key, value) in labels.entries() {
        value.locate(check_label("a label's key", key))?;
        if key.starts_with(|it: char| it != HOLE && !it.is_alphabetic()) {
            return value.refuse_token("a label's key must start with a letter", key);
        }
        value.check_text(|text| check_label("a label's value", text))?;
    }
    Ok(())
}

fn check_label(subject: &str, text: &str) -> Checked {
    // Letters of other scripts are allowed too.
    if has_stray(text, |it| {
        !it.is_ascii() || matches!(it, 'a'..='z' | '0'..='9' | '_' | '-')
    }) {
        let reason = format!("{subject} may have only lower-case letters, digits, `_` and `-`");
        return refuse(reason, text);
    }
    if sure_length(text) > MAX_LABEL_LENGTH {
        return refuse(
            format!("{subject} may have at most {MAX_LABEL_LENGTH} characters"),
            text,
        );
    }
    Ok(())
}
