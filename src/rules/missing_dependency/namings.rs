//! Which arguments of a block name other objects, and the names that they hold.

use serde_json::Value as Json;

use crate::catalog;
use crate::catalog::traits::{self, CheckedDocument, Trait};
use crate::rules::Context;
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::module::Declaration;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::syntax::ExprKind;
use crate::terraform::terms::{Function, Term, Terms, Value};

/// An argument that names objects of a type.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub argument: &'a str,
    pub target_type: &'a str,
    /// The attribute of the target that the argument is meant to hold.
    pub attribute: &'static str,
    /// Set if the argument is a JSON document with the names inside.
    pub document: Option<&'static CheckedDocument>,
}

impl<'a> Naming<'a> {
    fn plain(argument: &'a str, target_type: &'a str, attribute: &'static str) -> Self {
        Self {
            argument,
            target_type,
            attribute,
            document: None,
        }
    }
}

/// The catalog's namings for a resource's type, of the types that the configuration creates.
pub fn of_type<'a>(cx: &Context, resource: &'a Declaration) -> Vec<Naming<'a>> {
    let own_type = resource.type_name();
    let mut namings = Vec::new();
    if let Some(mode) = resource.mode()
        && !traits::has(resource, Trait::RendersText)
    {
        for link in catalog::links(mode, own_type) {
            namings.push(Naming::plain(
                link.argument,
                link.target_type,
                link.target_attribute,
            ));
        }
    }
    // A data source looks up an object of its own type.
    if resource.is_data_source() && namings.iter().all(|naming| naming.target_type != own_type) {
        let name = catalog::identity(own_type).map_or("name", |identity| identity.name_argument);
        namings.push(Naming::plain(name, own_type, name));
    }
    for document in traits::checked_documents(resource) {
        for target_type in &document.targets {
            namings.push(Naming {
                document: Some(document),
                ..Naming::plain(&document.argument, target_type, "arn")
            });
        }
    }
    namings.retain(|naming| !cx.program.managed_of_type(naming.target_type).is_empty());
    namings
}

/// For a provider that the catalog does not know, an argument must spell the type out:
/// `database`, `database_name` and `default_database` name a `snowflake_database`.
pub fn by_spelling<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    let resource = cx.declaration(node);
    let provider = resource.provider_name();
    if traits::has_links(provider) || provider == resource.type_name() {
        return Vec::new();
    }
    let mut namings = Vec::new();
    for argument in &resource.body().arguments {
        let noun = argument
            .name
            .strip_suffix("_name")
            .unwrap_or(&argument.name);
        let noun = noun.strip_prefix("default_").unwrap_or(noun);
        let Some(target) = cx
            .program
            .managed_of_type(&format!("{provider}_{noun}"))
            .first()
        else {
            continue;
        };
        let target_type = cx.declaration(*target).type_name();
        let is_its_own_name = resource.is_managed() && target_type == resource.type_name();
        if !is_its_own_name {
            namings.push(Naming::plain(&argument.name, target_type, "name"));
        }
    }
    namings
}

/// Each name that a resource's argument can hold, with the expression that gives it.
pub fn names_in<'a>(cx: &Context<'a>, resource: Node, naming: &Naming) -> Vec<(Site<'a>, Case)> {
    let mut names = Vec::new();
    for argument in cx.program.arguments(resource, naming.argument) {
        // Each element of a list that is written out is a site of its own, and can be fixed alone.
        let (sites, holds_list) = match &argument.expr.kind {
            ExprKind::Tuple(elements) => (
                elements
                    .iter()
                    .map(|element| argument.with(element))
                    .collect(),
                false,
            ),
            _ => {
                let attribute = cx.schema_of(resource, naming.argument);
                (
                    vec![argument],
                    attribute.is_some_and(|attribute| attribute.shape.is_list_or_set()),
                )
            }
        };
        for site in sites {
            names.extend(
                names_at(cx, &site, naming, holds_list)
                    .into_iter()
                    .map(|name| (site.clone(), name)),
            );
        }
    }
    names
}

fn names_at(cx: &Context, site: &Site, naming: &Naming, holds_list: bool) -> Vec<Case> {
    let eval = cx.eval;
    let value = eval.value(site);
    // A reference to an object of the right type is just what should be there.
    if let Some(read) = eval.as_read(value)
        && cx.declaration(read.node).is_managed()
        && cx.declaration(read.node).type_name() == naming.target_type
    {
        return Vec::new();
    }
    let cases = cases::of(eval, value, eval.when_evaluated(site)).into_iter();
    match naming.document {
        Some(document) => cases
            .flat_map(|text| names_in_document(cx, text, &document.keys))
            .collect(),
        None if holds_list => cases
            .flat_map(|list| cases::of_elements(eval, list))
            .collect(),
        None => cases.collect(),
    }
}

fn names_in_document(cx: &Context, text: Case, keys: &[String]) -> Vec<Case> {
    let eval = cx.eval;
    let mut names = Vec::new();
    if let Some(read) = eval.as_read(text.value)
        && let Some(principals) = traits::principals_argument(cx.declaration(read.node).type_name())
    {
        for list in cx.program.arguments(read.node, principals) {
            let value = eval.value(&list);
            names.extend(cases::of_elements(
                eval,
                Case {
                    value,
                    when: cx.terms.and(text.when, eval.when_evaluated(&list)),
                },
            ));
        }
        return names;
    }

    names.extend(decode_json(cx.terms, text.value).map(|value| Case { value, ..text }));
    for key in keys {
        // A document may have one value or a list of them at each level.
        let inner = names.into_iter().map(|outer| Case {
            value: eval.attribute(outer.value, key),
            ..outer
        });
        names = inner
            .flat_map(|case| {
                if eval.is_list(case.value) {
                    cases::of_elements(eval, case)
                } else {
                    vec![case]
                }
            })
            .collect();
    }
    names
}

/// Stands on both sides of the number of an interpolation. No real text has this character.
const HOLE: char = '\u{e000}';

/// What a JSON text holds. It is made by `jsonencode`, or written out with interpolations in its
/// strings. Each of those is replaced by a numbered hole while the text is parsed.
fn decode_json(terms: &Terms, text: Value) -> Option<Value> {
    if let Term::Call(Function::JsonEncode, arguments) = &*terms.term(text) {
        return arguments.first().copied();
    }
    let parts = terms.text_parts(text);
    let mut with_holes = String::new();
    for (position, part) in parts.iter().enumerate() {
        with_holes += &terms
            .as_text(*part)
            .unwrap_or_else(|| format!("{HOLE}{position}{HOLE}"));
    }
    Some(fill_holes(
        terms,
        &serde_json::from_str(&with_holes).ok()?,
        &parts,
    ))
}

fn fill_holes(terms: &Terms, json: &Json, parts: &[Value]) -> Value {
    match json {
        Json::Array(elements) => terms.tuple(
            elements
                .iter()
                .map(|element| fill_holes(terms, element, parts))
                .collect(),
        ),
        Json::Object(entries) => terms.object(
            entries
                .iter()
                .map(|(key, value)| (terms.string(key), fill_holes(terms, value, parts)))
                .collect(),
        ),
        // Texts and the numbers of holes take turns.
        Json::String(text) => terms.template(text.split(HOLE).enumerate().map(|(turn, piece)| {
            match piece.parse::<usize>() {
                Ok(position) if turn % 2 == 1 && position < parts.len() => parts[position],
                _ => terms.string(piece),
            }
        })),
        // Nothing else can be a name.
        _ => Value::NULL,
    }
}
