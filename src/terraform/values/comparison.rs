//! Terraform's `==`.

use std::borrow::Cow;

use super::{Data, Val};

impl Val {
    /// None if the answer is in doubt.
    pub fn equals(&self, other: &Val) -> Option<bool> {
        match (&self.data, &other.data) {
            (Data::Unsure(_), _) | (_, Data::Unsure(_)) => return None,
            (Data::Null(_), _) | (_, Data::Null(_)) => {
                return Some(self.is_null() && other.is_null());
            }
            _ => {}
        }
        if surely_differ(self, other) {
            return Some(false);
        }
        let is_plain = |value: &Val| value.is_wholly_sure() && !value.is_loose();
        if !is_plain(self) || !is_plain(other) || self.names_checkout() != other.names_checkout() {
            return None;
        }
        Some(self.ty() == other.ty())
    }

    /// A string, a number or a bool as the string that it converts to.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match &self.data {
            Data::String(text) => Some(Cow::Borrowed(text)),
            Data::Number(number) => Some(number.to_string().into()),
            Data::Bool(value) => Some(if *value { "true" } else { "false" }.into()),
            _ => None,
        }
    }
}

/// Whether they differ whatever their types are.
fn surely_differ(a: &Val, b: &Val) -> bool {
    match (&a.data, &b.data) {
        (Data::Unsure(_), _) | (_, Data::Unsure(_)) => false,
        (Data::Null(_), _) | (_, Data::Null(_)) => a.is_null() != b.is_null(),
        (Data::Open(_), _) | (_, Data::Open(_)) => false,
        (Data::Number(a), Data::Number(b)) => a != b,
        (Data::String(x), Data::String(y)) => {
            let may_be_paths = x.starts_with('/') && y.starts_with('/');
            x != y && !(may_be_paths && a.names_checkout() != b.names_checkout())
        }
        _ => {
            if let (Some(a), Some(b)) = (a.as_elements(), b.as_elements()) {
                return a.len() != b.len() || a.iter().zip(b).any(|(a, b)| surely_differ(a, b));
            }
            if let (Some(a), Some(b)) = (a.as_attributes(), b.as_attributes()) {
                return a.len() != b.len()
                    || (a.iter().zip(b)).any(|(a, b)| a.0 != b.0 || surely_differ(a.1, b.1));
            }
            a.as_text().is_none() || a.as_text() != b.as_text()
        }
    }
}
