//! Orders that a cloud needs and no argument shows. `docs/orders.md` describes the format.

mod format;
mod path;
#[cfg(test)]
pub mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

pub use format::{
    Constraint, Level, NamePattern, Needs, Order, Requirement, Reversed, Side, Test, Tie,
};
pub use path::{Hop, PROVIDER_PATH, Path, TypePattern};
use serde::Deserialize;

use super::entries::Entries;
use crate::terraform::Mode;

static CURATED: LazyLock<Entries<Order>> =
    LazyLock::new(|| Entries::new(include!(concat!(env!("OUT_DIR"), "/orders.rs"))));
static GOOGLE_APIS: LazyLock<Vec<Order>> = LazyLock::new(google_apis);

/// The built-in orders whose dependent is of one of these types, each once.
pub fn of_dependents(types: &[(Mode, &str)]) -> Vec<&'static Order> {
    let (mut of_apis, mut curated) = (BTreeSet::new(), BTreeSet::new());
    for &(mode, type_name) in types {
        curated.extend(CURATED.about(mode, type_name).iter().copied());
        if type_name.starts_with("google_") {
            let is_about_it = |position: &usize| {
                let mut patterns = GOOGLE_APIS[*position].dependent.iter();
                patterns.any(|it| it.matches(mode, type_name))
            };
            of_apis.extend((0..GOOGLE_APIS.len()).filter(is_about_it));
        }
    }
    let of_apis = of_apis.into_iter().map(|it| &GOOGLE_APIS[it]);
    (of_apis.chain(curated.into_iter().map(|it| CURATED.at(it)))).collect()
}

/// One order, repeated for each API.
fn google_apis() -> Vec<Order> {
    #[derive(Deserialize)]
    struct Family {
        order: Order,
        apis: BTreeMap<String, Vec<TypePattern>>,
    }

    let Family { order, apis } =
        toml::from_str(include_str!("data/google_apis.toml")).expect("the table is tested");
    let for_api = |(api, dependent)| {
        let service = format!("{api}.googleapis.com");
        let mut order = Order {
            dependent,
            why: order.why.replace("{}", &service),
            ..order.clone()
        };
        order.when[0].test = Test::Is(vec![service]);
        order
    };
    apis.into_iter().map(for_api).collect()
}
