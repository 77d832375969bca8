//! A draft that speaks of files and not of nodes, since a fault can stand in a tfvars file, in a
//! template or in Terragrunt's files, and its cause in another root.

use std::sync::Arc;

use crate::finding::Severity;
use crate::terraform::program::{Node, Program};
use crate::terraform::syntax::{SourceFile, Span};

/// The texts are those of [`crate::finding::Finding`].
#[derive(Clone)]
pub struct FileDraft {
    pub severity: Severity,
    /// The folder that owns the finding. With `addresses` and `detail` it makes the fingerprint.
    pub module: String,
    /// The blocks involved, the faulty one first.
    pub addresses: Vec<String>,
    pub detail: String,
    pub place: FileMark,
    pub message: String,
    pub why: String,
    pub advice: String,
    pub related: Vec<FileMark>,
    /// The other lines whose change can bring the fault about, the likeliest first.
    pub causes: Vec<FileMark>,
    /// The names of those in which it holds.
    pub environments: Vec<String>,
    /// Candidates for the fix, the best first.
    pub patches: Vec<FilePatch>,
}

impl FileDraft {
    pub fn new(severity: Severity, module: &str, place: FileMark, message: String) -> Self {
        Self {
            severity,
            module: module.to_owned(),
            addresses: Vec::new(),
            detail: String::new(),
            place,
            message,
            why: String::new(),
            advice: String::new(),
            related: Vec::new(),
            causes: Vec::new(),
            environments: Vec::new(),
            patches: Vec::new(),
        }
    }
}

/// A span in a file of the repository, with a label.
#[derive(Clone)]
pub struct FileMark {
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub label: String,
}

impl FileMark {
    pub fn new(file: &Arc<SourceFile>, span: Span, label: impl Into<String>) -> Self {
        Self {
            file: file.clone(),
            span,
            label: label.into(),
        }
    }

    /// The node must be in a local module.
    pub fn in_node(program: &Program, node: Node, span: Span, label: impl Into<String>) -> Self {
        Self::new(program.file(node, span), span, label)
    }
}

/// New text for one span, not yet proved.
#[derive(Clone)]
pub struct FilePatch {
    pub title: String,
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub text: String,
}
