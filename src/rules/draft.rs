//! What a rule gives back: a finding in terms of nodes and spans. `analysis` turns it into files
//! and lines, and proves its fix.

use super::excuse::Excuse;
use crate::finding::{Link, Severity};
use crate::terraform::edit::Splice;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::syntax::Span;

/// The texts are those of [`crate::finding::Finding`]. They name no files.
pub struct Draft {
    /// The harm, if the fault is met.
    pub severity: Severity,
    /// Why nobody need act all the same.
    pub excuse: Option<Excuse>,
    /// The findings of one rule and module that have the same text here make one comment.
    pub cause: Option<String>,
    /// The fix of another finding of its cause mends it too.
    pub is_mended_with_another: bool,
    /// The environments whose inputs bring it about, if it takes certain ones.
    pub only_in: Vec<String>,
    /// For a plan that fails only with certain inputs.
    pub failing_inputs: Option<InputTests>,
    /// Where the fault is mended. Its module owns the finding. In a remote module, the place moves
    /// out to the call.
    pub place: Mark,
    pub message: String,
    pub why: String,
    pub advice: String,
    /// The declarations involved, the faulty one first. With `detail` they make the fingerprint.
    pub about: Vec<Node>,
    /// Tells apart findings about the same declarations. It holds nothing that a later push would
    /// change.
    pub detail: String,
    /// The details that earlier releases may have given this fault, the likeliest first.
    pub former_details: Vec<String>,
    pub related: Vec<Mark>,
    pub chain: Vec<Link>,
    /// Dependent and prerequisite, for `graph` to draw.
    pub missing_edges: Vec<(Node, Node)>,
    /// The fault is met only while one of these is unmet.
    pub needs: Vec<Need>,
    /// Candidates for the fix, the best first. The first that is proved goes out.
    pub patches: Vec<Patch>,
}

/// What must hold of a module's inputs. Two equal tests have the same text.
pub struct InputTests {
    pub all: Vec<String>,
    /// The defaults pass all of them.
    pub hold_by_default: bool,
}

/// A block that fails unless another is done already.
#[derive(Clone, Copy)]
pub struct Need {
    pub user: Node,
    pub needed: Node,
    pub moment: Moment,
    /// It is enough that the other exists, so an update of it is no danger.
    pub only_to_exist: bool,
}

/// When a user fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Plan,
    Create(Race),
    Destroy,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Race {
    /// No retry or head start excuses it, as where a destroy needs the order too.
    pub always_matters: bool,
    /// For how long the provider repeats the call that came too early.
    pub retry_seconds: u32,
    /// The two only must not overlap.
    pub either_order: bool,
}

impl Need {
    /// The user's plan needs a value that the other has only once it is applied.
    pub fn at_plan(user: Node, needed: Node) -> Self {
        Self {
            user,
            needed,
            moment: Moment::Plan,
            only_to_exist: false,
        }
    }

    pub fn to_exist(user: Node, needed: Node, moment: Moment) -> Self {
        Self {
            user,
            needed,
            moment,
            only_to_exist: true,
        }
    }
}

impl Draft {
    pub fn new(severity: Severity, place: Mark, message: String) -> Self {
        Self {
            severity,
            excuse: None,
            cause: None,
            is_mended_with_another: false,
            only_in: Vec::new(),
            failing_inputs: None,
            about: vec![place.node],
            place,
            message,
            why: String::new(),
            advice: String::new(),
            detail: String::new(),
            former_details: Vec::new(),
            related: Vec::new(),
            chain: Vec::new(),
            missing_edges: Vec::new(),
            needs: Vec::new(),
            patches: Vec::new(),
        }
    }

    pub fn excuse(mut self, excuse: Option<Excuse>) -> Self {
        self.excuse = excuse;
        self
    }

    pub fn cause(mut self, cause: impl Into<String>) -> Self {
        self.cause = Some(cause.into());
        self
    }

    pub fn why(mut self, why: impl Into<String>) -> Self {
        self.why = why.into();
        self
    }

    pub fn advice(mut self, advice: impl Into<String>) -> Self {
        self.advice = advice.into();
        self
    }

    /// Without this, the only declaration involved is that of the place.
    pub fn about(mut self, declarations: impl IntoIterator<Item = Node>) -> Self {
        self.about = declarations.into_iter().collect();
        self
    }

    pub fn needs(mut self, needs: impl IntoIterator<Item = Need>) -> Self {
        self.needs.extend(needs);
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    pub fn former_details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.former_details = details.into_iter().collect();
        self
    }

    /// Adds to the related places. The methods below add too.
    pub fn related(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.related.extend(marks);
        self
    }

    pub fn chain(mut self, links: impl IntoIterator<Item = Link>) -> Self {
        self.chain.extend(links);
        self
    }

    pub fn missing_edges(mut self, edges: impl IntoIterator<Item = (Node, Node)>) -> Self {
        self.missing_edges.extend(edges);
        self
    }

    pub fn patches(mut self, patches: impl IntoIterator<Item = Patch>) -> Self {
        self.patches.extend(patches);
        self
    }

    /// Adds the draft to those of a walk, in which each block's drafts stand together. The same
    /// fault twice in one block is one finding, with one fix for both places.
    pub fn merge_into(self, drafts: &mut Vec<Draft>) {
        let mut of_this_block = drafts
            .iter_mut()
            .rev()
            .take_while(|other| other.place.node == self.place.node);
        let Some(first) =
            of_this_block.find(|other| other.about == self.about && other.detail == self.detail)
        else {
            return drafts.push(self);
        };
        first.severity = first.severity.max(self.severity);
        first.related.push(Mark {
            label: "and here".into(),
            ..self.place
        });
        first.patches.truncate(self.patches.len());
        for (patch, more) in first.patches.iter_mut().zip(self.patches) {
            patch.splices.extend(more.splices);
        }
    }
}

/// A span with a label.
#[derive(Clone)]
pub struct Mark {
    /// The declaration that holds the span.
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

/// A fix that is not yet proved.
pub struct Patch {
    pub title: String,
    pub splices: Vec<Splice>,
}

impl Patch {
    pub fn new(title: impl Into<String>, splices: impl IntoIterator<Item = Splice>) -> Self {
        Self {
            title: title.into(),
            splices: splices.into_iter().collect(),
        }
    }
}
