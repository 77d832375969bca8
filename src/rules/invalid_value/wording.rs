//! The sentences of a finding.

use super::breaches::Breach;
use super::conditions::count_of;
use super::reader::Reader;
use super::sites::{Site, is_left_out};
use super::texts::{self, text_of};
use super::{near_miss, single};
use crate::catalog;
use crate::catalog::orders::Level;
use crate::catalog::values::grammars::{Grammar, HOLE};
use crate::catalog::values::{Bounds, Origin, Relation, Test};
use crate::environments::{names_a_secret, sounds_secret};
use crate::plan::Object;
use crate::rules::wording::paragraph;
use crate::terraform::values::Val;

const MAX_LISTED: usize = 6;
/// A longer pattern helps nobody.
const MAX_PATTERN_BYTES: usize = 120;

pub struct Wording<'s, 'a> {
    pub reader: &'s Reader<'a>,
    pub breach: &'s Breach<'a>,
}

/// Many a password is not marked, so names count too. Terragrunt marks nothing, so of a unit's
/// texts only the names of objects are shown.
pub fn is_hidden(reader: &Reader, site: &Site) -> bool {
    let (scene, object, path) = (&reader.inventory.scene, site.object, site.path());
    let span = (reader.inventory).span_of(object, &site.path_with_positions());
    let source = scene.program.text(object.node, span);
    let is_name = || catalog::identity(&object.kind).is_some_and(|it| it.name_argument == path);
    let is_plain = site.value.as_number().is_some() || site.value.as_bool().is_some();
    let is_header = span == scene.program.declaration(object.node).block.header;
    let may_be_secret = sounds_secret(&path)
        || (!is_header && (names_a_secret(source) || reader.is_fed_by_a_secret(object.node, span)))
        || (!is_name() && (scene.unit.is_some() || sounds_secret(&object.kind)));
    is_secret(reader, site) || (may_be_secret && !is_plain)
}

fn is_secret(reader: &Reader, site: &Site) -> bool {
    let program = reader.inventory.scene.program;
    texts::is_secret(&site.value) || program.is_private(site.object.node)
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'").replace(['\n', '\r'], " "))
}

fn quoted(text: &str) -> String {
    match text.parse::<f64>().is_ok() || matches!(text, "true" | "false") {
        true => code(text),
        false => code(&Val::string(&text.replace(HOLE, "…")).shown()),
    }
}

/// "`a`", "`a` or `b`", or "`a`, `b` or 3 more".
fn any_of(mut all: Vec<String>) -> String {
    if all.len() > MAX_LISTED {
        let rest = all.split_off(MAX_LISTED - 1).len();
        all.push(format!("one of {rest} more"));
    }
    match all.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => all.concat(),
    }
}

fn any_value(values: &[String]) -> String {
    any_of(values.iter().map(|it| quoted(it)).collect())
}

fn address(object: &Object) -> String {
    code(&object.shown(object.address()))
}

impl Wording<'_, '_> {
    /// `setting` says for which inputs it is so, as in " in `prod`". It may be empty.
    pub fn message(&self, setting: &str) -> String {
        let Breach { site, must, .. } = self.breach;
        let is_checked_early = matches!(self.breach.constraint.origin, Origin::Provider);
        let outcome = match self.breach.constraint.severity {
            Level::Error if is_checked_early && site.is_in_doubt => "The plan or apply can fail",
            Level::Error if is_checked_early => "The plan or apply fails",
            Level::Error if site.is_in_doubt => "The apply can fail",
            Level::Error => "The apply fails",
            Level::Warning | Level::Note => "This does not work as it is meant to",
        };
        let part = if must.keys { "a key in " } else { "" };
        let (path, object) = (site.path(), address(site.object));
        let (fault, grounds) = (self.fault(), self.grounds());
        format!("{outcome}{setting}: {part}`{path}` of {object} {fault}{grounds}.")
    }

    pub fn why(&self) -> String {
        match &self.breach.constraint.origin {
            Origin::Published(source) => format!("This constraint is taken from {source}."),
            Origin::Provider => "This constraint is taken from the provider's own validation, \
                                 which runs once the value is known."
                .to_owned(),
            Origin::Written { why, source } => {
                let source = source.iter().map(|link| format!("See {link}"));
                paragraph([why.trim().to_owned()].into_iter().chain(source))
            }
        }
    }

    pub fn advice(&self) -> String {
        let (Breach { site, grounds, .. }, path) = (self.breach, self.breach.site.path());
        let change = match self.breach.test {
            Test::Set | Test::Given => {
                let paths = self
                    .breach
                    .must
                    .paths
                    .iter()
                    .filter(|it| it.hops.is_empty());
                let mut names = Vec::from_iter(paths.map(|it| code(&it.steps.join("."))));
                if names.is_empty() {
                    names.push(code(&path));
                }
                format!("Set {}", any_of(names))
            }
            Test::Unset => format!("Leave `{path}` out"),
            Test::Length(bounds) if self.length() as f64 > bounds.most => {
                "Shorten it, or a part that it is made of".to_owned()
            }
            Test::Characters(_) => "Remove or replace what is not allowed".to_owned(),
            Test::Grammar(_) => format!("Correct `{path}`"),
            _ => match self.meant() {
                Some(meant) => format!("Write {}", quoted(meant)),
                None => format!("Give `{path}` a value that is allowed"),
            },
        };
        let choices = grounds.iter().filter(|(it, _)| !matches!(it, Test::New));
        let choices = choices.map(|(_, it)| it).filter(|it| !self.is_around(it));
        let other = choices.max_by_key(|it| !is_left_out(&it.value));
        match self.breach.against.as_ref().or(other) {
            Some(other) if other.path() != site.path() || !self.is_beside(other) => {
                format!("{change}, or change {}.", self.name(other))
            }
            _ => format!("{change}."),
        }
    }

    /// The value that was plainly meant.
    pub fn meant(&self) -> Option<&str> {
        let (Test::OneOf(known) | Test::Is(known)) = self.breach.test else {
            return None;
        };
        let typed = self.breach.site.value.as_str()?;
        near_miss::meant(typed, known).filter(|_| !is_secret(self.reader, &self.breach.site))
    }

    fn is_beside(&self, other: &Site) -> bool {
        other.object.identity == self.breach.site.object.identity
    }

    fn name(&self, other: &Site) -> String {
        match self.is_beside(other) {
            true => code(&other.path()),
            false => format!("`{}` of {}", other.path(), address(other.object)),
        }
    }

    fn length(&self) -> usize {
        single::least_length(self.reader, &self.breach.site.value)
    }

    /// `None` if it is secret, or if nothing of it is known.
    fn shown(&self, site: &Site) -> Option<String> {
        let (value, text) = (&site.value, text_of(&site.value));
        let is_flat = |all: &[Val]| all.iter().all(|it| it.as_text().is_some());
        match value.as_elements() {
            _ if is_hidden(self.reader, site) => None,
            Some([only]) => self.shown(&site.with(only.clone())),
            Some(all) if is_flat(all) => Some(code(&value.shown())),
            _ => text.contains(|it| it != HOLE).then(|| quoted(&text)),
        }
    }

    /// What follows the argument's name, as in "is `5`, but must be at least 100".
    fn fault(&self) -> String {
        let Breach { site, must, .. } = self.breach;
        let shown = self.shown(site);
        let demand = match self.breach.test {
            Test::Set | Test::Given if must.paths.len() > 1 => {
                return "is not set, but it or an alternative must be".to_owned();
            }
            Test::Set | Test::Given => return "is not set, but must be".to_owned(),
            Test::Unset => return "is set, but must not be".to_owned(),
            Test::Grammar(grammar) => return self.flaw(grammar),
            Test::Count(bounds) => return self.miscount(*bounds),
            Test::Length(bounds) if shown.is_some() && must.expected.is_none() => {
                return self.mislength(*bounds, &shown.unwrap_or_default());
            }
            test => match &must.expected {
                Some(expected) => format!("be {}", expected.trim_end_matches('.')),
                None => self.demand(test, shown.is_some()),
            },
        };
        match shown {
            _ if is_left_out(&site.value) => format!("is not set, but must {demand}"),
            Some(value) => format!("is {value}, but must {demand}"),
            None => format!("must {demand}"),
        }
    }

    fn demand(&self, test: &Test, is_shown: bool) -> String {
        let text = text_of(&self.breach.site.value);
        match test {
            Test::Is(values) => format!("be {}", any_value(values)),
            Test::IsNot(_) if is_shown => "be something else".to_owned(),
            Test::IsNot(values) => format!("not be {}", any_value(values)),
            Test::OneOf(_) => match self.meant() {
                Some(meant) => format!("be a known value, such as {}", quoted(meant)),
                None => "be a known value".to_owned(),
            },
            Test::Contains(parts) => format!("contain {}", any_value(parts)),
            Test::Lacks(parts) => format!("not contain {}", any_value(parts)),
            Test::Has(members) => format!("include {}", any_value(members)),
            Test::Length(bounds) => format!("have {bounds} characters"),
            Test::Range(ranges, step) => {
                let ranges = any_of(ranges.iter().map(Bounds::to_string).collect());
                let step = step.map(|step| format!(" in steps of {step}"));
                format!("be {ranges}{}", step.unwrap_or_default())
            }
            Test::Characters(class) => {
                let stray = single::stray_character(&text, class).filter(|_| is_shown);
                let stray =
                    stray.map(|it| format!(", and so no {}", code(&Val::string(it).shown())));
                let class = code(&class.source);
                format!(
                    "have only the characters {class}{}",
                    stray.unwrap_or_default()
                )
            }
            Test::Pattern(pattern) if pattern.source.len() <= MAX_PATTERN_BYTES => {
                format!("match {}", code(&pattern.source))
            }
            Test::Unique => match self.breach.against.as_ref() {
                Some(first) if !self.is_beside(first) => {
                    format!("differ from {}", self.name(first))
                }
                _ => "not be repeated".to_owned(),
            },
            Test::Compared(relation, _) => self.comparison(*relation),
            _ => "have another form".to_owned(),
        }
    }

    fn comparison(&self, relation: Relation) -> String {
        let verb = match relation {
            Relation::Equals => "agree with",
            Relation::DiffersFrom => "differ from",
            Relation::AtMost => "be at most",
            Relation::AtLeast => "be at least",
            Relation::Below => "be below",
            Relation::Above => "be above",
            Relation::Within => "lie within",
            Relation::ApartFrom => "not overlap",
        };
        let other = self.breach.against.as_ref().unwrap_or(&self.breach.site);
        let value = self.shown(other).map(|value| format!(" ({value})"));
        format!("{verb} {}{}", self.name(other), value.unwrap_or_default())
    }

    fn mislength(&self, Bounds { least, most }: Bounds, shown: &str) -> String {
        let (length, text) = (self.length(), text_of(&self.breach.site.value));
        if length as f64 <= most {
            return format!("is {shown}, but must have at least {least} characters");
        }
        let or_more = if text.contains(HOLE) { "at least " } else { "" };
        format!("is {shown}, which has {or_more}{length} characters, but may have at most {most}")
    }

    fn miscount(&self, bounds: Bounds) -> String {
        match count_of(&self.breach.site).unwrap_or_default() {
            (_, 0) => format!("has no element, but must have {bounds}"),
            (1, _) => format!("has 1 element, but must have {bounds}"),
            (count, _) => format!("has {count} elements, but must have {bounds}"),
        }
    }

    fn flaw(&self, grammar: &Grammar) -> String {
        let site = &self.breach.site;
        let Some(flaw) = single::flaw(grammar, &site.value) else {
            return format!("is not {}", grammar.what);
        };
        let token = flaw.token.filter(|_| !is_hidden(self.reader, site));
        let token = token.map(|it| format!(" (it has {})", code(&it)));
        let (what, reason) = (grammar.what, flaw.reason);
        format!("is not {what}, since {reason}{}", token.unwrap_or_default())
    }

    /// Such as " when `cpu` is `4096`", or nothing.
    fn grounds(&self) -> String {
        let Breach {
            constraint, test, ..
        } = self.breach;
        // The grammar's name says what the conditions have chosen.
        if matches!(test, Test::Grammar(_)) {
            return String::new();
        }
        let mut clauses = Vec::from_iter(self.breach.grounds.iter().filter_map(|(test, site)| {
            let name = self.name(site);
            Some(match (test, self.shown(site)) {
                (Test::New, _) if self.is_beside(site) => "the resource is new".to_owned(),
                (Test::New, _) => format!("{} is new", address(site.object)),
                // That a block is there goes without saying for what is in it.
                (Test::Set, _) if self.is_around(site) => return None,
                (Test::Unset, _) => format!("{name} is not set"),
                _ if is_left_out(&site.value) => format!("{name} is not set"),
                (Test::Set, _) => format!("{name} is set"),
                (Test::Count(bounds), _) => format!("the number of {name} is {bounds}"),
                (Test::Has(members), None) => format!("{name} has {}", any_value(members)),
                (Test::Is(values), None) if !is_secret(self.reader, site) => {
                    format!("{name} is {}", any_value(values))
                }
                (Test::IsNot(values), None) => format!("{name} is not {}", any_value(values)),
                (_, Some(value)) => format!("{name} is {value}"),
                (_, None) => format!("{name} has the value that it has here"),
            })
        }));
        if let Some(other) = constraint.other.as_ref().filter(|other| other.is_absent) {
            let types = any_of(other.types.iter().map(|it| code(&it.name)).collect());
            let noun = other.same.keys().next().map_or("", String::as_str);
            clauses.push(format!(
                "its {} has no fitting {types}",
                noun.replace('_', " ")
            ));
        }
        clauses.dedup();
        match clauses.is_empty() {
            true => String::new(),
            false => format!(" when {}", clauses.join(" and ")),
        }
    }

    fn is_around(&self, ground: &Site) -> bool {
        let (outer, path) = (ground.path(), self.breach.site.path());
        self.is_beside(ground) && (path == outer || path.starts_with(&format!("{outer}.")))
    }
}
