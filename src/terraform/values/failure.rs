//! Why an expression surely fails.

use std::sync::Arc;

use super::Val;
use crate::terraform::syntax::{SourceFile, Span};

pub type Outcome = Result<Val, Box<Failure>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A list or a map has no such element.
    NoSuchKey,
    /// An object has no such attribute.
    NoSuchAttribute,
    Null,
    WrongType,
    BadArgument,
    /// A function gets too few or too many arguments.
    ArgumentCount,
    /// The path is as the configuration spelled it.
    MissingFile {
        path: String,
    },
    /// A template names a variable that it is not given.
    TemplateVariable {
        name: String,
    },
    /// A template, or a text in YAML, JSON or CSV, does not parse.
    InvalidText,
    InconsistentBranches,
    DuplicateKey,
    /// A name stands where only constants may.
    NotConstant,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// Terraform's own heading, such as "Invalid index".
    pub title: &'static str,
    /// Our own clause, in lower case, with code in backticks. It holds no secret.
    pub detail: String,
    /// The collection or object that lacks the key, or the null that is refused.
    pub subject: Option<Val>,
    pub key: Option<Val>,
    /// The innermost failing expression in the evaluated file. For a traversal, it is all of it.
    pub span: Option<Span>,
    /// Which step of the traversal fails.
    pub step: Option<usize>,
    /// The place in a template, or in a file that was decoded.
    pub in_template: Option<(Arc<SourceFile>, Span)>,
}

impl Failure {
    pub fn new(kind: FailureKind, title: &'static str, detail: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            kind,
            title,
            detail: detail.into(),
            subject: None,
            key: None,
            span: None,
            step: None,
            in_template: None,
        })
    }

    /// Places it, unless it has a place further in.
    pub fn at(mut self: Box<Self>, span: Span) -> Box<Self> {
        self.span.get_or_insert(span);
        self
    }

    pub fn titled(mut self: Box<Self>, title: &'static str) -> Box<Self> {
        self.title = title;
        self
    }

    pub fn about(mut self: Box<Self>, subject: &Val) -> Box<Self> {
        self.subject = Some(subject.clone());
        self
    }

    pub fn lacking(mut self: Box<Self>, subject: &Val, key: &Val) -> Box<Self> {
        self.subject = Some(subject.clone());
        self.key = Some(key.clone());
        self
    }
}
