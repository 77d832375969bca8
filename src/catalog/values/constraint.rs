//! The TOML form of a constraint. Users write it too, so it is strict, and it may only grow.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::condition::{Condition, Test};
use crate::catalog::lists::{List, one_or_more};
use crate::catalog::orders::{self, Level, Path, TypePattern};

/// A path that starts with this step is read in the second block.
pub const OTHER: &str = "other";
/// A source that names no host is at one of these.
const REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];

/// Wherever each of `when` surely holds, each of `must` has to.
#[derive(Clone, Deserialize)]
#[serde(try_from = "ConstraintTable")]
pub struct Constraint {
    pub types: Vec<TypePattern>,
    /// The sources of modules, whose inputs are the arguments. A final `*` is any text.
    pub modules: Vec<String>,
    pub when: Vec<Condition>,
    pub must: Vec<Condition>,
    pub other: Option<Other>,
    /// The releases of the provider, or of the module, for which it holds.
    pub versions: Option<orders::Constraint>,
    pub severity: Level,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    /// It is curated, or the user's own.
    Written { why: String, source: Option<String> },
    /// It is a row of a generated table. The words name what it was taken from.
    Published(&'static str),
    /// It is a row of a generated table, of what the provider checks once it knows the value.
    Provider,
}

/// A second block, which is tied to the first by equal values.
#[derive(Clone)]
pub struct Other {
    pub types: Vec<TypePattern>,
    /// What the two have in common, by a noun for it. It is not empty.
    pub same: BTreeMap<String, Tie>,
    /// The constraint holds where no such block meets the conditions on it.
    pub is_absent: bool,
}

/// An argument of each side that points at one thing. Of several paths on a side, any will do.
#[derive(Clone, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Tie {
    #[serde(deserialize_with = "one_or_more")]
    pub argument: Vec<Path>,
    #[serde(deserialize_with = "one_or_more")]
    pub other: Vec<Path>,
}

impl Constraint {
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.when.iter().chain(&self.must)
    }

    /// The tests that have a pattern or a class of characters.
    pub fn patterns(&self) -> impl Iterator<Item = &Test> {
        let tests = self.conditions().flat_map(|condition| &condition.tests);
        tests.filter(|test| test.has_pattern())
    }

    pub fn is_about_module(&self, source: &str) -> bool {
        let hosted = REGISTRIES.iter().find_map(|it| source.strip_prefix(it));
        let source = hosted.unwrap_or(source).to_lowercase();
        let mut names = self.modules.iter().map(|it| it.to_lowercase());
        names.any(|name| match name.strip_suffix('*') {
            Some(start) => source.starts_with(start),
            None => source == name,
        })
    }

    /// Whether it holds only for an object that is yet to be created.
    pub fn is_only_for_new(&self) -> bool {
        let mut tests = self.when.iter().flat_map(|condition| &condition.tests);
        tests.any(|test| matches!(test, Test::New))
    }

    pub fn is_published(&self) -> bool {
        matches!(self.origin, Origin::Published(_) | Origin::Provider)
    }

    /// Whether it holds whatever the other arguments are.
    pub fn is_unconditional(&self) -> bool {
        self.when.is_empty() && self.other.is_none()
    }

    fn mistake(&self) -> Option<&'static str> {
        let has = |conditions: &[Condition], is_it: fn(&Test) -> bool| {
            conditions.iter().flat_map(|it| &it.tests).any(is_it)
        };
        let is_of_other = |path: &Path| path.steps[0] == OTHER;
        let names_other = |condition: &Condition| condition.all_paths().any(is_of_other);
        let lacks_words = |must: &Condition| {
            let is_pattern = |it: &Test| matches!(it, Test::Pattern(_) | Test::NotPattern(_));
            must.expected.is_none() && must.tests.iter().any(is_pattern)
        };
        let is_absent = self.other.as_ref().is_some_and(|other| other.is_absent);
        Some(if self.types.is_empty() == self.modules.is_empty() {
            "a constraint takes either `type` or `module`"
        } else if self.other.is_none() && self.conditions().any(names_other) {
            "a path that starts with `other.` needs the key `other`"
        } else if self.must.iter().flat_map(|it| &it.paths).any(is_of_other) {
            "`must` is about the block itself, so its `argument` cannot start with `other.`"
        } else if is_absent && self.must.iter().any(names_other) {
            "`must` cannot compare with a block that is absent"
        } else if self.must.iter().any(lacks_words) {
            "a pattern in `must` needs `expected`, which says in words what the value must be"
        } else if has(&self.must, |it| matches!(it, Test::New)) {
            "`new` belongs in `when`"
        } else if has(&self.when, |it| {
            matches!(it, Test::OneOf(_) | Test::Grammar(_) | Test::Unique)
        }) {
            "`one_of`, `grammar` and `unique` belong in `must`"
        } else {
            return None;
        })
    }
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a constraint, as a `[[constraint]]` table"
)]
struct ConstraintTable {
    r#type: Option<List<TypePattern>>,
    module: Option<List<String>>,
    when: Option<List<Condition>>,
    must: List<Condition>,
    other: Option<List<TypePattern>>,
    #[serde(default)]
    same: BTreeMap<String, Tie>,
    #[serde(default)]
    absent: bool,
    versions: Option<orders::Constraint>,
    severity: Option<Level>,
    #[serde(default)]
    why: String,
    source: Option<String>,
}

impl TryFrom<ConstraintTable> for Constraint {
    type Error = &'static str;

    fn try_from(table: ConstraintTable) -> Result<Self, Self::Error> {
        let other = match table.other {
            Some(types) if !table.same.is_empty() => Some(Other {
                types: types.0,
                same: table.same,
                is_absent: table.absent,
            }),
            None if table.same.is_empty() && !table.absent => None,
            _ => return Err("`other` and `same` go together, and `absent` needs both"),
        };
        let constraint = Self {
            types: table.r#type.map_or_else(Vec::new, |list| list.0),
            modules: table.module.map_or_else(Vec::new, |list| list.0),
            when: table.when.map_or_else(Vec::new, |list| list.0),
            must: table.must.0,
            other,
            versions: table.versions,
            severity: table.severity.unwrap_or(Level::Error),
            origin: Origin::Written {
                why: table.why,
                source: table.source,
            },
        };
        constraint.mistake().map_or(Ok(constraint), Err)
    }
}

impl<'de> Deserialize<'de> for Tie {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> Visitor<'de> for NameOrTable {
            type Value = Tie;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an argument that both blocks have, or a table with ")?;
                formatter.write_str("`argument` and `other`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Tie, E> {
                let paths = vec![Path::deserialize(text.into_deserializer())?];
                Ok(Tie {
                    argument: paths.clone(),
                    other: paths,
                })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Tie, A::Error> {
                Tie::deserialize(MapAccessDeserializer::new(table))
            }
        }

        deserializer.deserialize_any(NameOrTable)
    }
}
