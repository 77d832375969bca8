//! A test of some arguments, as `when` and `must` write it.

use serde::Deserialize;

use super::bounds::Bounds;
use super::class::Class;
use super::grammars::{self, Grammar};
use super::pattern::Pattern;
use crate::catalog::lists::List;
use crate::catalog::orders::Path;

#[derive(Clone, Deserialize)]
#[serde(try_from = "ConditionTable")]
pub struct Condition {
    pub paths: Vec<Path>,
    /// All of them must hold.
    pub tests: Vec<Test>,
    /// What counts if the argument is left out.
    pub default: Option<String>,
    pub any_case: bool,
    /// It tests the keys of a map, and not its values.
    pub keys: bool,
    /// Ends the sentence "It must be".
    pub expected: Option<String>,
}

#[derive(Clone)]
pub enum Test {
    Set,
    Unset,
    /// It is set, if only to `false`.
    Given,
    /// Numbers and booleans are compared as Terraform would write them.
    Is(Vec<String>),
    IsNot(Vec<String>),
    /// It is no misspelling of one of these.
    OneOf(Vec<String>),
    Contains(Vec<String>),
    Lacks(Vec<String>),
    Has(Vec<String>),
    Length(Bounds),
    /// It is within any of them, and a multiple of the step.
    Range(Vec<Bounds>, Option<f64>),
    Count(Bounds),
    Characters(Class),
    Pattern(Pattern),
    NotPattern(Pattern),
    Grammar(&'static Grammar),
    Unique,
    Compared(Relation, Vec<Path>),
    New,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Equals,
    DiffersFrom,
    AtMost,
    AtLeast,
    Below,
    Above,
    Within,
    ApartFrom,
}

impl Test {
    /// Whether it says that no value is so, and therefore holds if the argument is left out.
    pub fn is_negative(&self) -> bool {
        matches!(
            self,
            Self::Unset | Self::IsNot(_) | Self::Lacks(_) | Self::NotPattern(_)
        )
    }

    pub fn has_pattern(&self) -> bool {
        matches!(
            self,
            Self::Characters(_) | Self::Pattern(_) | Self::NotPattern(_)
        )
    }

    /// Asking this compiles its pattern.
    pub fn mistake_in_pattern(&self) -> Option<String> {
        match self {
            Self::Characters(class) => class.mistake(),
            Self::Pattern(pattern) | Self::NotPattern(pattern) => pattern.mistake(),
            _ => None,
        }
    }
}

impl Condition {
    pub(super) fn new(paths: Vec<Path>, test: Test) -> Self {
        Self {
            paths,
            tests: vec![test],
            default: None,
            any_case: false,
            keys: false,
            expected: None,
        }
    }

    /// Its own paths, and those that it compares them with.
    pub fn all_paths(&self) -> impl Iterator<Item = &Path> {
        let compared = self.tests.iter().flat_map(|test| match test {
            Test::Compared(_, paths) => paths.as_slice(),
            _ => &[],
        });
        self.paths.iter().chain(compared)
    }
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a condition, such as `{ argument = \"name\", length = \"1..32\" }`"
)]
struct ConditionTable {
    argument: List<Path>,
    set: Option<bool>,
    is: Option<Texts>,
    is_not: Option<Texts>,
    one_of: Option<Texts>,
    contains: Option<Texts>,
    lacks: Option<Texts>,
    has: Option<Texts>,
    length: Option<Bounds>,
    range: Option<List<Bounds>>,
    step: Option<u32>,
    count: Option<Bounds>,
    characters: Option<String>,
    pattern: Option<String>,
    not_pattern: Option<String>,
    grammar: Option<String>,
    unique: Option<bool>,
    new: Option<bool>,
    equals: Option<List<Path>>,
    differs_from: Option<List<Path>>,
    at_most: Option<List<Path>>,
    at_least: Option<List<Path>>,
    below: Option<List<Path>>,
    above: Option<List<Path>>,
    within: Option<List<Path>>,
    apart_from: Option<List<Path>>,
    default: Option<List<String>>,
    #[serde(default)]
    any_case: bool,
    #[serde(default)]
    keys: bool,
    expected: Option<String>,
}

/// Strings, numbers or booleans.
type Texts = List<List<String>>;

impl TryFrom<ConditionTable> for Condition {
    type Error = String;

    fn try_from(table: ConditionTable) -> Result<Self, String> {
        if table
            .step
            .is_some_and(|it| it == 0 || table.range.is_none())
        {
            return Err("`step` goes with a `range`, and is not 0".into());
        }
        if [table.unique, table.new].contains(&Some(false)) {
            return Err("`unique` and `new` can only be `true`".into());
        }
        let default = match table.default.map(|values| values.0) {
            Some(values) if values.len() > 1 => return Err("`default` is one value".into()),
            values => values.and_then(|mut values| values.pop()),
        };
        let texts = |list: Option<Texts>| {
            list.map(|list| Vec::from_iter(list.0.into_iter().flat_map(|it| it.0)))
        };
        let compared =
            |relation, paths: Option<List<Path>>| Some(Test::Compared(relation, paths?.0));
        let step = table.step.map(f64::from);
        let tests = [
            table.set.map(|it| if it { Test::Set } else { Test::Unset }),
            texts(table.is).map(Test::Is),
            texts(table.is_not).map(Test::IsNot),
            texts(table.one_of).map(Test::OneOf),
            texts(table.contains).map(Test::Contains),
            texts(table.lacks).map(Test::Lacks),
            texts(table.has).map(Test::Has),
            (table.characters).map(|class| Test::Characters(Class::new(&class))),
            table.length.map(Test::Length),
            table.range.map(|ranges| Test::Range(ranges.0, step)),
            table.count.map(Test::Count),
            table.pattern.map(|it| Test::Pattern(Pattern::new(&it))),
            (table.not_pattern).map(|it| Test::NotPattern(Pattern::new(&it))),
            table.grammar.as_deref().map(grammar_named).transpose()?,
            table.unique.map(|_| Test::Unique),
            table.new.map(|_| Test::New),
            compared(Relation::Equals, table.equals),
            compared(Relation::DiffersFrom, table.differs_from),
            compared(Relation::AtMost, table.at_most),
            compared(Relation::AtLeast, table.at_least),
            compared(Relation::Below, table.below),
            compared(Relation::Above, table.above),
            compared(Relation::Within, table.within),
            compared(Relation::ApartFrom, table.apart_from),
        ];
        let tests = Vec::from_iter(tests.into_iter().flatten());
        if tests.is_empty() {
            return Err("a condition needs a test, such as `set`, `is` or `length`".into());
        }
        Ok(Self {
            paths: table.argument.0,
            tests,
            default,
            any_case: table.any_case,
            keys: table.keys,
            expected: table.expected,
        })
    }
}

pub(super) fn grammar_named(name: &str) -> Result<Test, String> {
    let grammar = grammars::find(name).ok_or_else(|| format!("there is no grammar `{name}`"))?;
    Ok(Test::Grammar(grammar))
}
