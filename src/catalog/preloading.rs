//! The catalog's data is parsed when it is first asked for, which a small review would wait for. A
//! thread with nothing else to do can ask first.

use super::{changes, durations, forms, lifetimes, orders, ownership, places, traits, values};
use crate::terraform::Mode;

/// What nearly every analysis needs, whatever its types are.
pub fn preload() {
    traits::type_has("", traits::Trait::RunsAProgram);
    orders::of_dependents(&[(Mode::Managed, "")]);
    durations::seconds_to_create("");
    forms::preload();
    places::preload();
    lifetimes::worth("");
    values::curated(Mode::Managed, "");
    ownership::keys("");
    ownership::family("");
    ownership::fights_of("");
    changes::preload();
}

/// What the rules on an inventory need for one type.
pub fn preload_for(mode: Mode, type_name: &str) {
    values::curated(mode, type_name);
    values::published(mode, type_name);
}
