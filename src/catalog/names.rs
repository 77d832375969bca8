//! How objects are named, and which arguments name other objects.

use std::rc::Rc;

use super::remembered::Remembered;
use super::table::Table;
use crate::terraform::Mode;

pub(super) const IDENTITIES: Table = Table(include_str!("data/identities.tsv"));
pub(super) const LINKS: Table = Table(include_str!("data/links.tsv"));

/// How the user names the objects of a managed type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name_argument: &'static str,
    /// The other attributes whose value is exactly that name.
    pub echoes: Vec<&'static str>,
    /// The arguments within which the name is unique, such as `project`.
    pub scope: Vec<&'static str>,
}

/// `None` for a type outside the catalog, and for one whose objects only the cloud names.
pub fn identity(type_name: &str) -> Option<Rc<Identity>> {
    thread_local! {
        static BY_TYPE: Remembered<Option<Rc<Identity>>> = Remembered::default();
    }
    let find = || {
        let [name_argument, echoes, scope] = IDENTITIES.section(type_name).rows().next()?;
        Some(Rc::new(Identity {
            name_argument,
            echoes: echoes.split_whitespace().collect(),
            scope: scope.split_whitespace().collect(),
        }))
    };
    BY_TYPE.with(|by_type| by_type.get(type_name, find))
}

/// This argument, or each element of it, names an existing object of `target_type` by
/// `target_attribute`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArgumentLink {
    pub argument: &'static str,
    pub target_type: &'static str,
    /// The target's name argument stands for its echoes too.
    pub target_attribute: &'static str,
}

/// The links of a type's arguments, sorted by argument.
pub fn links(mode: Mode, type_name: &str) -> Vec<ArgumentLink> {
    let rows = LINKS.section(&super::key(mode, type_name)).rows();
    rows.flat_map(|[argument, targets]| {
        let targets = targets
            .split(' ')
            .filter_map(|target| target.split_once('.'));
        targets.map(move |(target_type, target_attribute)| ArgumentLink {
            argument,
            target_type,
            target_attribute,
        })
    })
    .collect()
}
