//! A rule's page, for the cursor on a finding.

use std::collections::BTreeMap;

use gen_lsp_types::{Contents, Hover, MarkupContent, MarkupKind, Position};

use super::diagnostics::Shown;

pub fn at(position: Position, shown: &[Shown]) -> Option<Hover> {
    let (mut pages, mut range) = (BTreeMap::new(), None);
    for shown in shown {
        let own = shown.diagnostic.range;
        if let Some(rule) = shown.rule
            && (own.start..=own.end).contains(&position)
        {
            pages.insert(rule.id, rule.page());
            range.get_or_insert(own);
        }
    }
    Some(Hover {
        range: Some(range?),
        contents: Contents::MarkupContent(MarkupContent {
            kind: MarkupKind::Markdown,
            value: Vec::from_iter(pages.into_values()).join("\n"),
        }),
    })
}
