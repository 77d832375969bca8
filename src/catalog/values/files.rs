//! The files of constraints, as the binary embeds them.

use std::sync::LazyLock;

use super::constraint::Constraint;
use crate::catalog::entries::Entries;
use crate::catalog::table::Table;

pub(super) static CURATED: LazyLock<Entries<Constraint>> =
    LazyLock::new(|| Entries::new(include!(concat!(env!("OUT_DIR"), "/constraints.rs"))));

/// The generated table of a provider.
pub(super) fn table(provider: &str) -> Option<Table> {
    // A constant would have no one address, by which a table's sections are remembered.
    static TABLES: [(&str, &str); 3] = [
        ("aws", include_str!("data/aws.tsv")),
        ("azurerm", include_str!("data/azurerm.tsv")),
        ("google", include_str!("data/google.tsv")),
    ];
    let (_, text) = TABLES.iter().find(|(name, _)| *name == provider)?;
    Some(Table(text))
}
