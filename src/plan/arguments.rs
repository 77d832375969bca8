//! What a provider makes of an object's old and new arguments.

use std::collections::BTreeSet;

use super::likeness::{Comparer, Likeness, Manner, lacking_in};
use super::outlines::{of_sensitivity, of_types};
use super::step::{Difference, Extent, Object};
use crate::catalog::changes::{self, Effect, Setting};
use crate::catalog::traits::{self, ProviderSetting, Trait};
use crate::catalog::{self, Attribute, Schema, Shape, Source};
use crate::terraform::Mode;
use crate::terraform::budget::Budget;
use crate::terraform::values::{Digest, Form, Marks, Val};

/// The arguments to which a provider's settings add.
const TAGS: [&str; 2] = ["labels", "tags"];

pub fn differences(old: &Object, new: &Object, budget: &Budget) -> Vec<Difference> {
    let calls_api =
        !traits::type_has(&new.kind, Trait::CallsNoApi) && &*new.kind != "terraform_data";
    let mut walk = Walk {
        type_name: &new.kind,
        schema: catalog::schema(Mode::Managed, &new.kind),
        sides: [&old.arguments, &new.arguments],
        is_module: new.is_module,
        calls_api,
        budget,
        is_in_doubt: false,
        found: Vec::new(),
    };
    walk.block("", &old.arguments, &new.arguments);
    if new.is_module {
        for name in names_in(&old.provider, &new.provider) {
            let [old, new] = [old, new].map(|it| it.provider.get(name).unwrap_or_else(Val::null));
            walk.provider(&old, &new);
        }
    } else {
        walk.provider(&old.provider, &new.provider);
    }
    walk.found
}

/// What an argument is set to, by a dotted path through the first of any nested blocks.
pub fn value_at(arguments: &Val, path: &str) -> Option<Val> {
    let step = |value: Val, name| match value.as_elements() {
        Some(blocks) => blocks.first()?.get(name),
        None => value.get(name),
    };
    let found = path.split('.').try_fold(arguments.clone(), step);
    found.filter(|found| !found.is_null())
}

/// A default as the catalog spells it. It does not tell the type.
pub fn default_of(type_name: &str, path: &str) -> Option<Val> {
    let text = changes::default_of(type_name, path)?;
    let number = text.parse().ok().map(Val::number);
    let typed = text.parse().ok().map(Val::bool).or(number);
    let typed = typed.filter(|typed| typed.as_text().as_deref() == Some(text));
    Some(typed.map_or_else(|| Val::string(text), |typed| typed.marked(Marks::LOOSE)))
}

/// The settings of a `provider` block that say where its objects are.
pub fn placement(provider: &Val) -> Val {
    settings_of(provider, ProviderSetting::Places)
}

fn settings_of(provider: &Val, kind: ProviderSetting) -> Val {
    // It has few of the settings, so most paths are ruled out by their first name.
    let names = Vec::from_iter(
        provider
            .as_attributes()
            .into_iter()
            .flat_map(|all| all.keys()),
    );
    let may_have = |path: &&String| names.iter().any(|name| path.starts_with(&***name));
    let paths = traits::provider_settings(kind).iter().filter(may_have);
    Val::object(paths.filter_map(|path| Some((&**path, value_at(provider, path)?))))
}

struct Walk<'a> {
    type_name: &'a str,
    schema: Option<Schema>,
    /// All the old and the new arguments.
    sides: [&'a Val; 2],
    is_module: bool,
    calls_api: bool,
    budget: &'a Budget,
    /// The blocks that are being compared may not be there.
    is_in_doubt: bool,
    found: Vec<Difference>,
}

impl Walk<'_> {
    fn comparer(&self, shape: Option<Shape>) -> Comparer<'_> {
        let is_normalised = self.calls_api && !self.is_module && shape != Some(Shape::Map);
        let manner = if is_normalised {
            Manner::Normalising
        } else {
            Manner::Exact
        };
        Comparer::new(self.budget, manner)
    }

    fn attribute_at(&self, path: &str) -> Option<Attribute> {
        self.schema?.attribute(path)
    }

    /// Either may be null, for a block that is not there.
    fn block(&mut self, path: &str, old: &Val, new: &Val) {
        for name in names_in(old, new) {
            self.budget.spend(1);
            let [old, new] = [old, new].map(|side| side.get(name).unwrap_or_else(Val::null));
            match path {
                "" => self.attribute(name, old, new),
                _ => self.attribute(&format!("{path}.{name}"), old, new),
            }
        }
    }

    fn attribute(&mut self, path: &str, old: Val, new: Val) {
        let attribute = self.attribute_at(path);
        let shape = attribute.map(|attribute| attribute.shape);
        // A write-only argument is not stored, so nothing is compared with it.
        if path.ends_with("_wo") && !self.is_module {
            return;
        }
        let is_unchanged = old.digest() == new.digest() && !new.has_unknown();
        let sensitivity = of_sensitivity(&old, &new);
        if sensitivity != Likeness::Same && !self.is_module {
            // The provider may have marked the argument already.
            let is_sure = shape == Some(Shape::Any) && sensitivity == Likeness::Differs;
            let least = if is_sure {
                Extent::Update
            } else {
                Extent::Nothing
            };
            self.add(Difference::new(path, least, Extent::Update));
        }
        if shape == Some(Shape::Any) {
            let likeness = self.comparer(shape).values(&old, &new);
            return self.value(path, likeness.max(of_types(&old, &new)), old, new);
        }
        if is_unchanged {
            return;
        }
        if path == "timeouts" {
            return self.add(Difference::new(path, Extent::Nothing, Extent::Update));
        }
        if self.schema.is_some_and(|schema| schema.is_block(path)) {
            return self.blocks(path, shape == Some(Shape::Set), old, new);
        }
        let is_set_or_unset = old.is_null() != new.is_null();
        let [old, new] = [old, new].map(|value| match default_of(self.type_name, path) {
            Some(default) if value.is_null() => default,
            _ => value,
        });
        let is_computed = attribute.is_none_or(|it| it.source == Source::OptionalComputed);
        let likeness = match (old.is_null(), new.is_null()) {
            _ if new.has_unknown() => Likeness::Differs,
            // The provider keeps what it has, but takes a place from its own settings.
            (false, true) if is_computed && attribute.is_some() && !traits::may_place(path) => {
                Likeness::Same
            }
            (true, false) | (false, true) if is_computed && !self.is_module => Likeness::Unsure,
            (true, false) => self.against_unset(&new),
            (false, true) => self.against_unset(&old),
            _ => match (old.as_elements(), new.as_elements(), shape) {
                (Some(old), Some(new), Some(Shape::Set)) => self.comparer(shape).sets(old, new),
                // It may be a set.
                (Some(a), Some(b), None)
                    if self.comparer(shape).sets(a, b) != Likeness::Differs =>
                {
                    self.comparer(shape)
                        .values(&old, &new)
                        .min(Likeness::Unsure)
                }
                _ => self.comparer(shape).values(&old, &new),
            },
        };
        // A word may only spell out what the cloud chose, as `IPV4` does, and the provider may know.
        let is_choice = |value: &Val| value.as_str().is_some_and(|it| may_be_a_choice(path, it));
        let is_unset = |value: &Val| value.is_null() || value.as_str() == Some("");
        let may_be_spelled_out =
            (is_unset(&old) && is_choice(&new)) || (is_unset(&new) && is_choice(&old));
        let position = self.found.len();
        self.value(path, likeness, old, new);
        if let Some(difference) = self.found.get_mut(position) {
            difference.is_set_or_unset = is_set_or_unset;
            if may_be_spelled_out && self.calls_api && difference.most == Extent::Replace {
                difference.least = Extent::Nothing;
            }
        }
    }

    /// Many providers do not tell an argument that is not set from one that is empty.
    fn against_unset(&self, value: &Val) -> Likeness {
        let may_be_null = |it: &Val| it.is_null() || (it.is_unsure() && !it.is_surely_set());
        let is_empty_collection = value.as_elements().is_some_and(<[Val]>::is_empty)
            || (value.as_attributes()).is_some_and(|all| all.values().all(may_be_null));
        let is_zero = matches!(value.as_text().as_deref(), Some("" | "0" | "false"));
        if may_be_null(value) || is_empty_collection || (is_zero && self.calls_api) {
            Likeness::Unsure
        } else {
            Likeness::Differs
        }
    }

    fn value(&mut self, path: &str, likeness: Likeness, old: Val, new: Val) {
        if likeness == Likeness::Same {
            return;
        }
        let (least, most) = match self.effect(path, &old, &new) {
            _ if self.is_module => (Extent::Nothing, Extent::Replace),
            Effect::Updates => (Extent::Update, Extent::Update),
            Effect::Replaces => (Extent::Replace, Extent::Replace),
            Effect::Unsure => (Extent::Update, Extent::Replace),
        };
        let is_sure = likeness == Likeness::Differs;
        let least = if is_sure { least } else { Extent::Nothing };
        let because_of = match new.unknown_part() {
            Some(Form::Unknown(object)) => *object,
            _ => None,
        };
        self.add(Difference {
            because_of,
            old: old.clone(),
            new: new.clone(),
            ..Difference::new(path, least, most)
        });
    }

    fn effect(&self, path: &str, old: &Val, new: &Val) -> Effect {
        let texts = [old, new].map(Val::as_text);
        let [old_setting, new_setting] =
            [(old, 0), (new, 1)].map(|(value, side)| match &texts[side] {
                Some(text) => Setting::Text(text),
                None if value.is_null() => Setting::Unset,
                None if value.has_unknown() => Setting::Unknown,
                None => Setting::Other,
            });
        let others = |path: &str| self.unchanged_text(path);
        let of = |old, new| changes::effect_beside(self.type_name, path, old, new, &others);
        let effect = of(old_setting, new_setting);

        // Setting an argument or dropping it may do more than changing it.
        let is_block = self.schema.is_some_and(|schema| schema.is_block(path));
        let may_be_null = |value: &Val| !is_block && value.is_unsure() && !value.is_surely_set();
        let is_computed =
            (self.attribute_at(path)).is_some_and(|it| it.source == Source::OptionalComputed);
        // Dropping what the provider fills in does at most what a change does.
        if is_computed && new.is_null() && of(old_setting, Setting::Other) == Effect::Updates {
            return Effect::Updates;
        }
        let may_be_set = may_be_null(old) && !new.is_null();
        let may_be_dropped = may_be_null(new) && !old.is_null() && !is_computed;
        if (may_be_set && of(Setting::Unset, new_setting) != effect)
            || (may_be_dropped && of(old_setting, Setting::Unset) != effect)
        {
            return Effect::Unsure;
        }
        effect
    }

    /// The text that an argument has on both sides, which is empty if it is not set.
    fn unchanged_text(&self, path: &str) -> Option<String> {
        let top_level = path.split('.').next()?;
        let [old, new] = self.sides.map(|arguments| match value_at(arguments, path) {
            Some(value) => value.as_text().map(|text| text.to_string()),
            None if arguments
                .get(top_level)
                .is_none_or(|it| it.is_wholly_sure()) =>
            {
                Some(String::new())
            }
            None => None,
        });
        old.filter(|old| Some(old) == new.as_ref())
    }

    fn add(&mut self, mut difference: Difference) {
        if self.is_in_doubt {
            difference.least = Extent::Nothing;
        }
        self.found.push(difference);
    }

    fn doubting(&mut self, is_in_doubt: bool, work: impl FnOnce(&mut Self)) {
        let outer = self.is_in_doubt;
        self.is_in_doubt |= is_in_doubt;
        work(self);
        self.is_in_doubt = outer;
    }

    fn blocks(&mut self, path: &str, is_set: bool, old: Val, new: Val) {
        let [old_blocks, new_blocks] = [&old, &new].map(as_blocks);
        let (gone, added) = match is_set {
            true => (
                lacking_in(new_blocks, old_blocks),
                lacking_in(old_blocks, new_blocks),
            ),
            false => (old_blocks.iter().collect(), new_blocks.iter().collect()),
        };
        let is_lined_up = |(old, new): (&&Val, &&Val)| match (old.is_unsure(), new.is_unsure()) {
            (false, false) => true,
            _ => old.source() == new.source(),
        };
        let are_lined_up = gone.iter().zip(&added).all(is_lined_up);
        let has_unsure = gone.iter().chain(&added).any(|block| block.is_unsure());
        // Where there are none, the provider may keep those that it has.
        let is_in_doubt = !are_lined_up || (self.calls_api && new_blocks.is_empty());
        let start = self.found.len();
        self.doubting(is_in_doubt, |walk| {
            if gone.len() != added.len() || !are_lined_up {
                // A first block may only spell out what the provider had filled in.
                let is_first = walk.calls_api && old_blocks.is_empty();
                let is_sure = !has_unsure && !is_first;
                let likeness = if is_sure {
                    Likeness::Differs
                } else {
                    Likeness::Unsure
                };
                let unless_empty = |all: &Val| match as_blocks(all) {
                    [] => Val::null(),
                    _ => Val::unsure(),
                };
                walk.value(path, likeness, unless_empty(&old), unless_empty(&new));
            }
            let is_matched_by_place = !is_set || gone.len().max(added.len()) == 1;
            for position in 0..gone.len().max(added.len()) {
                let sides = [&gone, &added].map(|side| side.get(position).copied());
                let may_be_crossed = !is_matched_by_place && !gone.is_empty() && !added.is_empty();
                walk.doubting(may_be_crossed, |walk| walk.nested(path, sides));
            }
        });
        if is_set && !gone.is_empty() && !added.is_empty() && self.found.len() > start {
            self.changed_members(path, &gone, &added);
        }
    }

    fn nested(&mut self, path: &str, sides: [Option<&Val>; 2]) {
        let is_in_doubt = sides.iter().flatten().any(|block| block.is_unsure());
        let [old, new] = sides.map(|block| match block.map(|block| (block, block.form())) {
            Some((_, Form::Instances(each))) => each.clone(),
            Some((block, _)) => block.clone(),
            None => Val::null(),
        });
        if old.is_unsure() || new.is_unsure() {
            let likeness = self.comparer(None).values(&old, &new);
            return self.value(path, likeness, old, new);
        }
        self.doubting(is_in_doubt, |walk| walk.block(path, &old, &new));
    }

    /// A member of a set has no place, so one that changes is taken out and another put in.
    fn changed_members(&mut self, path: &str, gone: &[&Val], added: &[&Val]) {
        let [gone, added] = [gone, added].map(|side| Vec::from_iter(side.iter().copied().cloned()));
        let as_documents = Comparer::new(self.budget, Manner::Document);
        if as_documents.sets(&gone, &added) == Likeness::Differs {
            self.add(Difference::new(path, Extent::Update, Extent::Update));
        }
        self.doubting(true, |walk| {
            for member in &added {
                walk.nested(path, [None, Some(member)]);
            }
        });
    }

    fn provider(&mut self, old: &Val, new: &Val) {
        let differ = |kind| -> [Digest; 2] { [old, new].map(|it| settings_of(it, kind).digest()) };
        if old.digest() == new.digest() {
            return;
        }
        let [old_place, new_place] = differ(ProviderSetting::Places);
        if old_place != new_place {
            self.add(Difference::new(
                Difference::PROVIDER,
                Extent::Nothing,
                Extent::Replace,
            ));
        }
        let [old_tags, new_tags] = differ(ProviderSetting::Tags);
        let has_tags = TAGS.iter().any(|name| self.attribute_at(name).is_some());
        if old_tags != new_tags && (has_tags || self.schema.is_none()) {
            // A tag may only pass between the object and its provider.
            for own in self.found.iter_mut().filter(|it| TAGS.contains(&&*it.path)) {
                own.least = Extent::Nothing;
            }
            self.add(Difference::new(
                Difference::PROVIDER,
                Extent::Nothing,
                Extent::Update,
            ));
        }
    }
}

fn names_in<'v>(old: &'v Val, new: &'v Val) -> BTreeSet<&'v str> {
    let sides = [old, new].into_iter().filter_map(Val::as_attributes);
    sides
        .flat_map(|all| all.keys())
        .map(|name| &**name)
        .collect()
}

/// A nested object counts as one block.
fn as_blocks(value: &Val) -> &[Val] {
    match value.as_elements() {
        Some(blocks) => blocks,
        None if value.is_null() => &[],
        None => std::slice::from_ref(value),
    }
}

/// Whether a text may be one of a few words that an argument takes, and no name of the user's own.
fn may_be_a_choice(path: &str, text: &str) -> bool {
    let last_word = path.rsplit(['.', '_']).next().unwrap_or_default();
    !traits::ends_a_naming_argument(last_word)
        && text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
