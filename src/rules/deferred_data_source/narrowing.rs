//! Which `depends_on` entries can go without losing an order that something needs.

use super::{Entry, Held};
use crate::rules::support::{Change, Context};
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition, Role};
use crate::terraform::site::Site;

/// Data sources that tell of the account or compute a text, so that no resource can change their answer.
const AMBIENT: [&str; 19] = [
    "aws_arn",
    "aws_availability_zones",
    "aws_caller_identity",
    "aws_canonical_user_id",
    "aws_elb_service_account",
    "aws_iam_policy_document",
    "aws_partition",
    "aws_region",
    "aws_service_principal",
    "azuread_client_config",
    "azurerm_client_config",
    "azurerm_subscription",
    "cloudinit_config",
    "google_client_config",
    "google_client_openid_userinfo",
    "google_iam_policy",
    "google_netblock_ip_ranges",
    "google_project",
    "template_file",
];

/// An entry that can go, and the change to an input that keeps its order, if one is needed.
pub struct Spare<'e> {
    pub entry: &'e Entry,
    pub change: Option<Change>,
}

pub fn spare_entries<'e>(cx: &Context, held: &Held, entries: &'e [Entry]) -> Vec<Spare<'e>> {
    let mut inputs = inputs_that_hold_everything(cx, held);
    let mut spare = Vec::new();
    for entry in entries.iter().filter(|entry| {
        held.lookups
            .iter()
            .all(|lookup| !may_need(cx, *lookup, entry))
    }) {
        if held.lookups == [held.holder] || is_passed_in(cx, held.holder, entry) {
            spare.push(Spare {
                entry,
                change: None,
            });
        } else if let Some((at, change)) = inputs
            .iter()
            .enumerate()
            .find_map(|(at, i)| Some((at, carry(cx, i, entry)?)))
        {
            inputs.remove(at);
            spare.push(Spare {
                entry,
                change: Some(change),
            });
        }
    }
    spare
}

/// Whether the read could fail, or give another answer, if it came before the entry's resources.
fn may_need(cx: &Context, lookup: Node, entry: &Entry) -> bool {
    let type_name = cx.item(lookup).type_name();
    let reads_an_object = matches!(type_name, "google_project" | "azurerm_subscription");
    let may_make_it = |node: Node| match cx.item(node).kind {
        Kind::Call => cx.child(cx.declaration(node)).is_none(),
        _ => cx.item(node).is_managed() && cx.item(node).type_name() == type_name,
    };
    let may_bring_it =
        |resource: &Node| may_make_it(*resource) || !cx.nearest(*resource, may_make_it).is_empty();
    !AMBIENT.contains(&type_name) || reads_an_object && entry.resources.iter().any(may_bring_it)
}

/// Whether an input refers to the resource, so that whatever uses it in the module waits anyway.
fn is_passed_in(cx: &Context, call: Node, entry: &Entry) -> bool {
    let mut inputs = cx
        .item(call)
        .references
        .iter()
        .filter(|reference| matches!(reference.role, Role::Argument(_)));
    cx.item(entry.target).is_managed()
        && inputs.any(|reference| {
            cx.node(cx.mount(call), reference.target) == entry.target
                && (!reference.has_literal_key || cx.has_at_most_one(entry.target))
        })
}

/// The call's arguments that every resource in its module waits for.
fn inputs_that_hold_everything<'a>(cx: &Context<'a>, held: &Held) -> Vec<Site<'a>> {
    let Some(child) = cx.child(held.holder) else {
        return Vec::new();
    };
    let holds_everything = |variable: &Node| {
        held.resources
            .iter()
            .all(|resource| cx.item(*resource).is_managed() && cx.waits_for(*resource, *variable))
    };
    let arguments = cx.item(held.holder).body().arguments.iter();
    let variables =
        arguments.filter_map(|argument| cx.find(child, &format!("var.{}", argument.name)));
    variables
        .filter(holds_everything)
        .filter_map(|variable| cx.config.binding(variable))
        .collect()
}

/// Takes an input from the entry's resource, where that has an argument of the same value.
fn carry(cx: &Context, input: &Site, entry: &Entry) -> Option<Change> {
    let target = cx.item(entry.target);
    if !target.is_managed() || !matches!(target.repetition(), Repetition::Single) {
        return None;
    }
    let value = cx.value(input);
    let same = target
        .body()
        .arguments
        .iter()
        .find(|own| cx.value(&Site::new(entry.target, &own.value)) == value)?;
    // An input that refers to a block carries an order of its own, and a number may be equal by chance.
    let is_plain =
        !cx.mentions_block(value) && cx.as_number(value).is_none() && cx.as_bool(value).is_none();
    is_plain.then(|| cx.rewrite(input, format!("{}.{}", target.address, same.name)))?
}
