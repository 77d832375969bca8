//! A walk through a JSON document of which parts are unsure.

use std::iter::successors;
use std::rc::Rc;

use serde_json::Value;

use super::flaw::{Checked, Flaw, Step};
use super::text::{is_all_holes, is_sure};

/// A value, and where it is in its document.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub(super) value: &'a Value,
    /// `None` for the whole document.
    place: Option<Rc<Place<'a>>>,
}

/// A part's last step, and the place of the part around it. Only a flaw needs the whole path.
struct Place<'a> {
    step: BorrowedStep<'a>,
    outer: Option<Rc<Place<'a>>>,
}

enum BorrowedStep<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Part<'a> {
    pub(super) fn whole(value: &'a Value) -> Self {
        Self { value, place: None }
    }

    fn child(&self, step: BorrowedStep<'a>, value: &'a Value) -> Self {
        let outer = self.place.clone();
        let place = Some(Rc::new(Place { step, outer }));
        Self { value, place }
    }

    fn path(&self) -> Vec<Step> {
        let outwards = successors(self.place.as_deref(), |place| place.outer.as_deref());
        let mut path = Vec::from_iter(outwards.map(|place| match place.step {
            BorrowedStep::Key(key) => Step::Key(key.to_owned()),
            BorrowedStep::Index(index) => Step::Index(index),
        }));
        path.reverse();
        path
    }

    /// Whether it may be any value, null too.
    pub(super) fn is_unsure(&self) -> bool {
        self.text().is_some_and(is_all_holes)
    }

    /// Whether it may have keys that cannot be seen.
    pub(super) fn is_open(&self) -> bool {
        match self.value {
            Value::Object(entries) => !entries.keys().all(|key| is_sure(key)),
            _ => self.is_unsure(),
        }
    }

    /// A string, with its holes.
    pub(super) fn text(&self) -> Option<&'a str> {
        self.value.as_str()
    }

    pub(super) fn sure_text(&self) -> Option<&'a str> {
        self.text().filter(|text| is_sure(text))
    }

    /// What is under a key, unless that is null.
    pub(super) fn get(&self, key: &str) -> Option<Self> {
        let (key, value) = self.value.as_object()?.get_key_value(key)?;
        (!value.is_null()).then(|| self.child(BorrowedStep::Key(key), value))
    }

    pub(super) fn sure_text_at(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.sure_text()
    }

    /// Whether the key is surely set.
    pub(super) fn has(&self, key: &str) -> bool {
        self.get(key).is_some_and(|part| !part.is_unsure())
    }

    /// Whether it is an object in which the key is surely not set.
    pub(super) fn lacks(&self, key: &str) -> bool {
        self.value.is_object() && !self.is_open() && self.get(key).is_none()
    }

    /// The entries of an object that are not null.
    pub(super) fn entries(&self) -> Vec<(&'a str, Self)> {
        let entries = self.value.as_object().into_iter().flatten();
        entries
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.as_str(), self.child(BorrowedStep::Key(key), value)))
            .collect()
    }

    pub(super) fn elements(&self) -> Vec<Self> {
        let elements = self.value.as_array().into_iter().flatten().enumerate();
        elements
            .map(|(index, value)| self.child(BorrowedStep::Index(index), value))
            .collect()
    }

    /// The values under a key, which may have one value or a list of them.
    pub(super) fn each(&self, key: &str) -> Vec<Self> {
        self.get(key).map_or(Vec::new(), |it| it.one_or_many())
    }

    pub(super) fn one_or_many(&self) -> Vec<Self> {
        match self.value {
            Value::Array(_) => self.elements(),
            _ => vec![self.clone()],
        }
    }

    pub(super) fn is_empty_list(&self) -> bool {
        self.value.as_array().is_some_and(Vec::is_empty)
    }

    /// Fails here.
    pub(super) fn refuse(&self, reason: impl Into<String>) -> Checked {
        self.locate(Err(Flaw::new(reason)))
    }

    /// Fails here, and quotes the token.
    pub(super) fn refuse_token(&self, reason: impl Into<String>, token: &str) -> Checked {
        self.locate(Err(Flaw::new(reason).quoting(token)))
    }

    /// Puts the flaw of a text here.
    pub(super) fn locate(&self, checked: Checked) -> Checked {
        checked.map_err(|flaw| Flaw {
            path: self.path(),
            ..flaw
        })
    }

    /// Checks it, if it is a string.
    pub(super) fn check_text(&self, check: impl Fn(&str) -> Checked) -> Checked {
        match self.text() {
            Some(text) if !is_all_holes(text) => self.locate(check(text)),
            _ => Ok(()),
        }
    }

    pub(super) fn require(&self, owner: &str, key: &str) -> Checked {
        match self.lacks(key) {
            true => self.refuse(format!("{owner} has no `{key}`")),
            false => Ok(()),
        }
    }

    pub(super) fn expect_object(&self, subject: &str) -> Checked {
        self.expect(subject, "an object", Value::is_object)
    }

    pub(super) fn expect_list(&self, subject: &str) -> Checked {
        self.expect(subject, "a list", Value::is_array)
    }

    pub(super) fn expect(&self, subject: &str, wanted: &str, fits: fn(&Value) -> bool) -> Checked {
        let found = match self.value {
            _ if self.is_unsure() || fits(self.value) => return Ok(()),
            Value::Null => return Ok(()),
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "a list",
            Value::Object(_) => "an object",
        };
        self.refuse(format!("{subject} must be {wanted}, and is {found}"))
    }
}

/// The first of the parts whose sure text an earlier one has too. Empty texts do not count.
pub(super) fn first_repeat<'a>(
    parts: impl IntoIterator<Item = Part<'a>>,
) -> Option<(Part<'a>, &'a str)> {
    let mut seen = std::collections::BTreeSet::new();
    parts.into_iter().find_map(|part| {
        let text = part.sure_text().filter(|text| !text.is_empty())?;
        (!seen.insert(text)).then_some((part, text))
    })
}
