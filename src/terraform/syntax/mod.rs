//! Our own syntax tree. HCL and JSON both lower into it, and every node knows its place.

mod copying;
mod json;
mod lexemes;
mod lower;
mod repair;
mod resolution;
mod source;
mod walk;
mod wide;

use std::sync::Arc;

pub use lexemes::{Lexeme, Lexemes};
use resolution::Resolution;
pub use source::{SourceFile, parse_expression};
pub use walk::{FrameKind, Scope, Visit, names_in, walk_body};

/// Whether an argument of this name is a list of addresses, which are never evaluated.
pub fn lists_addresses(argument: &str) -> bool {
    matches!(
        argument,
        "depends_on" | "ignore_changes" | "replace_triggered_by"
    )
}

/// Whether a string in this argument is an address, as Terraform 0.11 and JSON write them.
pub fn may_quote_addresses(argument: &str) -> bool {
    lists_addresses(argument) || argument == "provider"
}

/// As `may_quote_addresses`, in a block of some kind. A nested block's `provider` is plain text.
fn quotes_addresses(block: &str, argument: &str) -> bool {
    match argument {
        "provider" => matches!(block, "resource" | "data" | "ephemeral" | "import"),
        _ => lists_addresses(argument) && !matches!(block, "" | "locals"),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParseError {
    pub line: Option<u32>,
    pub reason: String,
}

/// Tells parsed files apart, since an override puts text from several files into one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// Byte offsets into a [`SourceFile`]'s text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span {
            end: last.end,
            ..self
        }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// The empty span at the end, where an insertion goes.
    pub fn after(self) -> Span {
        Span {
            start: self.end,
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Number(f64),
    String(Arc<str>),
    /// `%{ if }` is a conditional among the parts, and `%{ for }` a call of `join`.
    Template(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// A bare key is a string. Repeated keys are all kept.
    Object(Vec<(Expr, Expr)>),
    Name(Box<str>),
    Traversal(Box<Expr>, Vec<Step>),
    Call(Box<Call>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The test, then both branches.
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    Parenthesis(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Eq,
    NotEq,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    Plus,
    Minus,
    Mul,
    Div,
    Mod,
    And,
    Or,
}

impl Operator {
    pub fn as_str(self) -> &'static str {
        [
            "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "&&", "||",
        ][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: Box<str>,
    pub arguments: Vec<Expr>,
    /// The last argument ends in `...`.
    pub spreads: bool,
}

#[derive(Clone, Debug)]
pub struct For {
    pub key_name: Option<Box<str>>,
    pub value_name: Box<str>,
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub filter: Option<Expr>,
    pub groups: bool,
}

impl For {
    pub fn head(&self) -> LoopHead<'_> {
        let names = LoopNames::For {
            key: self.key_name.as_deref(),
            value: &self.value_name,
        };
        LoopHead {
            names,
            collection: &self.collection,
        }
    }
}

/// What a `for` or a `dynamic` block runs over, and the names that it binds.
#[derive(Clone, Copy)]
pub struct LoopHead<'a> {
    pub names: LoopNames<'a>,
    pub collection: &'a Expr,
}

#[derive(Clone, Copy)]
pub enum LoopNames<'a> {
    For {
        key: Option<&'a str>,
        value: &'a str,
    },
    /// The iterator is an object with a `key` and a `value`.
    Dynamic { iterator: &'a str },
}

impl LoopHead<'_> {
    pub fn binds(&self, name: &str) -> bool {
        match self.names {
            LoopNames::For { key, value } => key == Some(name) || value == name,
            LoopNames::Dynamic { iterator } => iterator == name,
        }
    }
}

/// One step of a traversal, such as `.id` or `[0]`.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
    /// In the first step of a path, it remembers the declaration that the path names.
    pub resolution: Resolution,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    Attribute(Box<str>),
    /// `[key]`
    Index(Box<Expr>),
    /// `.0`
    LegacyIndex(u64),
    /// `[*]`
    Splat,
    /// `.*`, which a bracket ends.
    LegacySplat,
}

impl Step {
    pub fn attribute(&self) -> Option<&str> {
        match &self.kind {
            StepKind::Attribute(name) => Some(name),
            _ => None,
        }
    }

    /// The position that `[0]` or `.0` picks.
    pub fn position(&self) -> Option<u64> {
        match &self.kind {
            StepKind::LegacyIndex(position) => Some(*position),
            StepKind::Index(key) => key.position(),
            _ => None,
        }
    }

    pub fn is_index(&self) -> bool {
        matches!(self.kind, StepKind::Index(_) | StepKind::LegacyIndex(_))
    }

    pub fn is_splat(&self) -> bool {
        matches!(self.kind, StepKind::Splat | StepKind::LegacySplat)
    }

    /// Whether it is an index such as `[each.key]`, by exactly this name.
    pub fn is_index_by(&self, name: &str) -> bool {
        matches!(&self.kind, StepKind::Index(key) if key.dotted().as_deref() == Some(name))
    }

    /// Splits the steps after this splat into those that apply to each element, which are its
    /// *reach*, and those that apply to the list of results.
    pub fn split_reach<'s>(&self, following: &'s [Step]) -> (&'s [Step], &'s [Step]) {
        let is_dotted =
            |step: &&Step| matches!(step.kind, StepKind::Attribute(_) | StepKind::LegacyIndex(_));
        following.split_at(match self.kind {
            StepKind::LegacySplat => following.iter().take_while(is_dotted).count(),
            _ => following.len(),
        })
    }

    /// The attributes among some steps, joined by dots.
    pub fn path(steps: &[Step]) -> String {
        let names: Vec<&str> = steps.iter().filter_map(Step::attribute).collect();
        names.join(".")
    }
}

impl Expr {
    /// Without the parentheses or the lone `"${…}"` around it.
    pub fn unwrapped(&self) -> &Expr {
        match &self.kind {
            ExprKind::Parenthesis(inner) => inner.unwrapped(),
            ExprKind::Template(parts) if parts.len() == 1 => parts[0].unwrapped(),
            _ => self,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.unwrapped().kind {
            ExprKind::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn position(&self) -> Option<u64> {
        match self.kind {
            ExprKind::Number(number) if number >= 0.0 && number.fract() == 0.0 => {
                Some(number as u64)
            }
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        match &self.kind {
            ExprKind::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn as_call_of(&self, function: &str) -> Option<&Call> {
        self.as_call().filter(|call| &*call.name == function)
    }

    /// The keys and values of a literal object; none for anything else.
    pub fn entries(&self) -> &[(Expr, Expr)] {
        match &self.kind {
            ExprKind::Object(entries) => entries,
            _ => &[],
        }
    }

    /// The elements of a literal list; none for anything else.
    pub fn elements(&self) -> &[Expr] {
        match &self.unwrapped().kind {
            ExprKind::Tuple(elements) => elements,
            _ => &[],
        }
    }

    /// The root name and the steps of `a.b[c]`.
    pub fn as_path(&self) -> Option<(&str, &[Step])> {
        match &self.kind {
            ExprKind::Name(name) => Some((name, &[])),
            ExprKind::Traversal(base, steps) => match &base.kind {
                ExprKind::Name(name) => Some((name, steps)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The span of a traversal without some steps at its end.
    pub fn span_before(&self, steps: &[Step]) -> Span {
        let end = steps.first().map_or(self.span.end, |step| step.span.start);
        Span { end, ..self.span }
    }

    /// A name that may be written `a.b` or `"a.b"`.
    pub fn quoted_or_dotted(&self) -> Option<String> {
        self.as_str().map(str::to_owned).or_else(|| self.dotted())
    }

    /// `a.b.c` as text, up to the first step that is no attribute.
    pub fn dotted(&self) -> Option<String> {
        let (root, steps) = self.as_path()?;
        let mut dotted = root.to_owned();
        for name in steps.iter().map_while(Step::attribute) {
            dotted.extend([".", name]);
        }
        Some(dotted)
    }
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Arc<str>,
    pub value: Expr,
    /// From the name to the end of the value.
    pub span: Span,
}

/// Each local value is a top-level block of its own, of kind `local`, with one argument, `value`.
#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Box<str>,
    pub labels: Vec<Box<str>>,
    pub body: Body,
    pub span: Span,
    /// The kind and the labels.
    pub header: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Repeated arguments are all kept.
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Block>,
}

impl Body {
    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments
            .iter()
            .rfind(|argument| &*argument.name == name)
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.argument(name).map(|argument| &argument.value)
    }

    pub fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| &*block.kind == kind)
    }
}

impl Block {
    /// The kind of block that this is or, for `dynamic`, that it generates.
    pub fn generated_kind(&self) -> &str {
        match (&*self.kind, self.labels.first()) {
            ("dynamic", Some(label)) => label,
            (kind, _) => kind,
        }
    }
}
