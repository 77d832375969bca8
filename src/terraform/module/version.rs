//! Which versions of Terraform a module is written for.

use std::sync::Arc;

use crate::terraform::syntax::{Block, Expr, ExprKind, SourceFile, walk_body};

/// Major and minor.
type Version = (u32, u32);

#[derive(Clone, Copy, Debug, Default)]
pub struct Versions {
    /// The oldest that `required_version` allows, if it sets a floor.
    pub oldest: Option<Version>,
    /// Written for Terraform 0.11: it pins that, or uses forms since removed and none of the newer ones.
    pub is_legacy: bool,
}

impl Versions {
    pub fn of(files: &[Arc<SourceFile>]) -> Self {
        let hcl_files = || files.iter().filter(|file| !file.is_json());
        let blocks = || {
            hcl_files()
                .flat_map(|file| &file.blocks)
                .map(|block| &**block)
        };
        let settings = files
            .iter()
            .flat_map(|file| &file.blocks)
            .filter(|block| &*block.kind == "terraform");
        let constraints =
            settings.filter_map(|block| block.body.value("required_version")?.as_str());
        let (mut oldest, mut is_pinned) = (None, false);
        for (operator, parts) in constraints
            .flat_map(|text| text.split(','))
            .filter_map(constraint)
        {
            let version = (parts[0], parts.get(1).copied().unwrap_or(0));
            if matches!(operator, "" | "=" | ">" | ">=" | "~>") {
                oldest = oldest.max(Some(version));
            }
            is_pinned |= match operator {
                "" | "=" | "<=" => version < (0, 12),
                "~>" => version < (0, 12) && parts.len() > 2,
                "<" => {
                    version < (0, 12)
                        || version == (0, 12) && parts.get(2).is_none_or(|patch| *patch == 0)
                }
                _ => false,
            };
        }
        let allows_legacy = oldest.is_none_or(|oldest| oldest < (0, 12));
        let is_legacy = is_pinned
            || allows_legacy
                && !blocks().any(has_new_form)
                && hcl_files().any(|file| has_removed_form(file));
        Self { oldest, is_legacy }
    }

    /// Whether every version that the module allows has what came with `version`.
    pub fn have(&self, version: Version) -> bool {
        !self.is_legacy && self.oldest.is_none_or(|oldest| oldest >= version)
    }
}

fn constraint(text: &str) -> Option<(&str, Vec<u32>)> {
    let (operator, version) = text
        .trim()
        .split_at(text.trim().find(|c: char| c.is_ascii_digit())?);
    let parts: Vec<u32> = version
        .split(['.', '-'])
        .map_while(|part| part.parse().ok())
        .collect();
    (!parts.is_empty()).then_some((operator.trim_end_matches([' ', 'v']), parts))
}

/// Terraform 0.11 has expressions only within `${…}`, and no `for` at all.
fn has_new_form(block: &Block) -> bool {
    let mut found = false;
    walk_body(&block.body, |visit| {
        let is_quoted = visit
            .parents
            .iter()
            .any(|parent| matches!(parent.kind, ExprKind::Template(_)));
        let holds_addresses = matches!(
            &*visit.argument.name,
            "depends_on" | "ignore_changes" | "provider"
        );
        found |= match &visit.expr.kind {
            ExprKind::For(_) | ExprKind::Null => true,
            ExprKind::Name(_) | ExprKind::Traversal(..) | ExprKind::Call(_) => {
                !is_quoted && !holds_addresses
            }
            _ => false,
        };
    });
    found
}

fn has_removed_form(file: &SourceFile) -> bool {
    file.blocks
        .iter()
        .any(|block| has_removed_form_in(file, block))
}

fn has_removed_form_in(file: &SourceFile, block: &Block) -> bool {
    let has_quoted_type =
        &*block.kind == "variable" && block.body.value("type").and_then(Expr::as_str).is_some();
    let mut found = has_quoted_type
        || block
            .body
            .blocks
            .iter()
            .any(|nested| matches!(&*nested.kind, "default" | "vars"));
    walk_body(&block.body, |visit| {
        found |= visit
            .expr
            .as_call()
            .is_some_and(|call| matches!(&*call.name, "list" | "map"));
        found |= file.slice(visit.argument.span).starts_with('"');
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
