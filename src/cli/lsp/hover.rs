//! A rule's page, for the cursor on a finding.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gen_lsp_types::{Contents, Hover, MarkupContent, MarkupKind, Position};
use regex::Regex;

use super::diagnostics::Shown;

/// In an editor such a link would lead nowhere, so only its words are kept.
static LINK_WITHIN_MANUAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[([^\]\[]+)\]\((?:[\w./-]+\.md|#)[\w#-]*\)").expect("it is valid")
});

pub fn at(position: Position, shown: &[Shown]) -> Option<Hover> {
    let (mut pages, mut range) = (BTreeMap::new(), None);
    for shown in shown {
        let own = shown.diagnostic.range;
        if let Some(rule) = shown.rule
            && (own.start..=own.end).contains(&position)
        {
            pages.insert(rule.id, LINK_WITHIN_MANUAL.replace_all(rule.manual, "$1"));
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
