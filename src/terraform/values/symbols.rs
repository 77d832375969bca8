//! Tells unsure values apart, so that base and head can be compared without knowing them.
//!
//! A *symbol* says where an unsure value comes from. `lower(var.name)` has the same one on both
//! sides of a change, so it is unchanged whatever the name is. An unsure value without one
//! is *anonymous*, and equals nothing.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use super::{Data, Ty, Val};

/// Stands for a value or an object. It holds within one process, and no output depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest(u64);

impl Digest {
    pub fn of(parts: impl Hash) -> Self {
        // With secret keys, nobody can write a change that looks like none.
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEYS.hash_one(parts))
    }

    /// It equals no other.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self::of(("unique", NEXT.fetch_add(1, Ordering::Relaxed)))
    }
}

#[derive(Debug)]
pub struct Symbol {
    /// For a collection it stands for the keys, and for the source of the elements.
    pub source: Digest,
    pub form: Form,
    /// It also covers the values within the form.
    whole: Digest,
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.whole == other.whole
    }
}

/// What is known of an unsure value. It can show that two of them differ.
#[derive(Clone, Debug)]
pub enum Form {
    Opaque,
    /// Terraform's plan does not know it either. It waits for the object with this identity.
    Unknown(Option<Digest>),
    /// A string of these pieces, each a sure string or an unsure value.
    Text(Vec<Val>),
    /// The result of a function, named here, that gives other results for other arguments.
    Encoding(Arc<str>, Val),
    /// A test, and the two values that it chooses from.
    Choice([Val; 3]),
    /// The entry of this collection that an unsure key picks.
    OneOf(Val),
    /// An attribute of an object. With a `scope`, no two objects in that scope share its value.
    Attribute {
        scope: Option<Digest>,
    },
    /// The instances of a block whose keys are unsure. Each is like this one.
    Instances(Val),
    /// One of those, under some key.
    Instance(Val),
    /// A list that is empty, or holds just this instance.
    Optional(Val),
}

impl Val {
    pub fn symbolic(ty: Ty, source: Digest, form: Form) -> Self {
        Self::unsure_of(ty).with_symbol(source, form)
    }

    pub fn with_symbol(mut self, source: Digest, form: Form) -> Self {
        let whole = match &form {
            Form::Instances(inner) | Form::Instance(inner) | Form::Optional(inner) => {
                Digest::of((source, inner.digest()))
            }
            _ => source,
        };
        self.symbol = Some(Arc::new(Symbol {
            source,
            form,
            whole,
        }));
        self
    }

    pub fn form(&self) -> &Form {
        self.symbol.as_ref().map_or(&Form::Opaque, |it| &it.form)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.form(), Form::Unknown(_))
    }

    /// Whether it is a text or an unsure value that is neither null nor empty.
    pub fn is_surely_set(&self) -> bool {
        match self.form() {
            Form::Text(pieces) => pieces.iter().any(|piece| !piece.is_unsure()),
            Form::Encoding(..) | Form::Unknown(_) | Form::Attribute { scope: Some(_) } => true,
            _ => self.as_str().is_some_and(|text| !text.is_empty()),
        }
    }

    /// The form of the first part of it that the plan does not know.
    pub fn unknown_part(&self) -> Option<&Form> {
        if self.is_unknown() {
            return Some(self.form());
        }
        if !self.has_unknown() {
            return None;
        }
        let attributes = self
            .as_attributes()
            .into_iter()
            .flat_map(|all| all.values());
        let mut parts = self.as_elements().into_iter().flatten().chain(attributes);
        parts.find_map(Val::unknown_part)
    }

    /// As it is once applied: what the plan did not know keeps its digest, and is only unsure.
    pub fn applied(&self) -> Val {
        if self.is_unknown() {
            self.clone().with_symbol(self.source(), Form::Opaque)
        } else if self.has_unknown() {
            self.with_parts(Self::applied)
        } else {
            self.clone()
        }
    }

    /// Two values with the same digest are equal. It ignores marks, and takes a tuple for a list
    /// and an object for a map.
    pub fn digest(&self) -> Digest {
        match &self.data {
            Data::Null(_) => Digest::of("null"),
            Data::Bool(value) => Digest::of(("bool", value)),
            Data::Number(number) => Digest::of(("number", number.to_bits())),
            Data::String(text) => Digest::of(("string", text)),
            Data::Tuple(all) | Data::List(_, all) => all.digest(),
            Data::Set(_, all) => Digest::of(("set", all.digest())),
            Data::Object(all) | Data::Map(_, all) => all.digest(),
            Data::Unsure(_) | Data::Open(_) => match (&self.symbol, &self.data) {
                (None, _) => Digest::unique(),
                // A type of object drops and adds attributes.
                (Some(symbol), Data::Unsure(ty)) if ty.outline().has_object => {
                    Digest::of((symbol.whole, ty))
                }
                (Some(symbol), _) => symbol.whole,
            },
        }
    }

    /// What its keys and parts are named after. It stays when only some of the parts change.
    pub fn source(&self) -> Digest {
        (self.symbol.as_ref()).map_or_else(|| self.digest(), |symbol| symbol.source)
    }

    /// Gives each anonymous part a symbol, which is made of `source` and the way to the part.
    pub fn named(self, source: Digest) -> Val {
        if !self.has_anonymous() {
            return self;
        }
        if self.is_unsure() {
            return self.with_symbol(source, Form::Opaque);
        }
        let mut keys = self.as_attributes().into_iter().flat_map(|all| all.keys());
        let mut position = 0;
        self.with_parts(|part| {
            position += 1;
            part.clone().named(match keys.next() {
                Some(key) => Digest::of((source, key)),
                None => Digest::of((source, position)),
            })
        })
    }

    /// Names `found`, which is what a key or an attribute's name picks from this unsure value.
    pub fn name_part(&self, key: &Val, found: Val) -> Val {
        let key_digest = key.as_text().map_or_else(|| key.digest(), Digest::of);
        let source = Digest::of((self.source(), key_digest));
        match self.form() {
            _ if key.is_unknown() => found.with_symbol(source, key.form().clone()),
            Form::Unknown(_) => found.with_symbol(source, self.form().clone()),
            Form::Optional(only) => only.clone().marked(self.marks),
            Form::Instances(each) => found.with_symbol(source, Form::Instance(each.clone())),
            Form::Instance(each) => match key.as_str().and_then(|name| each.get(name)) {
                Some(part) if part.is_wholly_sure() || part.is_unknown() => part.marked(self.marks),
                Some(part) => (found.marked(part.deep_marks().hiding()))
                    .with_symbol(Digest::of((source, part.digest())), Form::Opaque),
                None => found.with_symbol(Digest::of((source, each.digest())), Form::Opaque),
            },
            Form::Choice(_) | Form::OneOf(_)
                if let Some(parts) = key.as_str().and_then(|it| self.in_each_alternative(it)) =>
            {
                found.one_of(parts, source)
            }
            _ => found.with_symbol(source, Form::Opaque),
        }
    }

    /// Names the key and the value that stand for any entry of this unsure collection. Loops within
    /// one another must differ in `level`.
    pub fn name_entry(&self, level: impl Hash, (key, value): (Val, Val)) -> (Val, Val) {
        let key = key.with_symbol(Digest::of(("key", self.source(), level)), Form::Opaque);
        let value = match &self.data {
            Data::Unsure(Ty::Set(_)) => key.clone(),
            Data::Unsure(_) => self.name_part(&key, value),
            _ => value.named(Digest::of((self.digest(), key.digest()))),
        };
        (key, value)
    }

    /// Names `converted`, which is this unsure value in another type.
    pub(super) fn name_conversion(&self, converted: Val) -> Val {
        let Some(symbol) = &self.symbol else {
            return converted;
        };
        let ty = converted.ty();
        if ty.has_set() && ty != self.ty() && !self.is_unknown() {
            // A set may have fewer elements, and the order of their type.
            return converted.with_symbol(Digest::of(("set", symbol.whole, ty)), Form::Opaque);
        }
        Val {
            symbol: Some(symbol.clone()),
            ..converted
        }
    }

    /// Names `set`, which is unsure because some of the elements of this tuple are.
    pub(super) fn name_set(&self, set: Val) -> Val {
        if self.is_wholly_sure() || self.has_anonymous() {
            return set;
        }
        let elements = self.as_elements().unwrap_or_default();
        let mut digests = Vec::from_iter(elements.iter().map(Val::digest));
        digests.sort();
        // A loop can still read the known parts of an element.
        let unknown = elements.iter().find(|element| element.is_unknown());
        let form = unknown.map_or(Form::Opaque, |element| element.form().clone());
        set.with_symbol(Digest::of(("set", digests)), form)
    }
}
