//! Which versions of Terraform a module is written for.

use std::sync::Arc;

use crate::terraform::syntax::{Block, Expr, ExprKind, SourceFile, may_quote_addresses, walk_body};
use crate::terraform::version::{Clause, Comparison, parse_constraint};

/// The major and the minor number of a Terraform version.
type Release = (u64, u64);

/// The first release with today's language.
const FIRST_MODERN: Release = (0, 12);

#[derive(Clone, Copy, Debug, Default)]
pub struct Versions {
    /// The oldest release that `required_version` allows, if it sets a floor.
    oldest: Option<Release>,
    /// The newest, if it sets a ceiling.
    newest: Option<Release>,
    /// The module is written for Terraform 0.11: it pins that, or it uses forms that have since
    /// been removed and none of the newer ones.
    pub is_legacy: bool,
}

/// Something that older versions of Terraform lack.
#[derive(Clone, Copy)]
pub enum Feature {
    TryFunction,
    /// `count`, `for_each` and `depends_on` on a module call.
    ModuleMetaArguments,
    OneFunction,
    MovedBlocks,
    /// They came after `import` blocks.
    RemovedBlocks,
    /// `depends_on = [module.a[0]]` defers a read just as `[module.a]` does.
    KeyedEntriesDeferReads,
}

impl Feature {
    fn since(self) -> Release {
        match self {
            Self::TryFunction | Self::ModuleMetaArguments => (0, 13),
            Self::OneFunction => (0, 15),
            Self::MovedBlocks => (1, 1),
            Self::RemovedBlocks => (1, 7),
            Self::KeyedEntriesDeferReads => (1, 15),
        }
    }
}

impl Versions {
    pub(super) fn of(files: &[Arc<SourceFile>]) -> Self {
        let clauses: Vec<Clause> = files
            .iter()
            .flat_map(|file| &file.blocks)
            .filter(|block| &*block.kind == "terraform")
            .filter_map(|block| parse_constraint(block.body.value("required_version")?.as_str()?))
            .flatten()
            .collect();
        let oldest = clauses
            .iter()
            .filter(|clause| sets_a_floor(clause))
            .map(release)
            .max();
        let allows_legacy = oldest.is_none_or(|oldest| oldest < FIRST_MODERN);
        let is_legacy =
            clauses.iter().any(allows_only_legacy) || (allows_legacy && looks_legacy(files));
        let newest = clauses.iter().filter_map(ceiling).min();
        Self {
            oldest,
            newest,
            is_legacy,
        }
    }

    /// Whether no version that the module allows has a feature.
    pub fn rule_out(self, feature: Feature) -> bool {
        self.is_legacy || self.newest.is_some_and(|newest| newest < feature.since())
    }

    /// Whether every version that the module allows has a feature. With no floor, it counts as had.
    pub fn have(self, feature: Feature) -> bool {
        !self.is_legacy && self.oldest.is_none_or(|oldest| oldest >= feature.since())
    }
}

fn release(clause: &Clause) -> Release {
    let [major, minor, _] = clause.bound.numbers;
    (major, minor)
}

fn sets_a_floor(clause: &Clause) -> bool {
    !matches!(
        clause.comparison,
        Comparison::AtMost | Comparison::Below | Comparison::Not
    )
}

fn ceiling(clause: &Clause) -> Option<Release> {
    let [major, minor, patch] = clause.bound.numbers;
    match clause.comparison {
        Comparison::Pessimistic if clause.bound.precision < 3 => Some((major, u64::MAX)),
        Comparison::Below if patch == 0 && minor == 0 => Some((major.checked_sub(1)?, u64::MAX)),
        Comparison::Below if patch == 0 => Some((major, minor - 1)),
        Comparison::AtLeast | Comparison::Above | Comparison::Not => None,
        _ => Some((major, minor)),
    }
}

fn allows_only_legacy(clause: &Clause) -> bool {
    let is_legacy = release(clause) < FIRST_MODERN;
    match clause.comparison {
        Comparison::Exactly | Comparison::AtMost => is_legacy,
        // `~> 0.11` allows 0.12, and `~> 0.11.0` does not.
        Comparison::Pessimistic => is_legacy && clause.bound.precision == 3,
        Comparison::Below => is_legacy || clause.bound.numbers == [0, 12, 0],
        Comparison::AtLeast | Comparison::Above | Comparison::Not => false,
    }
}

fn looks_legacy(files: &[Arc<SourceFile>]) -> bool {
    let blocks = || {
        let hcl_files = files.iter().filter(|file| !file.is_json());
        hcl_files.flat_map(|file| file.blocks.iter().map(move |block| (file, block)))
    };
    !blocks().any(|(_, block)| has_new_form(block))
        && blocks().any(|(file, block)| has_removed_form(file, block))
}

/// Terraform 0.11 has expressions only within `${…}`, and no `for` at all.
fn has_new_form(block: &Block) -> bool {
    let mut found = false;
    walk_body(&block.body, |visit| {
        let is_quoted = visit
            .parents
            .iter()
            .any(|parent| matches!(parent.kind, ExprKind::Template(_)));
        found |= match &visit.expr.kind {
            ExprKind::For(_) | ExprKind::Null => true,
            ExprKind::Name(_) | ExprKind::Traversal(..) | ExprKind::Call(_) => {
                !is_quoted && !may_quote_addresses(&visit.argument.name)
            }
            _ => false,
        };
    });
    found
}

fn has_removed_form(file: &SourceFile, block: &Block) -> bool {
    let has_quoted_type =
        &*block.kind == "variable" && block.body.value("type").and_then(Expr::as_str).is_some();
    let has_map_as_block = block
        .body
        .blocks
        .iter()
        .any(|nested| matches!(&*nested.kind, "default" | "vars"));
    let mut found = has_quoted_type || has_map_as_block;
    walk_body(&block.body, |visit| {
        let calls_removed_function = visit
            .expr
            .as_call()
            .is_some_and(|call| matches!(&*call.name, "list" | "map"));
        let has_quoted_name = file.slice(visit.argument.span).starts_with('"');
        found |= calls_removed_function || has_quoted_name;
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_legacy(text: &str) -> bool {
        Versions::of(&[Arc::new(
            SourceFile::parse("main.tf", text.as_bytes()).unwrap(),
        )])
        .is_legacy
    }

    #[test]
    fn a_pin_tells_legacy_code() {
        let pins = |constraint: &str| {
            is_legacy(&format!(
                "terraform {{\n required_version = \"{constraint}\"\n}}"
            ))
        };
        assert_eq!(
            ["~> 0.11.0", "0.11.14", ">= 0.10, < 0.12"].map(pins),
            [true; 3]
        );
        assert_eq!(
            ["~> 0.11", ">= 0.11", "< 0.12.9", "~> 1.0"].map(pins),
            [false; 4]
        );
    }

    #[test]
    fn removed_forms_tell_legacy_code_unless_new_ones_stand_beside_them() {
        assert!(is_legacy("locals {\n a = \"${list(1)}\"\n}"));
        assert!(!is_legacy("locals {\n a = list(1)\n}"));
        assert!(!is_legacy("variable \"a\" {\n type = list(string)\n}"));
    }
}
