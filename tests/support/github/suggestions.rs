//! The "Commit suggestions" button.

use std::collections::BTreeMap;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{Comment, Pull};

impl Comment {
    /// The content of its first fenced block in this language.
    pub fn code_block(&self, language: &str) -> Option<String> {
        let opens = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.as_ref() == language);
        let mut events = Parser::new(&self.body);
        events.find(opens)?;
        Some(
            events
                .map_while(|event| {
                    if let Event::Text(text) = event {
                        Some(text.into_string())
                    } else {
                        None
                    }
                })
                .collect(),
        )
    }

    pub fn suggestion(&self) -> Option<String> {
        self.code_block("suggestion")
    }
}

impl Pull {
    /// Commits the suggestions of these comments as one batch. Panics where GitHub would grey the button out.
    pub fn apply_suggestions<'a>(&self, comments: impl IntoIterator<Item = &'a Comment>) -> String {
        let mut edits: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for comment in comments {
            let comment = self.comment_by_id(comment.id);
            let text = comment
                .suggestion()
                .unwrap_or_else(|| panic!("there is no suggestion in:\n{}", comment.body));
            let anchor = comment
                .anchor
                .expect("a suggestion is on lines of the diff");
            assert!(
                !anchor.left && !comment.resolved,
                "the suggestion is on deleted lines, or its thread is resolved"
            );
            edits
                .entry(anchor.path)
                .or_default()
                .push((anchor.lines.expect("the suggestion is not outdated"), text));
        }
        assert!(!edits.is_empty(), "there is no suggestion to apply");
        let files: Vec<_> = edits
            .into_iter()
            .map(|(path, edits)| (path.clone(), edited(&self.read(&path), edits)))
            .collect();
        self.push(files)
    }
}

fn edited(text: &str, mut edits: Vec<((u32, u32), String)>) -> String {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    edits.sort();
    assert!(
        edits.is_sorted_by(|(upper, _), (lower, _)| upper.1 < lower.0),
        "suggestions overlap"
    );
    for ((first, last), new) in edits.into_iter().rev() {
        let range = first as usize - 1..last as usize;
        let end = if lines[range.start].ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let new: String = new.lines().map(|line| format!("{line}{end}")).collect();
        assert_ne!(
            lines[range.clone()].concat(),
            new,
            "the suggestion changes nothing"
        );
        lines.splice(range, [new]);
    }
    lines.concat()
}
