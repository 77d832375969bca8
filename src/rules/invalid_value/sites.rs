//! Follows a path through an object's arguments, to each place that it stands for.

use std::rc::Rc;

use smallvec::SmallVec;

use super::texts::{self, Documents};
use crate::catalog::{self, Schema};
use crate::environments::sounds_secret;
use crate::plan::{Object, default_of};
use crate::terraform::Mode;
use crate::terraform::rehearsal::Answer;
use crate::terraform::values::{Form, Marks, Val};

/// A step of a path, with the one of several nested blocks or elements that was entered there.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub name: &'a str,
    pub position: Option<usize>,
}

/// An argument in one occurrence of its nested block.
#[derive(Clone)]
pub struct Site<'a> {
    pub object: &'a Object,
    pub trail: SmallVec<[Turn<'a>; 3]>,
    /// Null if it is left out.
    pub value: Val,
    /// The argument from which an arrow has led here.
    pub pointer: Option<Rc<Site<'a>>>,
    /// The nested block that would hold it is there.
    pub has_block: bool,
    /// It is in a `dynamic` block that may make nothing, or in a branch that may not be taken.
    pub is_in_doubt: bool,
}

impl<'a> Site<'a> {
    /// The place of all the arguments.
    pub fn of(object: &'a Object) -> Self {
        Self {
            object,
            trail: SmallVec::new(),
            value: object.arguments.clone(),
            pointer: None,
            has_block: true,
            is_in_doubt: false,
        }
    }

    pub fn with(&self, value: Val) -> Self {
        Self {
            value,
            trail: self.trail.clone(),
            pointer: self.pointer.clone(),
            ..*self
        }
    }

    /// Adds the sites that `steps` lead to. As far as they go the way of `anchor`, they stay in its
    /// nested blocks.
    pub fn descend(
        mut self,
        steps: &'a [String],
        anchor: &[Turn],
        documents: &Documents,
        found: &mut Vec<Self>,
    ) {
        documents.budget.spend(1);
        let Some((name, rest)) = steps.split_first() else {
            return found.push(self);
        };
        if matches!(self.value.form(), Form::Text(_) | Form::Encoding(..))
            || self.value.as_str().is_some()
        {
            self.value = documents.decoded(&self.value);
        }
        if let Some(elements) = self.value.as_elements().filter(|all| !all.is_empty()) {
            let depth = self.trail.len();
            let is_shared = depth <= anchor.len()
                && (self.trail.iter().zip(anchor)).all(|(ours, its)| ours.name == its.name);
            let only = anchor[..depth.min(anchor.len())]
                .last()
                .filter(|_| is_shared);
            let positions = match only.and_then(|turn| turn.position) {
                Some(position) => position..elements.len().min(position + 1),
                None => 0..elements.len(),
            };
            for position in positions {
                let mut inner = self.with(elements[position].clone().marked(self.value.marks));
                if let Some(turn) = inner.trail.last_mut() {
                    turn.position = Some(position);
                }
                inner.descend(steps, anchor, documents, found);
            }
            return;
        }
        if let Some(each) = block_in_doubt(&self.value) {
            (self.value, self.is_in_doubt) = (each, true);
        }
        self.has_block = self.value.as_attributes().is_some();
        let is_absent = self.value.is_null() || self.value.as_elements().is_some();
        self.value = match self.has_block || is_absent {
            true => self.value.get(name).unwrap_or_else(Val::null),
            false => Val::unsure(),
        };
        self.trail.push(Turn {
            name,
            position: None,
        });
        self.descend(rest, anchor, documents, found);
    }

    /// The argument of the constraint's own block at which the way here began.
    pub fn start(&self) -> &Self {
        self.pointer.as_deref().map_or(self, Self::start)
    }

    /// Such as `rule.port`.
    pub fn path(&self) -> String {
        Vec::from_iter(self.trail.iter().map(|turn| turn.name)).join(".")
    }

    /// Such as `rule.1.port`.
    pub fn path_with_positions(&self) -> String {
        let step = |turn: &Turn| match turn.position {
            Some(position) => format!("{}.{position}", turn.name),
            None => turn.name.to_owned(),
        };
        Vec::from_iter(self.trail.iter().map(step)).join(".")
    }

    pub fn schema(&self) -> Option<Schema> {
        catalog::outline(Mode::Managed, &self.object.kind)
    }

    /// What the provider sends if the argument is left out.
    pub fn provider_default(&self) -> Option<Val> {
        default_of(&self.object.kind, &self.path()).filter(|_| self.has_block)
    }

    /// Whether a block is there, or a value that is neither null, `false` nor empty.
    pub fn is_set(&self) -> Answer {
        let value = &self.value;
        let text = value.as_text();
        let default = || {
            self.provider_default()
                .map(|it| texts::text_of(&it).into_owned())
        };
        match (value.as_elements(), text.as_deref()) {
            _ if is_left_out(value) => Answer::No,
            (_, Some("false")) => Answer::No,
            // Most providers cannot tell these from a value that is left out.
            (_, Some(text)) if text == "0" || default().as_deref() == Some(text) => Answer::Maybe,
            (Some(all), _) if all.iter().all(|it| it.is_unsure() && !it.is_surely_set()) => {
                Answer::Maybe
            }
            _ if value.is_unsure() && !value.is_surely_set() => Answer::Maybe,
            _ => Answer::Yes,
        }
    }

    /// The value, or each of its elements or keys, without those that are left out.
    pub fn leaves(&self, takes_keys: bool) -> Vec<Val> {
        let has_keys = takes_keys && self.value.as_attributes().is_some();
        let mut leaves = match self.value.entries() {
            Some(entries) if has_keys => Vec::from_iter(entries.into_iter().map(|(key, _)| key)),
            _ if takes_keys && !is_left_out(&self.value) => vec![Val::unsure()],
            Some(entries) => Vec::from_iter(entries.into_iter().map(hidden_under_a_secret_key)),
            None => vec![self.value.clone()],
        };
        leaves.retain(|leaf| !is_left_out(leaf));
        leaves
    }
}

fn hidden_under_a_secret_key((key, value): (Val, Val)) -> Val {
    match key.as_str() {
        Some(key) if sounds_secret(key) => value.marked(Marks::SECRET),
        _ => value,
    }
}

pub fn is_left_out(value: &Val) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_elements().is_some_and(<[Val]>::is_empty)
        || value.as_attributes().is_some_and(|all| all.is_empty())
}

/// What each block is like that a `dynamic` block with an unsure `for_each` makes.
pub fn block_in_doubt(value: &Val) -> Option<Val> {
    match value.form() {
        Form::Instances(each) | Form::Instance(each) | Form::Optional(each) => {
            (each.as_attributes()).map(|_| each.clone().marked(value.marks.hiding()))
        }
        _ => None,
    }
}
