//! Which arguments of a block name other objects, and the names that they hold.

use serde_json::Value as Json;

use crate::catalog::{self, Shape};
use crate::rules::support::Context;
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::site::Site;
use crate::terraform::syntax::ExprKind;
use crate::terraform::term::{Possible, Spelling, Term, Value};

pub const PRINCIPALS: &[&str] = &["Statement", "Principal", "AWS"];

/// The ARNs in JSON documents that AWS checks. It refuses a principal that does not exist, but not a resource.
const DOCUMENTS: [(&str, &str, &[&str], &str); 6] = [
    ("aws_", "policy", PRINCIPALS, "aws_iam_role"),
    ("aws_", "policy", PRINCIPALS, "aws_iam_user"),
    (
        "aws_iam_role",
        "assume_role_policy",
        PRINCIPALS,
        "aws_iam_role",
    ),
    (
        "aws_iam_role",
        "assume_role_policy",
        PRINCIPALS,
        "aws_iam_user",
    ),
    (
        "aws_sqs_queue",
        "redrive_policy",
        &["deadLetterTargetArn"],
        "aws_sqs_queue",
    ),
    (
        "aws_sns_topic_subscription",
        "redrive_policy",
        &["deadLetterTargetArn"],
        "aws_sqs_queue",
    ),
];

/// An argument that names objects of a type.
#[derive(Clone)]
pub struct Naming<'a> {
    pub argument: &'a str,
    pub target_type: &'a str,
    pub attribute: &'static str,
    /// Set where the argument is a JSON document: the keys that lead to the names. Lists on the way are gone through.
    pub keys: &'static [&'static str],
}

pub fn catalog_namings<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    let item = cx.config.item(node);
    let (mode, own_type) = (item.mode().unwrap_or(Mode::Managed), item.type_name());
    // Such a data source only renders text, and asks the cloud nothing.
    let renders_text =
        mode == Mode::Data && (own_type.ends_with("_document") || own_type == "google_iam_policy");
    let links = catalog::links(mode, own_type)
        .into_iter()
        .filter(|_| !renders_text);
    let mut namings: Vec<Naming> = links
        .map(|link| Naming {
            argument: link.argument,
            target_type: link.target_type,
            attribute: link.target_attribute,
            keys: &[],
        })
        .collect();
    if mode == Mode::Data && namings.iter().all(|naming| naming.target_type != own_type) {
        let name = catalog::identity(own_type).map_or("name", |identity| identity.name_argument);
        namings.push(Naming {
            argument: name,
            target_type: own_type,
            attribute: name,
            keys: &[],
        });
    }
    for (prefix, argument, keys, target_type) in DOCUMENTS {
        if mode == Mode::Managed && own_type.starts_with(prefix) {
            namings.push(Naming {
                argument,
                target_type,
                attribute: "arn",
                keys,
            });
        }
    }
    namings.retain(|naming| !cx.managed(naming.target_type).is_empty());
    namings
}

/// For a provider outside the catalog: `database`, `database_name` and `default_database` name a `…_database`.
pub fn plain_namings<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    const IN_CATALOG: [&str; 5] = ["aws", "google", "azurerm", "kubernetes", "helm"];
    let item = cx.config.item(node);
    let Some((provider, _)) = item
        .type_name()
        .split_once('_')
        .filter(|(provider, _)| !IN_CATALOG.contains(provider))
    else {
        return Vec::new();
    };
    let naming = |argument: &'a str| {
        let noun = argument.strip_suffix("_name").unwrap_or(argument);
        let target = cx
            .managed(&format!(
                "{provider}_{}",
                noun.strip_prefix("default_").unwrap_or(noun)
            ))
            .first()?;
        let target_type = cx.config.item(*target).type_name();
        (target_type != item.type_name() || !item.is_managed()).then_some(Naming {
            argument,
            target_type,
            attribute: "name",
            keys: &[],
        })
    };
    item.body()
        .arguments
        .iter()
        .filter_map(|argument| naming(&argument.name))
        .collect()
}

pub fn list_elements<'a>(site: &Site<'a>) -> Vec<Site<'a>> {
    match &site.expr.kind {
        ExprKind::Tuple(elements) => elements.iter().map(|element| site.with(element)).collect(),
        _ => vec![site.clone()],
    }
}

/// Each name that an argument can hold.
pub fn named_values(cx: &Context, site: &Site, naming: &Naming) -> Vec<Possible> {
    let argument = naming.argument;
    let value = cx.value(site);
    if cx.as_read(value).is_some_and(|read| {
        cx.item(read.node).is_managed() && cx.item(read.node).type_name() == naming.target_type
    }) {
        return Vec::new();
    }
    let cases = cx.possible(value, cx.when(site), Spelling::References);
    let is_list = cx
        .schema_of(site.node, argument)
        .is_some_and(|attribute| matches!(attribute.shape, Shape::List | Shape::Set));
    let is_whole = || {
        cx.arguments(site.node, argument)
            .iter()
            .any(|whole| whole.expr.span == site.expr.span)
    };
    if !naming.keys.is_empty() {
        cases
            .iter()
            .flat_map(|case| in_document(cx, *case, naming.keys))
            .collect()
    } else if is_list && is_whole() {
        cases
            .into_iter()
            .flat_map(|case| elements(cx, case))
            .collect()
    } else {
        cases
    }
}

fn elements(cx: &Context, list: Possible) -> Vec<Possible> {
    let members = cx.members(list.value).into_iter();
    members
        .flat_map(|member| {
            cx.possible(
                member.value,
                cx.and(list.when, member.when),
                Spelling::References,
            )
        })
        .collect()
}

fn in_document(cx: &Context, text: Possible, keys: &[&str]) -> Vec<Possible> {
    if let Some(read) = cx
        .as_read(text.value)
        .filter(|read| cx.item(read.node).type_name() == "aws_iam_policy_document")
    {
        let lists = cx.arguments(read.node, "statement.principals.identifiers");
        let named = |list| {
            elements(
                cx,
                Possible {
                    value: cx.value(list),
                    when: cx.and(text.when, cx.when(list)),
                },
            )
        };
        return lists.iter().flat_map(named).collect();
    }
    let one_or_many = |found: Possible| {
        if cx.is_list(found.value) {
            elements(cx, found)
        } else {
            vec![found]
        }
    };
    let whole = decoded(cx, text.value).map(|value| Possible { value, ..text });
    keys.iter().fold(Vec::from_iter(whole), |found, key| {
        found
            .into_iter()
            .flat_map(|outer| {
                one_or_many(Possible {
                    value: cx.attribute(outer.value, key),
                    ..outer
                })
            })
            .collect()
    })
}

/// What a JSON text holds, be it made by `jsonencode` or written out with interpolations in its strings.
fn decoded(cx: &Context, text: Value) -> Option<Value> {
    const HOLE: char = '\u{e000}';
    fn convert(cx: &Context, json: &Json, holes: &[Value]) -> Value {
        match json {
            Json::Array(elements) => cx.tuple(
                elements
                    .iter()
                    .map(|element| convert(cx, element, holes))
                    .collect(),
            ),
            Json::Object(entries) => cx.object(
                entries
                    .iter()
                    .map(|(key, value)| (cx.string(key), convert(cx, value, holes)))
                    .collect(),
            ),
            Json::String(text) => cx.template(text.split(HOLE).enumerate().map(|(at, piece)| {
                let hole = piece
                    .parse()
                    .ok()
                    .filter(|_| at % 2 == 1)
                    .and_then(|number: usize| holes.get(number));
                hole.copied().unwrap_or_else(|| cx.string(piece))
            })),
            _ => Value::NULL,
        }
    }
    let parts = match &*cx.term(text) {
        Term::Call(name, document) if &**name == "jsonencode" => return document.first().copied(),
        Term::Template(parts) => parts.clone(),
        _ => vec![text],
    };
    let spelled = parts.iter().enumerate().map(|(at, part)| {
        cx.as_text(*part)
            .unwrap_or_else(|| format!("{HOLE}{at}{HOLE}"))
    });
    Some(convert(
        cx,
        &serde_json::from_str(&spelled.collect::<String>()).ok()?,
        &parts,
    ))
}
