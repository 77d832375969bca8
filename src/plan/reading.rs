//! What a reference to a resource gives while the plan is made.

use std::borrow::Cow;
use std::sync::Arc;

use super::arguments::{default_of, placement};
use super::likeness::Likeness;
use super::outlines::of_types;
use super::step::Object;
use crate::catalog::changes::{self, InUpdate};
use crate::catalog::traits::{self, Trait};
use crate::catalog::{self, Attribute, Catalog, Schema, Shape, Source};
use crate::terraform::Mode;
use crate::terraform::evaluation::ProviderFacts;
use crate::terraform::module::Declaration;
use crate::terraform::once_map::OnceMap;
use crate::terraform::rehearsal::{Answer, Entry};
use crate::terraform::values::{Attributes, Data, Digest, Form, Marks, Open, Ty, Val};

/// Where the attributes come from that the configuration does not set.
#[derive(Clone)]
pub enum Computed {
    /// From the cloud, which has the object.
    Existing,
    /// From what the base reads of the object, which may be updated.
    Kept {
        old: Val,
        is_updated: Answer,
    },
    /// From the apply.
    Unknown,
    Unsure,
}

/// What the arguments are read back for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// They have the marks and the types that they have in Terraform, so that what fails there fails.
    Inventory,
    /// The provider may hold one sensitive anyway, so a new mark is not surely a change.
    Comparison,
}

/// `arguments` are the object's, but for what it ignores.
pub fn of_object(object: &Object, arguments: &Val, computed: Computed, purpose: Purpose) -> Val {
    let reader = Reader {
        purpose,
        mode: Mode::Managed,
        type_name: object.kind.clone(),
        schema: catalog::schema(Mode::Managed, &object.kind),
        identity: object.identity,
        doubt: Digest::unique(),
        renders_text: false,
        provider: placement(&object.provider).digest(),
    };
    let told = if object.is_module {
        &Val::null()
    } else {
        arguments
    };
    let state = match computed {
        Computed::Existing
        | Computed::Kept {
            is_updated: Answer::No,
            ..
        } => object.identity,
        _ => reader.doubt,
    };
    let read = Arc::new(reader).block(String::new(), told, computed);
    let source = match purpose {
        Purpose::Inventory => Digest::of(state),
        Purpose::Comparison => Digest::of((state, arguments.digest())),
    };
    read.with_symbol(source, Form::Opaque)
}

/// Data sources with the same arguments and files give the same answer, wherever they stand.
pub fn of_data_source(declaration: &Declaration, entry: &Entry, purpose: Purpose) -> Val {
    let (mode, type_name) = (
        declaration.mode().unwrap_or(Mode::Data),
        declaration.type_name(),
    );
    let place = placement(&entry.provider).digest();
    let mut identity = Digest::of((type_name, entry.arguments.digest(), place, &entry.files));
    let computed = match entry.is_deferred {
        _ if entry.arguments.has_unknown() => Computed::Unknown,
        Answer::Yes => Computed::Unknown,
        Answer::Maybe => Computed::Unsure,
        Answer::No => Computed::Existing,
    };
    if let Some(Form::Unknown(Some(awaited))) = entry.arguments.unknown_part() {
        identity = *awaited;
    }
    let reader = Reader {
        purpose,
        mode,
        type_name: type_name.into(),
        schema: catalog::schema(mode, type_name),
        identity,
        doubt: Digest::unique(),
        renders_text: traits::has(declaration, Trait::RendersText),
        provider: place,
    };
    let source = if matches!(computed, Computed::Existing) {
        identity
    } else {
        reader.doubt
    };
    let read = Arc::new(reader).block(String::new(), &entry.arguments, computed);
    read.with_symbol(source, Form::Opaque)
}

struct Reader {
    purpose: Purpose,
    mode: Mode,
    type_name: Arc<str>,
    schema: Option<Schema>,
    identity: Digest,
    /// What the attributes are named after that may have changed.
    doubt: Digest,
    renders_text: bool,
    /// In two accounts or clusters, two objects may have one `id`.
    provider: Digest,
}

/// The top-level block, or a nested one.
struct Block {
    /// Such as `metadata.`, or empty.
    prefix: String,
    arguments: Val,
    computed: Computed,
    /// Tells it from the other blocks of its kind.
    position: Digest,
}

impl Block {
    fn path_of<'n>(&self, name: &'n str) -> Cow<'n, str> {
        if self.prefix.is_empty() {
            return name.into();
        }
        [&self.prefix, name].concat().into()
    }
}

impl Reader {
    fn attribute_at(&self, path: &str) -> Option<Attribute> {
        self.schema?.attribute(path)
    }

    fn block(self: &Arc<Self>, prefix: String, arguments: &Val, computed: Computed) -> Val {
        let position = Digest::of(&prefix);
        self.open(Block {
            prefix,
            arguments: arguments.clone(),
            computed,
            position,
        })
    }

    fn open(self: &Arc<Self>, block: Block) -> Val {
        let told = self.told(&block);
        let for_told = Arc::new((self.clone(), block));
        let lists = OnceMap::<Box<str>, _>::default();
        let for_rest = for_told.clone();
        Val::open(Open {
            told,
            read_back: Some(Box::new(move |name, value| {
                let (reader, block) = &*for_told;
                let read = || reader.configured(block, name, value);
                // A list of nested blocks costs as much as it is long, so it is read back only once.
                match value.as_elements() {
                    Some(_) => lists.get(name.into(), read),
                    None => read(),
                }
            })),
            rest: Box::new(move |name| {
                let (reader, block) = &*for_rest;
                reader.unset(block, name)
            }),
        })
    }

    /// A block's arguments, with the marks that they are read back with.
    fn told(&self, block: &Block) -> Attributes {
        let (Data::Object(all) | Data::Map(_, all)) = &block.arguments.data else {
            return Attributes::from_iter::<[(&str, Val); 0]>([]);
        };
        let is_sensitive = block.arguments.deep_marks().contains(Marks::SENSITIVE);
        if self.purpose == Purpose::Inventory || !is_sensitive {
            return all.clone();
        }
        let as_read = |(name, value): (&Arc<str>, &Val)| match self
            .attribute_at(&block.path_of(name))
            .map(|it| it.shape)
        {
            Some(Shape::Any) if !value.is_null() => (name.clone(), value.clone()),
            _ => (name.clone(), value.declassified()),
        };
        all.iter().map(as_read).collect()
    }

    /// `None` if it is as good as not set.
    fn configured(self: &Arc<Self>, block: &Block, name: &str, value: &Val) -> Option<Val> {
        if value.is_null() {
            return None;
        }
        let path = block.path_of(name);
        let shape = self.attribute_at(&path).map(|attribute| attribute.shape);
        let is_block = self.schema.is_some_and(|schema| schema.is_block(&path));
        let is_plain = value.as_elements().is_none() && value.as_attributes().is_none();
        // The provider has its own order, and may fill in parts.
        let opaque = || {
            let state = match block.computed {
                Computed::Unknown | Computed::Unsure => self.doubt,
                _ => self.identity,
            };
            let state = (is_block || shape.is_none()).then_some(state);
            // The other parts of a block or a map can still be read.
            let is_whole = value.is_unknown() || (shape == Some(Shape::Set) && !is_block);
            let unknown = value.unknown_part().filter(|_| is_whole);
            let form = unknown.cloned().unwrap_or(Form::Opaque);
            let source = Digest::of((state, &path, value.digest()));
            Val::symbolic(Ty::Any, source, form).marked(value.deep_marks().hiding())
        };
        Some(match (shape, value.as_elements()) {
            (Some(Shape::Any), _) => value.clone(),
            (_, Some([])) if is_block => return None,
            (Some(Shape::List), Some(all)) if is_block && !all.iter().any(Val::is_unsure) => {
                let nested = |(position, arguments)| self.nested(block, name, position, arguments);
                Val::tuple(all.iter().enumerate().map(nested)).marked(Marks::LOOSE)
            }
            _ if is_block => opaque(),
            (Some(Shape::Set), _) => opaque(),
            (None, None) if self.mode == Mode::Data => value.clone(),
            (None, _) if !is_plain => opaque(),
            // The provider makes a string of it, whatever it is given.
            _ if self.purpose == Purpose::Inventory
                && matches!(value.data, Data::Unsure(Ty::Any))
                && Catalog.is_text(self.mode, &self.type_name, &path) =>
            {
                let mut text = value.clone();
                text.data = Data::Unsure(Ty::String);
                text.marked(Marks::LOOSE)
            }
            _ => value.clone().marked(Marks::LOOSE),
        })
    }

    fn nested(
        self: &Arc<Self>,
        outer: &Block,
        name: &str,
        position: usize,
        arguments: &Val,
    ) -> Val {
        let computed = match &outer.computed {
            Computed::Kept { old, is_updated } => {
                let old = old
                    .get(name)
                    .and_then(|all| all.as_elements()?.get(position).cloned());
                let is_updated = *is_updated;
                old.map_or(Computed::Unsure, |old| Computed::Kept { old, is_updated })
            }
            other => other.clone(),
        };
        let state = match computed {
            Computed::Unknown | Computed::Unsure => self.doubt,
            _ => self.identity,
        };
        let position = Digest::of((outer.position, name, position));
        let read = self.open(Block {
            prefix: format!("{}{name}.", outer.prefix),
            arguments: arguments.clone(),
            computed,
            position,
        });
        read.with_symbol(
            Digest::of((state, position, arguments.digest())),
            Form::Opaque,
        )
    }

    fn unset(&self, block: &Block, name: &str) -> Val {
        let path = block.path_of(name);
        let attribute = self.attribute_at(&path);
        let is_text = Catalog.is_text(self.mode, &self.type_name, &path);
        let ty = if is_text { Ty::String } else { Ty::Any };
        let named = |after: Digest, form| {
            Val::symbolic(ty.clone(), Digest::of((after, block.position, name)), form)
        };
        let is_managed = self.mode == Mode::Managed;
        if is_managed && let Some(default) = default_of(&self.type_name, &path) {
            return default;
        }
        if attribute.is_some_and(|it| it.source == Source::Optional && it.shape == Shape::Primitive)
        {
            return named(Digest::of(&self.type_name), Form::Attribute { scope: None });
        }
        let unknown = || named(self.doubt, Form::Unknown(Some(self.identity)));
        let unsure = || named(self.doubt, Form::Opaque);
        if (&*self.type_name, name) == ("terraform_data", "output") {
            return output_of_terraform_data(block, unknown, unsure);
        }
        match &block.computed {
            Computed::Unsure => unsure(),
            Computed::Unknown => match attribute {
                Some(it) if it.known_at_plan && is_managed => unsure(),
                Some(it) if it.source != Source::Optional => unknown(),
                None if self.schema.is_none() && name == "id" => unknown(),
                _ => unsure(),
            },
            Computed::Kept { old, is_updated } => {
                let top_level = path.split('.').next().unwrap_or_default();
                match (is_updated, changes::in_update(&self.type_name, top_level)) {
                    (Answer::No, _) | (_, InUpdate::Stays) => old.get(name).unwrap_or_else(unsure),
                    (Answer::Yes, InUpdate::TurnsUnknown) if top_level == name => unknown(),
                    _ => unsure(),
                }
            }
            Computed::Existing if is_managed && let Some(echo) = self.echo(block, &path) => echo,
            Computed::Existing if attribute.is_none() && name != "id" => {
                named(self.identity, Form::Opaque)
            }
            Computed::Existing if self.renders_text && name != "id" => {
                let form = Form::Encoding(self.type_name.clone(), block.arguments.clone());
                named(self.identity, form)
            }
            Computed::Existing => {
                // Where no service hands it out, an `id` may only repeat a value.
                let has = |wanted| traits::type_has(&self.type_name, wanted);
                let is_own = is_managed
                    && traits::is_unique_to_its_object(&path)
                    && (!has(Trait::CallsNoApi) || has(Trait::OnlyWaits));
                let scope = is_own.then(|| Digest::of((&self.type_name, name, self.provider)));
                named(self.identity, Form::Attribute { scope })
            }
        }
    }

    /// The value of an attribute that only repeats the object's name.
    fn echo(&self, block: &Block, path: &str) -> Option<Val> {
        let name = block
            .arguments
            .get(Catalog.echoed_argument(&self.type_name, path)?)?;
        let is_text = name.as_str().is_some() || matches!(name.form(), Form::Text(_));
        (is_text || name.ty() == Ty::String && !name.is_null()).then_some(name)
    }
}

/// It is the `input`, once that is applied.
fn output_of_terraform_data(
    block: &Block,
    unknown: impl Fn() -> Val,
    unsure: impl Fn() -> Val,
) -> Val {
    let input = block.arguments.get("input").unwrap_or_else(Val::null);
    let output = input.declassified();
    match &block.computed {
        Computed::Existing
        | Computed::Kept {
            is_updated: Answer::No,
            ..
        } => output,
        Computed::Kept { old, is_updated } => {
            let old = old.get("output").unwrap_or_else(Val::unsure);
            let is_equal = old.digest() == output.digest() && !output.has_unknown();
            match (is_equal, of_types(&old, &output)) {
                (true, Likeness::Same) => output,
                // It is updated for its value, and not only for what is sensitive in it.
                _ if *is_updated == Answer::Yes && !input.is_secret() && !old.is_secret() => {
                    unknown()
                }
                _ if input.has_unknown() => unknown(),
                _ => unsure(),
            }
        }
        Computed::Unknown if !input.is_null() && !input.is_unsure() => unknown(),
        Computed::Unknown if input.is_surely_set() => unknown(),
        _ => unsure(),
    }
}
