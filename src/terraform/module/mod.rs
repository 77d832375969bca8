//! The declarations of one folder, with overrides applied and references resolved.

mod references;
mod version;

use std::sync::Arc;

pub use references::{Reference, Role};
use rustc_hash::FxHashMap;
pub use version::Versions;

use super::Mode;
use super::syntax::{Block, Body, Expr, SourceFile, Span, Step};
use super::tree::join;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Resource(Mode),
    Variable,
    Local,
    Output,
    Call,
    Provider,
    /// The assertions of a `check` block. Its data source is an item of its own.
    Check,
    Import,
}

/// A declaration.
#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    /// Such as `data.aws_vpc.main`, `var.name`, `output.id` or `provider.aws.east`.
    pub address: Box<str>,
    pub block: Arc<Block>,
    pub references: Vec<Reference>,
}

/// How many instances a resource or a module call has.
#[derive(Clone, Copy)]
pub enum Repetition<'a> {
    Single,
    Count(&'a Expr),
    ForEach(&'a Expr),
}

impl Item {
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

    pub fn mode(&self) -> Option<Mode> {
        match self.kind {
            Kind::Resource(mode) => Some(mode),
            _ => None,
        }
    }

    pub fn is_managed(&self) -> bool {
        self.kind == Kind::Resource(Mode::Managed)
    }

    pub fn repetition(&self) -> Repetition<'_> {
        if !matches!(self.kind, Kind::Resource(_) | Kind::Call | Kind::Import) {
            return Repetition::Single;
        }
        let count = self.body().value("count").map(Repetition::Count);
        count
            .or_else(|| self.body().value("for_each").map(Repetition::ForEach))
            .unwrap_or(Repetition::Single)
    }

    pub fn lifecycle(&self, argument: &str) -> Option<&Expr> {
        self.body()
            .blocks_of("lifecycle")
            .find_map(|lifecycle| lifecycle.body.value(argument))
    }

    /// The provider configuration that a resource asks for, such as `aws` or `aws.east`.
    pub fn provider(&self) -> std::borrow::Cow<'_, str> {
        let implied = self.type_name().split('_').next().unwrap_or_default();
        self.body()
            .value("provider")
            .and_then(Expr::dotted)
            .map_or(implied.into(), Into::into)
    }
}

#[derive(Debug)]
pub struct Module {
    pub folder: String,
    pub files: Vec<Arc<SourceFile>>,
    pub items: Vec<Item>,
    pub versions: Versions,
    pub has_providers: bool,
    by_address: FxHashMap<Box<str>, u32>,
}

impl Module {
    pub fn new(folder: &str, files: Vec<Arc<SourceFile>>) -> Self {
        let mut module = Self {
            folder: folder.to_owned(),
            versions: Versions::of(&files),
            has_providers: files
                .iter()
                .flat_map(|file| &file.blocks)
                .any(|block| &*block.kind == "provider"),
            files: Vec::new(),
            items: Vec::new(),
            by_address: FxHashMap::default(),
        };
        let (overrides, plain): (Vec<_>, Vec<_>) =
            files.iter().partition(|file| file.is_override());
        for block in plain.iter().flat_map(|file| &file.blocks) {
            module.declare(block.clone());
            if &*block.kind == "check" {
                block
                    .body
                    .blocks_of("data")
                    .for_each(|scoped| module.declare(Arc::new(scoped.clone())));
            }
        }
        for block in overrides.iter().flat_map(|file| &file.blocks) {
            match identify(block).and_then(|(_, address)| module.find(&address)) {
                Some(index) => apply_override(
                    Arc::make_mut(&mut module.items[index as usize].block),
                    block,
                ),
                None if &*block.kind == "provider" => module.declare(block.clone()),
                None => {}
            }
        }
        module.files = files;
        for index in 0..module.items.len() {
            module.items[index].references = references::collect(&module, &module.items[index]);
        }
        module
    }

    /// A second declaration of an address is an item too, but references go to the first.
    fn declare(&mut self, block: Arc<Block>) {
        let Some((kind, address)) = identify(&block) else {
            return;
        };
        self.by_address
            .entry(address.as_str().into())
            .or_insert(self.items.len() as u32);
        self.items.push(Item {
            kind,
            address: address.into(),
            block,
            references: Vec::new(),
        });
    }

    pub fn find(&self, address: &str) -> Option<u32> {
        self.by_address.get(address).copied()
    }

    /// The item that a path such as `data.a.b[0].id` starts with, and the steps after it.
    pub fn resolve<'s>(&self, root: &str, steps: &'s [Step]) -> Option<(u32, &'s [Step])> {
        if matches!(
            root,
            "each"
                | "count"
                | "self"
                | "path"
                | "terraform"
                | "output"
                | "provider"
                | "check"
                | "import"
        ) {
            return None;
        }
        let (names, rest) =
            steps.split_at_checked(if matches!(root, "data" | "ephemeral" | "resource") {
                2
            } else {
                1
            })?;
        let mut address = String::with_capacity(96);
        address.push_str(root);
        for step in names {
            address.push('.');
            address.push_str(step.attribute()?);
        }
        Some((
            self.find(address.strip_prefix("resource.").unwrap_or(&address))?,
            rest,
        ))
    }

    /// The folder that each call with a local source names.
    pub fn local_calls(&self) -> impl Iterator<Item = String> {
        let calls = self.items.iter().filter(|item| item.kind == Kind::Call);
        let sources = calls.filter_map(|call| call.body().value("source")?.as_str());
        sources
            .filter(|source| is_local_source(source))
            .map(|source| join(&self.folder, source))
    }

    pub fn file(&self, span: Span) -> &SourceFile {
        self.files
            .iter()
            .find(|file| file.id == span.file)
            .expect("a span is used with its own module")
    }

    /// Top-level blocks that declare nothing, such as `moved` and `removed`.
    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.files
            .iter()
            .flat_map(|file| &file.blocks)
            .map(|block| &**block)
            .filter(move |block| &*block.kind == kind)
    }
}

pub fn is_local_source(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../") || source == "." || source == ".."
}

fn identify(block: &Block) -> Option<(Kind, String)> {
    Some(match (&*block.kind, block.labels.as_slice()) {
        ("resource", [type_name, name]) => {
            (Kind::Resource(Mode::Managed), format!("{type_name}.{name}"))
        }
        ("data", [type_name, name]) => (
            Kind::Resource(Mode::Data),
            format!("data.{type_name}.{name}"),
        ),
        ("ephemeral", [type_name, name]) => (
            Kind::Resource(Mode::Ephemeral),
            format!("ephemeral.{type_name}.{name}"),
        ),
        ("variable", [name]) => (Kind::Variable, format!("var.{name}")),
        ("local", [name]) => (Kind::Local, format!("local.{name}")),
        ("output", [name]) => (Kind::Output, format!("output.{name}")),
        ("module", [name]) => (Kind::Call, format!("module.{name}")),
        ("check", [name]) => (Kind::Check, format!("check.{name}")),
        ("import", []) => (
            Kind::Import,
            format!("import.{}", block.body.value("to")?.dotted()?),
        ),
        ("provider", [name]) => match block.body.value("alias").and_then(Expr::as_str) {
            Some(alias) => (Kind::Provider, format!("provider.{name}.{alias}")),
            None => (Kind::Provider, format!("provider.{name}")),
        },
        _ => return None,
    })
}

/// Arguments and kinds of nested block are replaced whole; only `lifecycle` is merged.
fn apply_override(original: &mut Block, with: &Block) {
    let body = &mut original.body;
    body.arguments
        .retain(|argument| with.body.argument(&argument.name).is_none());
    body.arguments.extend(with.body.arguments.iter().cloned());
    let is_replaced = |old: &Block| {
        with.body
            .blocks
            .iter()
            .any(|new| new.generated_kind() == old.generated_kind())
    };
    body.blocks
        .retain(|old| &*old.kind == "lifecycle" || !is_replaced(old));
    for new in &with.body.blocks {
        match body
            .blocks
            .iter_mut()
            .find(|old| &*old.kind == "lifecycle" && old.kind == new.kind)
        {
            Some(lifecycle) => apply_override(lifecycle, new),
            None => body.blocks.push(new.clone()),
        }
    }
}
