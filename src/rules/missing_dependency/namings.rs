//! Which arguments of a block name other objects, and the names that they hold.

use crate::catalog::{self, Shape};
use crate::rules::support::Context;
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::site::Site;
use crate::terraform::syntax::ExprKind;
use crate::terraform::term::{Possible, Spelling, Term, Value};

/// An argument that names objects of a type.
#[derive(Clone)]
pub struct Naming<'a> {
    pub argument: &'a str,
    pub target_type: &'a str,
    pub attribute: &'static str,
    /// The names are the principals of a policy.
    pub is_principal: bool,
}

pub fn catalog_namings<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    let item = cx.config.item(node);
    let (mode, own_type) = (item.mode().unwrap_or(Mode::Managed), item.type_name());
    // Such a data source only renders text, and asks the cloud nothing.
    let renders_text = mode == Mode::Data && (own_type.ends_with("_document") || own_type == "google_iam_policy");
    let links = catalog::links(mode, own_type).into_iter().filter(|_| !renders_text);
    let mut namings: Vec<Naming> = links
        .map(|link| Naming {
            argument: link.argument,
            target_type: link.target_type,
            attribute: link.target_attribute,
            is_principal: false,
        })
        .collect();
    if mode == Mode::Data && namings.iter().all(|naming| naming.target_type != own_type) {
        let name = catalog::identity(own_type).map_or("name", |identity| identity.name_argument);
        namings.push(Naming { argument: name, target_type: own_type, attribute: name, is_principal: false });
    }
    if mode == Mode::Managed && own_type.starts_with("aws_") {
        for argument in POLICY_ARGUMENTS {
            namings.extend(["aws_iam_role", "aws_iam_user"].map(|target_type| Naming {
                argument,
                target_type,
                attribute: "arn",
                is_principal: true,
            }));
        }
    }
    namings.retain(|naming| !cx.managed(naming.target_type).is_empty());
    namings
}

/// For a provider outside the catalog: `database`, `database_name` and `default_database` name a `…_database`.
pub fn plain_namings<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    const IN_CATALOG: [&str; 5] = ["aws", "google", "azurerm", "kubernetes", "helm"];
    let item = cx.config.item(node);
    let Some((provider, _)) = item.type_name().split_once('_').filter(|(provider, _)| !IN_CATALOG.contains(provider))
    else {
        return Vec::new();
    };
    let naming = |argument: &'a str| {
        let noun = argument.strip_suffix("_name").unwrap_or(argument);
        let target = cx.managed(&format!("{provider}_{}", noun.strip_prefix("default_").unwrap_or(noun))).first()?;
        let target_type = cx.config.item(*target).type_name();
        (target_type != item.type_name() || !item.is_managed()).then_some(Naming {
            argument,
            target_type,
            attribute: "name",
            is_principal: false,
        })
    };
    item.body().arguments.iter().filter_map(|argument| naming(&argument.name)).collect()
}

pub fn list_elements<'a>(site: &Site<'a>) -> Vec<Site<'a>> {
    match &site.expr.kind {
        ExprKind::Tuple(elements) => elements.iter().map(|element| site.with(element)).collect(),
        _ => vec![site.clone()],
    }
}

/// AWS refuses a policy whose principal does not exist. It does not mind a resource that does not.
const POLICY_ARGUMENTS: [&str; 2] = ["policy", "assume_role_policy"];

/// Each name that an argument can hold.
pub fn named_values(cx: &Context, site: &Site, naming: &Naming) -> Vec<Possible> {
    let argument = naming.argument;
    let value = cx.value(site);
    if cx.as_read(value).is_some_and(|read| cx.item(read.node).is_managed()) && !cx.is_list(value) {
        // Two blocks that both take a name from a third may still name each other, but hardly ever do.
        return Vec::new();
    }
    let cases = cx.possible(value, cx.when(site), Spelling::References);
    let is_list =
        cx.schema_of(site.node, argument).is_some_and(|attribute| matches!(attribute.shape, Shape::List | Shape::Set));
    let is_whole = || cx.arguments(site.node, argument).iter().any(|whole| whole.expr.span == site.expr.span);
    if naming.is_principal {
        cases.iter().flat_map(|case| principals(cx, *case)).collect()
    } else if is_list && is_whole() {
        cases.into_iter().flat_map(|case| elements(cx, case)).collect()
    } else {
        cases
    }
}

fn elements(cx: &Context, list: Possible) -> Vec<Possible> {
    let members = cx.members(list.value).into_iter();
    members.flat_map(|member| cx.possible(member.value, cx.and(list.when, member.when), Spelling::References)).collect()
}

fn principals(cx: &Context, policy: Possible) -> Vec<Possible> {
    let one_or_many = |value: Value, when| {
        if cx.is_list(value) { elements(cx, Possible { value, when }) } else { vec![Possible { value, when }] }
    };
    if let Some(read) =
        cx.as_read(policy.value).filter(|read| cx.item(read.node).type_name() == "aws_iam_policy_document")
    {
        let lists = cx.arguments(read.node, "statement.principals.identifiers");
        return lists
            .iter()
            .flat_map(|list| elements(cx, Possible { value: cx.value(list), when: cx.and(policy.when, cx.when(list)) }))
            .collect();
    }
    let Term::Call(name, document) = &*cx.term(policy.value) else { return Vec::new() };
    let statements = document
        .iter()
        .filter(|_| &**name == "jsonencode")
        .flat_map(|d| one_or_many(cx.attribute(*d, "Statement"), policy.when));
    statements
        .flat_map(|statement| {
            one_or_many(cx.attribute(cx.attribute(statement.value, "Principal"), "AWS"), statement.when)
        })
        .collect()
}
