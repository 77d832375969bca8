//! Finds the managed resources that a value names: by their bare name, or by an id with it inside.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::namings::Naming;
use crate::catalog;
use crate::catalog::cloud_ids::{CloudId, PROJECT_ARGUMENT};
use crate::catalog::traits::Trait;
use crate::rules::Context;
use crate::terraform::evaluation::cases;
use crate::terraform::program::Node;
use crate::terraform::terms::{Condition, Term, Value};

/// A resource that has the name that was looked for.
#[derive(Clone, Copy)]
pub struct Named {
    pub node: Node,
    /// The argument that gives it the name.
    pub argument: &'static str,
    /// When it has that name.
    pub when: Condition,
    /// The name is only a part of the value that was looked up.
    pub is_embedded: bool,
}

type ByName = FxHashMap<Value, Vec<Named>>;

pub struct Names<'a> {
    cx: &'a Context<'a>,
    /// By a type and the attribute that it is named by. Each is built when it is first needed.
    indexes: RefCell<FxHashMap<(&'a str, &'static str), Rc<ByName>>>,
}

impl<'a> Names<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            indexes: RefCell::default(),
        }
    }

    /// The resources that one case of an argument's value names.
    pub fn find(&self, naming: &Naming<'a>, value: Value) -> Vec<Named> {
        let cx = self.cx;
        let key = (naming.target_type, naming.attribute);
        let index = self
            .indexes
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| Rc::new(index(cx, naming)))
            .clone();
        if let Some(by_bare_name) = index.get(&value) {
            return by_bare_name.clone();
        }
        if index.is_empty() {
            return Vec::new();
        }
        let mut found = Vec::new();
        for embedded in CloudId::parse(cx.terms, value).names_of(naming.target_type) {
            for named in index.get(&embedded.name).into_iter().flatten() {
                let is_in_another_project = match (
                    embedded.project,
                    cx.eval.argument(named.node, PROJECT_ARGUMENT),
                ) {
                    (Some(in_id), Some(own)) => plainly_differ(cx, in_id, own),
                    _ => false,
                };
                if !is_in_another_project {
                    found.push(Named {
                        is_embedded: true,
                        ..*named
                    });
                }
            }
        }
        found
    }
}

/// Whether an ARN that `user` holds is of the account that the configuration is applied to.
///
/// It is if a data source tells the account. A module that has no such data source takes its own
/// account as an input, whatever that is called. A literal, or one of a list, may be anybody's.
pub fn is_in_own_account(cx: &Context, user: Node, arn: Value) -> bool {
    let terms = cx.terms;
    let Some(account) = CloudId::parse(terms, arn).account() else {
        return false;
    };
    let tells_own_account = |node| cx.has_trait(node, Trait::TellsOwnAccount);
    if cx
        .eval
        .reads(account)
        .iter()
        .any(|read| tells_own_account(read.node))
    {
        return true;
    }
    let (base, keys) = terms.split_keys(account);
    let is_attribute = |key: &Value| matches!(*terms.term(*key), Term::String(_));
    let is_one_input = matches!(*terms.term(base), Term::Input(_)) && keys.iter().all(is_attribute);
    is_one_input
        && !cx
            .program
            .nodes_in(cx.program.module_instance(user))
            .any(tells_own_account)
}

fn index(cx: &Context, naming: &Naming) -> ByName {
    let resources = cx.program.managed_of_type(naming.target_type);
    // An attribute that no resource sets, such as `arn`, is made of the name.
    let is_set = resources
        .iter()
        .any(|node| !cx.program.arguments(*node, naming.attribute).is_empty());
    let argument = match catalog::identity(naming.target_type) {
        Some(identity) if !is_set => identity.name_argument,
        _ => naming.attribute,
    };
    let mut by_name = ByName::default();
    for &node in resources {
        for site in cx.program.arguments(node, argument) {
            for name in cases::of(cx.eval, cx.eval.value(&site), cx.eval.when_evaluated(&site)) {
                if !cx.terms.is_blank(name.value) {
                    by_name.entry(name.value).or_default().push(Named {
                        node,
                        argument,
                        when: name.when,
                        is_embedded: false,
                    });
                }
            }
        }
    }
    by_name
}

/// Whether two values are equal in some case.
pub fn may_be_equal(cx: &Context, a: Value, b: Value) -> bool {
    let [ours, theirs] = [a, b].map(|value| cases::as_configured(cx.eval, value));
    ours.iter()
        .any(|our| our.value != Value::NULL && theirs.iter().any(|their| our.value == their.value))
}

/// Whether two values differ in every case: as two strings, or as two separate inputs.
pub fn plainly_differ(cx: &Context, a: Value, b: Value) -> bool {
    let [ours, theirs] = [a, b].map(|value| cases::as_configured(cx.eval, value));
    let differ = |a: Value, b: Value| {
        let are_comparable = matches!(
            (&*cx.terms.term(a), &*cx.terms.term(b)),
            (Term::String(_), Term::String(_)) | (Term::Input(_), Term::Input(_))
        );
        are_comparable && a != b
    };
    !ours.is_empty()
        && !theirs.is_empty()
        && ours
            .iter()
            .all(|our| theirs.iter().all(|their| differ(our.value, their.value)))
}
