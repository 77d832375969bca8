//! Which arguments of a block name other objects, and the names that they hold.

use crate::catalog::checks::{self, LinkCheck};
use crate::catalog::traits::{self, CheckedDocument, Trait};
use crate::catalog::{self, documents};
use crate::rules::Context;
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::module::Declaration;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::syntax::ExprKind;

/// An argument that names objects of a type.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub argument: &'a str,
    pub target_type: &'a str,
    /// The attribute of the target that the argument is meant to hold.
    pub attribute: &'static str,
    /// Set if the argument is a JSON document with the names inside.
    pub document: Option<&'static CheckedDocument>,
    pub check: LinkCheck,
}

/// A look-up fails while its object is missing, and so does what spells out the type of its parent.
const FAILS_AT_ONCE: LinkCheck = LinkCheck::Refused { retry_seconds: 0 };

impl<'a> Naming<'a> {
    fn plain(argument: &'a str, target_type: &'a str, attribute: &'static str) -> Self {
        Self {
            argument,
            target_type,
            attribute,
            document: None,
            check: FAILS_AT_ONCE,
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
    for naming in &mut namings {
        let is_look_up = resource.is_data_source() && naming.target_type == own_type;
        let check = (resource.mode())
            .map(|mode| checks::check_of(mode, own_type, naming.argument, naming.target_type));
        naming.check = match check {
            Some(LinkCheck::Unknown) if is_look_up => FAILS_AT_ONCE,
            check => check.unwrap_or(LinkCheck::Unknown),
        };
    }
    namings.retain(|naming| naming.check != LinkCheck::Accepted);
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
            .flat_map(|text| names_in_document(cx, site.node, text, document))
            .collect(),
        None if holds_list => cases
            .flat_map(|list| cases::of_elements(eval, list))
            .collect(),
        None => cases.collect(),
    }
}

fn names_in_document(
    cx: &Context,
    user: Node,
    text: Case,
    document: &CheckedDocument,
) -> Vec<Case> {
    let eval = cx.eval;
    match &document.key {
        Some(key) => documents::decode(eval, user, text)
            .map_or(Vec::new(), |whole| documents::under(eval, whole, key)),
        None => (cx.statements(user, text).iter())
            .flat_map(|statement| statement.principals.iter().copied())
            .collect(),
    }
}
