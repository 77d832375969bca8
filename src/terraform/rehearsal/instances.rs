//! The instances that `count`, `for_each` or a `dynamic` block gives.

use super::address::Key;
use super::names::Spot;
use crate::terraform::interpreter::Scope;
use crate::terraform::module::Repetition;
use crate::terraform::syntax::Expr;
use crate::terraform::values::{Data, Digest, Form, Marks, Ty, Val, convert};

/// What it costs to keep an instance. It is paid first, so a huge count is refused at once.
const BYTES_PER_INSTANCE: usize = 512;

#[derive(Clone)]
pub struct Instance {
    /// `each.key` or `count.index`, and `each.value`. `None` if the block is not repeated.
    key_and_value: Option<(Val, Val)>,
    /// It stands for any number of instances, none included.
    pub is_in_doubt: bool,
    pub in_address: Key,
    /// For a ledger: it is the one instance that this unsure test turns on.
    pub only_if: Option<Digest>,
}

impl Instance {
    pub const ONLY: Self = Self {
        key_and_value: None,
        is_in_doubt: false,
        in_address: Key::None,
        only_if: None,
    };

    fn sure((key, value): (Val, Val)) -> Self {
        Self {
            in_address: match &key.data {
                Data::String(name) => Key::Name(name.clone()),
                _ => Key::Index(key.as_number().unwrap_or_default() as u64),
            },
            key_and_value: Some((key, value)),
            ..Self::ONLY
        }
    }

    fn only_if(self, test: Digest) -> Self {
        Self {
            is_in_doubt: true,
            only_if: Some(test),
            ..self
        }
    }

    /// Stands for any element of a collection that is unsure.
    fn any_of(block: Spot, collection: &Val) -> Self {
        let (key, value) = match collection.ty() {
            _ if collection.is_loose() && !collection.is_unsure() => (Ty::Any, Ty::Any),
            Ty::Map(element) => (Ty::String, (*element).clone()),
            Ty::List(element) => (Ty::Number, (*element).clone()),
            Ty::Set(element) => ((*element).clone(), (*element).clone()),
            _ => (Ty::Any, Ty::Any),
        };
        let [key, value] =
            [key, value].map(|ty| Val::unsure_of(ty).marked(collection.marks.secrecy()));
        let mut any = Self {
            key_and_value: Some((key.clone(), value.clone())),
            is_in_doubt: true,
            ..Self::ONLY
        };
        if block.gives_symbols() {
            let calls = block.frame.location.address.0.iter();
            let iterators = std::iter::successors(block.iterator, |iterator| iterator.outer);
            let level = (
                calls.filter(|call| call.key.is_unsure()).count(),
                block.instance.in_address.is_unsure(),
                iterators.count(),
            );
            any.key_and_value = Some(collection.name_entry(level, (key, value)));
            any.in_address = Key::AnyName(collection.source());
        }
        any
    }

    pub fn key(&self) -> Val {
        let key = self.key_and_value.as_ref().map(|(key, _)| key.clone());
        key.unwrap_or_else(Val::unsure)
    }

    pub fn value(&self) -> Val {
        let value = self.key_and_value.as_ref().map(|(_, value)| value.clone());
        value.unwrap_or_else(Val::unsure)
    }
}

/// The instances of a resource or a module call.
pub struct Instances {
    shape: Shape,
    pub all: Vec<Instance>,
}

#[derive(Clone, Copy)]
enum Shape {
    /// One object, or null where OpenTofu's `enabled` is false.
    Single,
    List,
    Map,
    Unsure,
}

impl Instances {
    pub fn of(block: Spot) -> Self {
        let declaration = block.rehearsal.program.declaration(block.node);
        let (shape, all) = match (declaration.repetition(), declaration.lifecycle("enabled")) {
            (Repetition::Count(count), _) => (Shape::List, counted(block, count)),
            (Repetition::ForEach(each), _) => (Shape::Map, keyed(block, each)),
            (Repetition::Single, Some(enabled)) => (Shape::Single, switched(block, enabled)),
            (Repetition::Single, None) => (Shape::Single, Some(vec![Instance::ONLY])),
        };
        let instances = match all {
            Some(all) if all.iter().all(|instance| !instance.is_in_doubt) => Self { shape, all },
            None if block.gives_symbols() => Self {
                shape: Shape::Unsure,
                all: vec![of_failed_repetition(block)],
            },
            // Where the repetition itself fails, Terraform does not look into the block.
            all => Self {
                shape: Shape::Unsure,
                all: all.unwrap_or_default(),
            },
        };
        let is_sure = !matches!(instances.shape, Shape::Unsure);
        let count = is_sure.then_some(instances.all.len());
        let mut census = block.rehearsal.census.borrow_mut();
        census.enter(block.node, count, block.is_in_doubt);
        instances
    }

    /// What a reference to the block gives, from a value for each instance.
    pub fn gather(&self, mut values: Vec<Val>) -> Val {
        match self.shape {
            Shape::Single => values.pop().unwrap_or_else(Val::null),
            Shape::List => Val::tuple(values),
            Shape::Map => {
                let keys: Vec<Val> = self.all.iter().map(Instance::key).collect();
                let secrecy = keys.iter().fold(Marks::NONE, |all, key| all | key.marks);
                Val::object(keys.iter().filter_map(Val::as_str).zip(values)).marked(secrecy)
            }
            Shape::Unsure => match (self.all.first(), values.pop()) {
                (Some(instance), Some(each)) => instance.name_all(each),
                _ => Val::unsure(),
            },
        }
    }
}

impl Instance {
    /// What stands for all the instances that this one stands for, given the value of any one.
    pub fn name_all(&self, each: Val) -> Val {
        let secrecy = each.deep_marks().hiding();
        match (&self.in_address, self.only_if) {
            (Key::AnyIndex(keys) | Key::AnyName(keys), _) => {
                Val::symbolic(Ty::Any, *keys, Form::Instances(each)).marked(secrecy)
            }
            (Key::Index(_), Some(test)) => Val::symbolic(Ty::Any, test, Form::Optional(each)),
            (_, Some(test)) => Val::symbolic(Ty::Any, test, Form::Instance(each)).marked(secrecy),
            _ => Val::unsure(),
        }
    }

    fn any_position(block: Spot, count: &Val) -> Self {
        if block.gives_symbols() && is_zero_or_one(count) {
            return Self::sure((Val::number(0.0), Val::unsure())).only_if(count.source());
        }
        let mut any = Self::any_of(block, count);
        if let Key::AnyName(count) = any.in_address {
            any.in_address = Key::AnyIndex(count);
        }
        any
    }
}

fn is_zero_or_one(count: &Val) -> bool {
    let is_plain = |count: &Val| matches!(count.as_text().as_deref(), Some("0" | "1"));
    match count.form() {
        Form::Choice([_, yes, no]) if is_plain(yes) => is_zero_or_one(no),
        Form::Choice([_, yes, no]) => is_plain(no) && is_zero_or_one(yes),
        _ => is_plain(count),
    }
}

/// A plan must not take the objects of a block that fails for destroyed.
fn of_failed_repetition(block: Spot) -> Instance {
    let declaration = block.rehearsal.program.declaration(block.node);
    match declaration.repetition() {
        Repetition::Count(count) => {
            let count = block.evaluate(count).digest();
            Instance::any_position(block, &Val::unsure().named(count))
        }
        Repetition::ForEach(each) => {
            Instance::any_of(block, &Val::unsure().named(block.evaluate(each).digest()))
        }
        Repetition::Single => Instance::ONLY.only_if(Digest::unique()),
    }
}

fn switched(block: Spot, enabled: &Expr) -> Option<Vec<Instance>> {
    let test = block.attempt(enabled)?;
    Some(match test.as_bool() {
        Some(true) => vec![Instance::ONLY],
        Some(false) => Vec::new(),
        None if block.gives_symbols() => vec![Instance::ONLY.only_if(test.digest())],
        None => vec![Instance::any_of(block, &Val::unsure())],
    })
}

fn counted(block: Spot, expr: &Expr) -> Option<Vec<Instance>> {
    let count = block.attempt(expr)?;
    let refuse = |what: String| {
        let detail = format!("`count` is {what}, and must be a whole number from zero up");
        block.refuse(expr.span, "Invalid count argument", detail);
        None
    };
    let Ok(converted) = convert(&count, &Ty::Number) else {
        return refuse(count.described());
    };
    match converted.as_number() {
        Some(number) if number >= 0.0 && number.fract() == 0.0 => {
            pay_for(block, number as usize);
            let at = |position| Instance::sure((Val::number(position as f64), Val::unsure()));
            Some((0..number as usize).map(at).collect())
        }
        None if !converted.is_null() => Some(vec![Instance::any_position(block, &converted)]),
        _ => refuse(count.described()),
    }
}

fn keyed(block: Spot, expr: &Expr) -> Option<Vec<Instance>> {
    let collection = block.attempt(expr)?;
    let refuse = |detail: String| {
        block.refuse(expr.span, "Invalid for_each argument", detail);
        None
    };
    let refuse_as = |what: String| {
        refuse(format!(
            "`for_each` is {what}, and must be a map or a set of strings"
        ))
    };
    if collection.marks.contains(Marks::SENSITIVE) {
        return refuse(
            "`for_each` comes from a sensitive value, and its keys would show that".into(),
        );
    }
    if collection.is_null() {
        return refuse_as(collection.described());
    }
    let is_exact = !collection.marks.contains(Marks::LOOSE);
    let is_keyed = match &collection.data {
        Data::Map(..) | Data::Object(_) | Data::Open(_) | Data::Set(..) => true,
        Data::Unsure(ty) => matches!(ty, Ty::Any | Ty::Map(_) | Ty::Object(_) | Ty::Set(_)),
        _ => false,
    };
    let entries = match collection.entries() {
        _ if !is_keyed && is_exact => return refuse_as(collection.described()),
        // Only an empty list says the same whatever kind of collection it has become.
        Some(entries) if is_keyed || entries.is_empty() => entries,
        _ => return Some(vec![Instance::any_of(block, &collection)]),
    };
    match entries.iter().find(|(key, _)| key.as_str().is_none()) {
        Some((key, _)) if key.is_null() || (is_exact && !key.is_unsure()) => {
            refuse_as(format!("a set that holds {}", key.described()))
        }
        Some(_) => Some(vec![Instance::any_of(block, &collection)]),
        None => {
            pay_for(block, entries.len());
            Some(entries.into_iter().map(Instance::sure).collect())
        }
    }
}

/// The blocks that a `dynamic` block generates. `None` if its `for_each` fails.
pub fn generated(block: Spot, expr: &Expr) -> Option<Vec<Instance>> {
    let collection = block.attempt(expr)?;
    if let Some(entries) = collection.entries() {
        block.rehearsal.program.budget.spend(entries.len());
        return Some(entries.into_iter().map(Instance::sure).collect());
    }
    let is_plain = matches!(collection.ty(), Ty::Bool | Ty::Number | Ty::String);
    if collection.is_null() || (is_plain && !collection.marks.contains(Marks::LOOSE)) {
        let detail = format!(
            "`for_each` is {}, and must be a collection",
            collection.described()
        );
        block.refuse(expr.span, "Invalid dynamic for_each value", detail);
        return None;
    }
    Some(vec![Instance::any_of(block, &collection)])
}

fn pay_for(block: Spot, instances: usize) {
    let bytes = instances.min(u32::MAX as usize) * BYTES_PER_INSTANCE;
    block.rehearsal.program.budget.store(bytes);
}
