//! A top-level block that has an address, and what it refers to.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::KeptValue;
use super::types::Type;
use crate::terraform::Mode;
use crate::terraform::syntax::{Argument, Block, Body, Expr, ExprKind, Span, walk_body};
use crate::terraform::values::Ty;

/// The name of both the argument and the function that mark a value.
pub const SENSITIVE: &str = "sensitive";

#[derive(Debug)]
pub struct Declaration {
    pub kind: Kind,
    /// Such as `data.aws_vpc.main`, `var.name`, `output.id` or `provider.aws.east`.
    pub address: Box<str>,
    pub block: Arc<Block>,
    pub references: Vec<Reference>,
    /// What a variable is if nothing sets it.
    pub least_value: KeptValue,
    /// Stands for the defaults in a variable's type, if it has any.
    pub optional_defaults: KeptValue,
    /// The position of `count` or `for_each` among the arguments.
    repeated_by: Option<usize>,
    declared_type: OnceLock<Option<(Type, Ty)>>,
    calls_sensitive: OnceLock<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Resource(Mode),
    Variable,
    Local,
    Output,
    ModuleCall,
    Provider,
    /// The assertions of a `check` block. Its data source is a declaration of its own.
    Check,
    Import,
}

/// An expression in one declaration that names another.
#[derive(Clone, Debug)]
pub struct Reference {
    /// An index into the module's declarations.
    pub target: u32,
    pub span: Span,
    pub role: Role,
    /// The one output that a reference to a module call waits for. With none, it waits for all.
    pub output: Option<Box<str>>,
    /// It picks an instance by a literal key, so at apply it waits for that instance alone.
    pub has_literal_key: bool,
}

/// Where in its declaration a reference stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In `count` or `for_each`.
    Repetition,
    DependsOn,
    /// In the top-level argument at this index.
    Argument(u32),
    /// In a nested block.
    Nested,
}

/// An argument that speaks to Terraform itself, and not to a provider or a module.
#[derive(Clone, Copy, PartialEq)]
pub enum MetaArgument {
    Count,
    ForEach,
    DependsOn,
    Provider,
    Providers,
    Source,
    Version,
}

impl MetaArgument {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "count" => Some(Self::Count),
            "for_each" => Some(Self::ForEach),
            "depends_on" => Some(Self::DependsOn),
            "provider" => Some(Self::Provider),
            "providers" => Some(Self::Providers),
            "source" => Some(Self::Source),
            "version" => Some(Self::Version),
            _ => None,
        }
    }

    /// In a resource, these names are ordinary arguments.
    pub fn is_only_for_module_calls(self) -> bool {
        matches!(self, Self::Providers | Self::Source | Self::Version)
    }
}

/// How many instances a resource or a module call has.
#[derive(Clone, Copy)]
pub enum Repetition<'a> {
    Single,
    Count(&'a Expr),
    ForEach(&'a Expr),
}

impl<'a> Repetition<'a> {
    /// The expression of `count` or `for_each`.
    pub fn expr(self) -> Option<&'a Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) => Some(expr),
        }
    }

    pub fn argument_name(self) -> Option<&'static str> {
        match self {
            Self::Single => None,
            Self::Count(_) => Some("count"),
            Self::ForEach(_) => Some("for_each"),
        }
    }

    pub fn is_single(self) -> bool {
        matches!(self, Self::Single)
    }

    pub fn is_count(self) -> bool {
        matches!(self, Self::Count(_))
    }

    pub fn is_for_each(self) -> bool {
        matches!(self, Self::ForEach(_))
    }
}

impl Declaration {
    /// `None` for a block that declares nothing. The references are filled in by the module.
    pub(super) fn of(block: Arc<Block>) -> Option<Self> {
        let (kind, address) = match (&*block.kind, block.labels.as_slice()) {
            ("resource", [type_name, name]) => (
                Kind::Resource(Mode::Managed),
                [&**type_name, name].join("."),
            ),
            ("data", [type_name, name]) => (
                Kind::Resource(Mode::Data),
                ["data", type_name, name].join("."),
            ),
            ("ephemeral", [type_name, name]) => (
                Kind::Resource(Mode::Ephemeral),
                ["ephemeral", type_name, name].join("."),
            ),
            ("variable", [name]) => (Kind::Variable, ["var", name].join(".")),
            ("local", [name]) => (Kind::Local, ["local", name].join(".")),
            ("output", [name]) => (Kind::Output, ["output", name].join(".")),
            ("module", [name]) => (Kind::ModuleCall, ["module", name].join(".")),
            ("check", [name]) => (Kind::Check, ["check", name].join(".")),
            ("import", []) => (
                Kind::Import,
                format!("import.{}", block.body.value("to")?.dotted()?),
            ),
            ("provider", [name]) => match block.body.value("alias").and_then(Expr::as_str) {
                Some(alias) => (Kind::Provider, format!("provider.{name}.{alias}")),
                None => (Kind::Provider, format!("provider.{name}")),
            },
            _ => return None,
        };
        Some(Self {
            kind,
            address: address.into(),
            block,
            references: Vec::new(),
            least_value: KeptValue::default(),
            optional_defaults: KeptValue::default(),
            repeated_by: None,
            declared_type: OnceLock::new(),
            calls_sensitive: OnceLock::new(),
        })
    }

    pub fn body(&self) -> &Body {
        &self.block.body
    }

    /// A resource's type, or a provider's name.
    pub fn type_name(&self) -> &str {
        self.block.labels.first().map_or("", |label| label)
    }

    pub fn name(&self) -> &str {
        self.block.labels.last().map_or("", |label| label)
    }

    /// `None` for all but resources.
    pub fn mode(&self) -> Option<Mode> {
        match self.kind {
            Kind::Resource(mode) => Some(mode),
            _ => None,
        }
    }

    /// Whether it is a resource of any mode.
    pub fn is_resource(&self) -> bool {
        self.mode().is_some()
    }

    pub fn is_managed(&self) -> bool {
        self.kind == Kind::Resource(Mode::Managed)
    }

    pub fn is_data_source(&self) -> bool {
        self.kind == Kind::Resource(Mode::Data)
    }

    pub fn is_module_call(&self) -> bool {
        self.kind == Kind::ModuleCall
    }

    /// The module calls this once it has applied its overrides.
    pub(super) fn find_repetition(&mut self) {
        if let Kind::Resource(_) | Kind::ModuleCall | Kind::Import = self.kind {
            let body = self.body();
            let repeating = body.argument("count").or(body.argument("for_each"));
            self.repeated_by = repeating.and_then(|it| body.arguments.element_offset(it));
        }
    }

    pub fn repetition(&self) -> Repetition<'_> {
        match self.repeated_by.map(|at| &self.body().arguments[at]) {
            None => Repetition::Single,
            Some(argument) if &*argument.name == "count" => Repetition::Count(&argument.value),
            Some(argument) => Repetition::ForEach(&argument.value),
        }
    }

    pub fn depends_on(&self) -> Option<&Argument> {
        self.body().argument("depends_on")
    }

    /// The references that `depends_on` lists.
    pub fn depends_on_entries(&self) -> impl Iterator<Item = &Reference> {
        self.references
            .iter()
            .filter(|reference| reference.role == Role::DependsOn)
    }

    /// The references whose value is used, which are all but those in `depends_on`.
    pub fn value_references(&self) -> impl Iterator<Item = &Reference> {
        self.references
            .iter()
            .filter(|reference| reference.role != Role::DependsOn)
    }

    /// An argument of the `lifecycle` block.
    pub fn lifecycle(&self, argument: &str) -> Option<&Expr> {
        self.body()
            .blocks_of("lifecycle")
            .find_map(|lifecycle| lifecycle.body.value(argument))
    }

    /// Whether the `lifecycle` block sets a flag, such as `prevent_destroy`.
    pub fn has_on(&self, flag: &str) -> bool {
        self.lifecycle(flag).is_some_and(|value| {
            matches!(value.unwrapped().kind, ExprKind::Bool(true)) || value.as_str() == Some("true")
        })
    }

    /// The provider that a resource's type belongs to, such as `aws`.
    pub fn provider_name(&self) -> &str {
        let type_name = self.type_name();
        let end = type_name.bytes().position(|letter| letter == b'_');
        &type_name[..end.unwrap_or(type_name.len())]
    }

    /// The provider configuration that a resource asks for, such as `aws` or `aws.east`.
    pub fn requested_provider(&self) -> Cow<'_, str> {
        match self.body().value("provider").and_then(Expr::dotted) {
            Some(named) => named.into(),
            None => self.provider_name().into(),
        }
    }

    /// A module call's `source`, if that is a plain string.
    pub fn source(&self) -> Option<&str> {
        if !self.is_module_call() {
            return None;
        }
        self.body().value("source")?.as_str()
    }

    /// The line of a module call that an upgrade changes: its `version`, or else its `source`.
    pub fn version_span(&self) -> Span {
        let argument = self
            .body()
            .argument("version")
            .or(self.body().argument("source"));
        argument.map_or(self.block.header, |argument| argument.span)
    }

    /// A variable's `type`.
    pub fn declared_type(&self) -> Option<&Type> {
        self.types().map(|(declared, _)| declared)
    }

    /// That of a variable's values.
    pub fn ty(&self) -> &Ty {
        self.types().map_or(&Ty::Any, |(_, ty)| ty)
    }

    fn types(&self) -> Option<&(Type, Ty)> {
        let parse = || {
            let declared = Type::parse(self.body().value("type")?);
            let ty = declared.ty();
            Some((declared, ty))
        };
        self.declared_type.get_or_init(parse).as_ref()
    }

    /// Whether it is a variable or an output with `sensitive = true`.
    pub fn is_marked_sensitive(&self) -> bool {
        matches!(self.kind, Kind::Variable | Kind::Output)
            && self
                .body()
                .value(SENSITIVE)
                .is_some_and(|mark| !matches!(mark.kind, ExprKind::Bool(false)))
    }

    pub fn calls_sensitive(&self) -> bool {
        *self.calls_sensitive.get_or_init(|| {
            let mut calls = false;
            walk_body(self.body(), |visit| {
                calls |= visit.expr.as_call_of(SENSITIVE).is_some()
            });
            calls
        })
    }

    /// Whether a variable can be null.
    pub fn is_nullable(&self) -> bool {
        let nullable = self.body().value("nullable");
        !nullable.is_some_and(|value| matches!(value.kind, ExprKind::Bool(false)))
    }
}
