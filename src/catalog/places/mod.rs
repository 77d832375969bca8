//! Where objects are, and which must be in one place. `docs/wiring.md` says how the data is made.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::table::Table;
use super::{patterns, traits};
use crate::terraform::Mode;
use crate::terraform::module::Declaration;

const TIES: Table = Table(include_str!("data/ties.tsv"));

static DATA: LazyLock<Data> =
    LazyLock::new(|| toml::from_str(include_str!("data/places.toml")).expect("the file is tested"));

pub(super) fn preload() {
    LazyLock::force(&DATA);
}

/// A way in which two places can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    /// Whose it is: an account, a subscription, a project, a cluster or an owner.
    Account,
    Region,
}

impl Sense {
    pub const ALL: [Self; 2] = [Self::Account, Self::Region];

    fn name(self) -> &'static str {
        match self {
            Self::Account => "account",
            Self::Region => "region",
        }
    }
}

/// How one provider says where an object is, in one sense.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axis {
    /// What the provider calls it.
    pub word: String,
    /// The settings that name the place, by themselves or within an ARN.
    #[serde(default)]
    pub named_by: Vec<String>,
    /// The settings that choose the place. Two different values may still lead to the same one.
    #[serde(default)]
    pub chosen_by: Vec<String>,
    /// The argument by which a resource overrides its provider.
    pub argument: Option<String>,
    /// An alias with one of these in its name is for another place, in this sense.
    #[serde(default)]
    alias_words: Vec<String>,
}

impl Axis {
    pub fn is_spelled_in(&self, alias: &str) -> bool {
        self.alias_words.iter().any(|word| alias.contains(word))
    }
}

/// A region that some objects must be in.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Home {
    pub region: String,
    /// How the name of an alias spells it, in letters and digits alone.
    pub spelled: Vec<String>,
    /// The beginnings of the regions of other partitions, which have homes of their own.
    pub other_partitions: Vec<String>,
}

/// Something that works only in the [`Home`] region.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Homebound {
    types: Vec<String>,
    /// If any are listed, it is what these arguments name that must be there, and not the block.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// It holds only where each of these arguments has one of its values.
    #[serde(default)]
    pub when: BTreeMap<String, Vec<String>>,
    /// Nothing fails, but the object never does its job.
    #[serde(default)]
    pub is_silent: bool,
    pub why: String,
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for readers of the file"))]
    source: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Data {
    need_settings: Vec<String>,
    tell_no_place: Vec<String>,
    full_ids: Vec<String>,
    axes: BTreeMap<String, BTreeMap<Sense, Axis>>,
    replicated_by: BTreeMap<String, String>,
    home: Home,
    homebound: Vec<Homebound>,
}

/// An argument whose object must be in the same place as the block that has the argument.
#[derive(Clone, Copy, Debug)]
pub struct Tie {
    pub argument: &'static str,
    senses: &'static str,
    targets: &'static str,
}

impl Tie {
    pub fn holds_in(&self, sense: Sense) -> bool {
        self.senses.split(' ').any(|name| name == sense.name())
    }

    pub fn target_types(&self) -> impl Iterator<Item = &'static str> {
        let targets = self.targets.split(' ');
        targets.map(|target| target.split_once('.').map_or(target, |(it, _)| it))
    }

    /// A target that is listed with an attribute is tied only when it is named by that.
    pub fn binds(&self, type_name: &str, attribute: &str) -> bool {
        self.targets.split(' ').any(|target| {
            target == type_name || target.split_once('.') == Some((type_name, attribute))
        })
    }
}

pub fn ties(mode: Mode, type_name: &str) -> impl Iterator<Item = Tie> + use<> {
    let rows = TIES.section(&super::key(mode, type_name)).rows();
    rows.map(|[argument, senses, targets]| Tie {
        argument,
        senses,
        targets,
    })
}

pub fn axis(provider: &str, sense: Sense) -> Option<&'static Axis> {
    DATA.axes
        .get(traits::provider_family(provider))?
        .get(&sense)
}

/// Whether a provider that has no `provider` block is unlikely to find its way.
pub fn needs_settings(provider: &str) -> bool {
    DATA.need_settings.iter().any(|listed| listed == provider)
}

/// Whether it is a data source that may find something which is not in its own place.
pub fn may_look_afar(resource: &Declaration) -> bool {
    let is_listed = |listed: &String| listed == resource.type_name();
    let is_set = |argument: &String| resource.body().value(argument).is_some();
    resource.is_data_source()
        && (DATA.tell_no_place.iter().any(is_listed) || DATA.full_ids.iter().any(is_set))
}

/// The argument, the nested block or the other type that makes copies of an object in other
/// regions, under the same name.
pub fn replicated_by(type_name: &str) -> Option<&'static str> {
    DATA.replicated_by.get(type_name).map(String::as_str)
}

pub fn home() -> &'static Home {
    &DATA.home
}

pub fn homebound(mode: Mode, type_name: &str) -> Vec<&'static Homebound> {
    let key = super::key(mode, type_name);
    let is_listed = |entry: &&Homebound| entry.types.iter().any(|it| patterns::matches(it, &key));
    DATA.homebound.iter().filter(is_listed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::outline;

    fn mode_and_type(key: &str) -> (Mode, &str) {
        match key.strip_prefix("data.") {
            Some(type_name) => (Mode::Data, type_name),
            None => (Mode::Managed, key),
        }
    }

    #[test]
    fn each_tie_holds_in_a_sense_that_its_provider_has() {
        assert!(TIES.0.lines().is_sorted());
        for (mode, type_name) in TIES.keys().map(mode_and_type) {
            let provider = type_name.split('_').next().unwrap();
            for tie in ties(mode, type_name) {
                let senses = Sense::ALL.into_iter().filter(|it| tie.holds_in(*it));
                let known = senses.filter_map(|sense| axis(provider, sense)).count();
                assert_eq!(known, tie.senses.split(' ').count(), "{type_name} {tie:?}");
            }
        }
    }

    #[test]
    fn what_is_homebound_is_in_the_schemas_and_has_a_source() {
        for entry in &DATA.homebound {
            assert!(entry.source.starts_with("https://"), "{}", entry.why);
            for (mode, type_name) in entry.types.iter().map(|it| mode_and_type(it)) {
                let schema = outline(mode, type_name).expect(type_name);
                for path in entry.arguments.iter().chain(entry.when.keys()) {
                    assert!(schema.has(path), "{type_name} {path}");
                }
            }
        }
    }
}
