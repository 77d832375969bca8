//! A finding as a rule states it: by nodes and spans. `analysis` turns it into lines and proves its fix.

use crate::finding::{Link, Severity};
use crate::terraform::config::Node;
use crate::terraform::site::Site;
use crate::terraform::syntax::Span;

/// The texts are those of [`crate::finding::Finding`]. They name no files.
#[derive(Clone)]
pub struct Draft {
    pub severity: Severity,
    /// Where the fault is mended. Its module owns the finding; in a remote module it moves out to the call.
    pub place: Mark,
    pub message: String,
    pub why: String,
    pub advice: String,
    /// The blocks involved, the faulty one first. With `detail` they make the fingerprint.
    pub nodes: Vec<Node>,
    /// Tells apart findings about the same blocks. It holds nothing that a later push would change.
    pub detail: String,
    pub related: Vec<Mark>,
    pub chain: Vec<Link>,
    /// Dependent and prerequisite, for `graph` to draw.
    pub missing_edges: Vec<(Node, Node)>,
    /// Candidates, the best first. The first that is proved goes out.
    pub patches: Vec<Patch>,
}

impl Draft {
    pub fn new(severity: Severity, place: Mark, message: String) -> Self {
        let (why, advice, detail, related, chain, missing_edges, patches) = Default::default();
        Self {
            severity,
            nodes: vec![place.node],
            place,
            message,
            why,
            advice,
            detail,
            related,
            chain,
            missing_edges,
            patches,
        }
    }

    /// Adds it to the drafts of a walk. The same fault twice in one block is one finding, with one fix for both.
    pub fn merge_into(self, drafts: &mut Vec<Draft>) {
        let mut of_block = drafts
            .iter_mut()
            .rev()
            .take_while(|other| other.place.node == self.place.node);
        let Some(first) =
            of_block.find(|other| other.nodes == self.nodes && other.detail == self.detail)
        else {
            return drafts.push(self);
        };
        first.severity = first.severity.max(self.severity);
        first.related.push(Mark {
            label: "and here".into(),
            ..self.place
        });
        first.patches.truncate(self.patches.len());
        first
            .patches
            .iter_mut()
            .zip(self.patches)
            .for_each(|(patch, more)| patch.changes.extend(more.changes));
    }
}

#[derive(Clone)]
pub struct Mark {
    /// The declaration that the span is in.
    pub node: Node,
    pub span: Span,
    pub label: String,
}

impl Mark {
    pub fn new(node: Node, span: Span, label: impl Into<String>) -> Self {
        Self {
            node,
            span,
            label: label.into(),
        }
    }

    pub fn at(site: &Site, label: impl Into<String>) -> Self {
        Self::new(site.node, site.expr.span, label)
    }
}

#[derive(Clone)]
pub struct Patch {
    pub title: String,
    pub changes: Vec<Change>,
}

impl Patch {
    /// None unless every change could be made.
    pub fn of(
        title: impl Into<String>,
        changes: impl IntoIterator<Item = Option<Change>>,
    ) -> Option<Self> {
        Some(Self {
            title: title.into(),
            changes: changes.into_iter().collect::<Option<_>>()?,
        })
    }
}

/// Replaces a span with text whose lines end in `\n`.
#[derive(Clone)]
pub struct Change {
    /// Any declaration of the module that the span is in.
    pub node: Node,
    pub span: Span,
    pub text: String,
}
