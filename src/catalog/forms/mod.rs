//! Which form of an object's identity an attribute gives, and which an argument takes.
//! `docs/wiring.md` says how the tables are made.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::orders::Constraint;
use super::patterns;
use super::table::Table;
use crate::terraform::Mode;

const ATTRIBUTES: Table = Table(include_str!("data/attributes.tsv"));
const ARGUMENTS: Table = Table(include_str!("data/arguments.tsv"));

/// Among an argument's targets: its forms are wanted of every type, not only of those listed.
const ANY_TARGET: &str = "*";

static DATA: LazyLock<Data> =
    LazyLock::new(|| toml::from_str(include_str!("data/forms.toml")).expect("the file is tested"));

pub(super) fn preload() {
    LazyLock::force(&DATA);
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Data {
    lead: Vec<String>,
    whole_ids: Vec<String>,
    releases: BTreeMap<String, Constraint>,
    words: BTreeMap<String, String>,
    in_document: Vec<InDocument>,
    unchecked: BTreeMap<String, BTreeMap<String, String>>,
    unchecked_if: BTreeMap<String, (String, String)>,
    within: Vec<Within>,
}

/// A place in the JSON document that an argument holds.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InDocument {
    types: String,
    pub argument: String,
    /// The keys that lead there. There may be a list under each.
    pub keys: Vec<String>,
    takes: String,
}

impl InDocument {
    pub fn wanted(&'static self) -> Wanted {
        Wanted::of_any_type(&self.takes)
    }
}

/// A text after which only one form makes sense.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Within {
    after: Vec<String>,
    takes: String,
    refuses: Vec<String>,
    /// It holds only where nothing follows the attribute.
    #[serde(default)]
    at_the_end: bool,
}

/// Such as `name` or `arn`. After a colon it may say of which kind of object: `arn:role`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(&'static str);

impl Form {
    fn base(self) -> &'static str {
        self.0.split_once(':').map_or(self.0, |(base, _)| base)
    }

    /// A form with no kind stands for every kind.
    pub fn may_be(self, other: Self) -> bool {
        self == other || self.0 == other.base() || self.base() == other.0
    }

    /// Such as "an ARN".
    pub fn word(self) -> &'static str {
        let words = &DATA.words;
        let word = words.get(self.0).or(words.get(self.base()));
        word.expect("the tables are tested")
    }

    /// Whether a text of this form has it from its first character, whatever is appended.
    fn leads(self) -> bool {
        DATA.lead.iter().any(|it| it == self.base())
    }
}

/// The attributes of a type that say which object it is, the most usual of each form first.
pub fn attributes(
    mode: Mode,
    type_name: &str,
) -> impl Iterator<Item = (&'static str, Form)> + use<> {
    let rows = ATTRIBUTES.section(&super::key(mode, type_name)).rows();
    let entries = rows.flat_map(|[entries]| entries.split(' '));
    entries.filter_map(|entry| entry.split_once('=').map(|(name, form)| (name, Form(form))))
}

/// The releases of a provider that are taken to have the attributes which the table lists.
pub fn releases_with_attributes(provider: &str) -> Option<&'static Constraint> {
    DATA.releases.get(provider)
}

pub fn form_of(mode: Mode, type_name: &str, attribute: &str) -> Option<Form> {
    let (_, form) = attributes(mode, type_name).find(|(name, _)| *name == attribute)?;
    Some(form)
}

/// The forms that will do in some place.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    forms: &'static str,
    targets: &'static str,
}

impl Wanted {
    fn of_any_type(forms: &'static str) -> Self {
        let targets = ANY_TARGET;
        Self { forms, targets }
    }

    /// The most usual comes first.
    pub fn forms(&self) -> impl Iterator<Item = Form> + use<> {
        self.forms.split(' ').map(Form)
    }

    pub fn takes(&self, form: Form) -> bool {
        self.forms().any(|taken| taken.may_be(form))
    }

    /// Whether it rests on a validator or a stated fact, and not only on how the argument is used.
    pub fn is_certain(&self) -> bool {
        self.targets == ANY_TARGET
    }

    /// Whether it is known that a form of this type will not do.
    pub fn refuses(&self, type_name: &str, form: Form) -> bool {
        let mut targets = self.targets.split(' ');
        !self.takes(form) && targets.any(|it| it == ANY_TARGET || it == type_name)
    }

    /// Whether no text that starts with this form will do, as a name with `/*` after it is no ARN.
    pub fn refuses_start(&self, type_name: &str, form: Form) -> bool {
        self.refuses(type_name, form)
            && (self.forms()).all(|taken| taken.leads() && taken.base() != form.base())
    }
}

/// The arguments of a type that take only some forms.
pub fn arguments(
    mode: Mode,
    type_name: &str,
) -> impl Iterator<Item = (&'static str, Wanted)> + use<> {
    let rows = ARGUMENTS.section(&super::key(mode, type_name)).rows();
    rows.map(|[path, forms, targets]| (path, Wanted { forms, targets }))
}

/// The keys of maps whose value no API checks, though only one form works.
pub fn unchecked(type_name: &str) -> impl Iterator<Item = (&'static str, Wanted)> + use<> {
    let entries = DATA.unchecked.get(type_name).into_iter().flatten();
    entries.map(|(path, forms)| (path.as_str(), Wanted::of_any_type(forms)))
}

/// The argument, and the start that it must have, for [`unchecked`] to hold.
pub fn unchecked_if(type_name: &str) -> Option<&'static (String, String)> {
    DATA.unchecked_if.get(type_name)
}

pub fn in_documents(type_name: &str) -> impl Iterator<Item = &'static InDocument> {
    let all = DATA.in_document.iter();
    all.filter(move |it| patterns::matches(&it.types, type_name))
}

/// What is wanted after the start of a text, if that is not `form`. After `arn:aws:s3:::` a name
/// is, and not an ARN.
pub fn wanted_instead(start: &str, form: Form, is_at_the_end: bool) -> Option<Wanted> {
    let entry = DATA.within.iter().find(|entry| {
        (is_at_the_end || !entry.at_the_end)
            && entry.refuses.iter().any(|it| it == form.base())
            && entry.after.iter().any(|it| patterns::matches(it, start))
    })?;
    Some(Wanted::of_any_type(&entry.takes))
}

/// Whether a text starts as an ARN or a path does.
pub fn is_whole_id(text: &str) -> bool {
    DATA.whole_ids.iter().any(|start| text.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wanted(type_name: &str, argument: &str) -> Wanted {
        let mut all = arguments(Mode::Managed, type_name);
        all.find(|(path, _)| *path == argument).expect(argument).1
    }

    #[test]
    fn the_tables_are_sorted_and_each_form_has_a_word() {
        assert!(ATTRIBUTES.0.lines().is_sorted() && ARGUMENTS.0.lines().is_sorted());
        // A key stands for itself, with its `data.`.
        let given = (ATTRIBUTES.keys()).flat_map(|key| attributes(Mode::Managed, key));
        let taken = (ARGUMENTS.keys()).flat_map(|key| arguments(Mode::Managed, key));
        let taken = taken.flat_map(|(_, wanted)| wanted.forms());
        for form in given.map(|(_, form)| form).chain(taken) {
            assert!(DATA.words.contains_key(form.base()), "{form:?}");
        }
    }

    #[test]
    fn a_form_without_a_kind_stands_for_every_kind() {
        let subnet = wanted("azurerm_subnet_nat_gateway_association", "subnet_id");
        let id_of = |type_name| form_of(Mode::Managed, type_name, "id").unwrap();
        assert!(subnet.takes(id_of("azurerm_subnet")));
        assert!(subnet.takes(Form("azure")));
        assert!(!subnet.takes(id_of("azurerm_virtual_network")));
    }
}
