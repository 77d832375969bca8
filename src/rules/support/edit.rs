//! The changes that fixes are made of. They keep the comments and the layout around them.

use super::{Change, Context};
use crate::terraform::config::Node;
use crate::terraform::module::Kind;
use crate::terraform::site::Site;
use crate::terraform::syntax::{Expr, ExprKind, SourceFile, Span, parse_expression};
use crate::terraform::term::Value;

fn indent(file: &SourceFile, offset: u32) -> &str {
    let line = file.line(file.line_of(offset));
    &line[..line.len() - line.trim_start().len()]
}

impl Context<'_> {
    fn file_of(&self, node: Node, span: Span) -> &SourceFile {
        self.module(self.mount(node)).file(span)
    }

    /// What a proposed expression would evaluate to at a site.
    pub fn value_at(&self, site: &Site, text: &str) -> Option<Value> {
        Some(self.evaluate(site.node, &parse_expression(text)?, &site.scope))
    }

    /// Replaces an expression, if the new one has the same value wherever the old one worked.
    pub fn rewrite(&self, site: &Site, text: String) -> Option<Change> {
        let is_same = self.preserves(
            self.value(site),
            self.value_at(site, &text)?,
            self.when(site),
        );
        is_same.then(|| self.replace(site, text))
    }

    /// Replaces an expression with no proof of its value: for one that never worked.
    pub fn replace(&self, site: &Site, text: String) -> Change {
        let is_quoted = self.text(site.node, site.expr.span).starts_with('"')
            && self.versions(site.node).is_legacy;
        Change {
            node: site.node,
            span: site.expr.span,
            text: if is_quoted {
                format!("\"${{{text}}}\"")
            } else {
                text
            },
        }
    }

    /// Whether Terraform accepts `count`, `for_each` and `depends_on` on a declaration.
    pub fn takes_meta_arguments(&self, node: Node) -> bool {
        if self.item(node).kind != Kind::Call {
            return true;
        }
        // A module that configures a provider of its own, at any depth, refuses all three.
        let Some(child) = self.child(node) else {
            return false;
        };
        let mut inside = self
            .mounts()
            .filter(|mount| self.ancestry(*mount).any(|outer| outer == child));
        let has_provider = inside.any(|mount| {
            self.module(mount)
                .items
                .iter()
                .any(|item| item.kind == Kind::Provider)
        });
        !has_provider && self.versions(node).have((0, 13))
    }

    /// Makes a block or a module call wait for declarations of its own module.
    pub fn add_depends_on(&self, node: Node, prerequisites: &[Node]) -> Option<Change> {
        let quote = if self.versions(node).is_legacy {
            "\""
        } else {
            ""
        };
        let entries: Vec<String> = prerequisites
            .iter()
            .map(|p| format!("{quote}{}{quote}", self.item(*p).address))
            .collect();
        if !self.takes_meta_arguments(node) {
            return None;
        }
        match self.item(node).body().value("depends_on") {
            Some(list) => self.append_elements(node, list, &entries),
            None if entries.len() > 2 => self.append_argument(
                node,
                &format!("depends_on = [\n\t{},\n]", entries.join(",\n\t")),
            ),
            None => self.append_argument(node, &format!("depends_on = [{}]", entries.join(", "))),
        }
    }

    pub fn append_elements(&self, node: Node, list: &Expr, elements: &[String]) -> Option<Change> {
        let ExprKind::Tuple(existing) = &list.kind else {
            return None;
        };
        let Some(last) = existing.last() else {
            return Some(Change {
                node,
                span: list.span,
                text: format!("[{}]", elements.join(", ")),
            });
        };
        let file = self.file_of(node, list.span);
        if file.line_of(last.span.end) == file.line_of(list.span.end) {
            return Some(Change {
                node,
                span: last.span.after(),
                text: format!(", {}", elements.join(", ")),
            });
        }
        let rest = file.line_after(last.span.end);
        let comma = if rest.trim_start().starts_with(',') {
            ""
        } else {
            ","
        };
        let lines: String = elements
            .iter()
            .map(|element| format!("\n{}{element},", indent(file, last.span.start)))
            .collect();
        let span = Span {
            end: last.span.end + rest.len() as u32,
            ..last.span.after()
        };
        Some(Change {
            node,
            span,
            text: format!("{comma}{rest}{lines}"),
        })
    }

    /// One level of indent within a declaration.
    fn inner_indent(&self, node: Node) -> &str {
        let block = &self.item(node).block;
        let first = block.body.arguments.first().map(|a| a.span).or(block
            .body
            .blocks
            .first()
            .map(|b| b.span));
        first
            .map(|span| indent(self.file_of(node, span), span.start))
            .filter(|indent| !indent.is_empty())
            .unwrap_or("  ")
    }

    fn indented(&self, node: Node, text: &str) -> String {
        let unit = self.inner_indent(node);
        text.lines()
            .map(|line| format!("{unit}{}\n", line.replace('\t', unit)))
            .collect()
    }

    /// Adds lines at the end of a declaration, set off so that no alignment changes. A tab is one more level.
    pub fn append_argument(&self, node: Node, text: &str) -> Option<Change> {
        let block = &self.item(node).block;
        let file = self.file_of(node, block.span);
        let close = block.span.end - 1;
        let text = self.indented(node, text);
        if file.line_before(close).trim().is_empty() {
            let line = file.line_of(close);
            let is_set_off =
                file.line(line - 1).trim().is_empty() || line - 1 == file.line_of(block.header.end);
            let span = Span {
                start: file.line_start(line),
                end: file.line_start(line),
                ..block.span
            };
            return Some(Change {
                node,
                span,
                text: if is_set_off {
                    text
                } else {
                    format!("\n{text}")
                },
            });
        }
        let span = Span {
            start: block.header.end,
            ..block.span
        };
        let only = file
            .slice(span)
            .trim()
            .strip_prefix('{')?
            .strip_suffix('}')?
            .trim();
        let kept = if only.is_empty() {
            String::new()
        } else {
            self.indented(node, only) + "\n"
        };
        Some(Change {
            node,
            span,
            text: format!(" {{\n{kept}{text}}}"),
        })
    }

    /// Adds a line at the start of a declaration, where `count` belongs.
    pub fn prepend_argument(&self, node: Node, text: &str) -> Option<Change> {
        let block = &self.item(node).block;
        let file = self.file_of(node, block.span);
        let line = file.line_of(block.header.end) + 1;
        let span = Span {
            start: file.line_start(line),
            end: file.line_start(line),
            ..block.span
        };
        let gap = if file.line(line).trim().is_empty() {
            ""
        } else {
            "\n"
        };
        (line <= file.line_of(block.span.end)).then(|| Change {
            node,
            span,
            text: self.indented(node, text) + gap,
        })
    }

    /// Removes an argument or a block with its lines, and with a blank line that would be left over.
    /// None if other code shares those lines.
    pub fn remove_lines(&self, node: Node, span: Span) -> Option<Change> {
        let file = self.file_of(node, span);
        let (mut first, mut last) = (file.line_of(span.start), file.line_of(span.end));
        let line = |line: u32| {
            if line == 0 {
                ""
            } else {
                file.line(line).trim()
            }
        };
        let after = file
            .line_after(span.end)
            .trim()
            .trim_start_matches(',')
            .trim();
        if !file.line_before(span.start).trim().is_empty()
            || !after.is_empty() && !after.starts_with(['#', '/'])
        {
            return None;
        }
        if first > 1
            && line(first - 1).is_empty()
            && (line(last + 1).is_empty() || line(last + 1).starts_with(['}', ']']))
        {
            first -= 1;
        } else if line(last + 1).is_empty() && (first == 1 || line(first - 1).ends_with('{')) {
            last += 1;
        }
        Some(Change {
            node,
            span: Span {
                start: file.line_start(first),
                end: file.line_start(last + 1),
                ..span
            },
            text: String::new(),
        })
    }

    /// Removes entries of a declaration's `depends_on`, by position, and the argument with the last of them.
    pub fn remove_depends_on(&self, node: Node, positions: &[usize]) -> Vec<Option<Change>> {
        let Some(argument) = self.item(node).body().argument("depends_on") else {
            return vec![None];
        };
        let entries = argument.value.elements();
        let file = self.file_of(node, argument.span);
        if positions.len() == entries.len() {
            return vec![self.remove_lines(node, argument.span)];
        } else if file.line_of(argument.span.start) != file.line_of(argument.span.end) {
            return positions
                .iter()
                .map(|position| self.remove_lines(node, entries.get(*position)?.span))
                .collect();
        }
        let kept = entries
            .iter()
            .enumerate()
            .filter(|(position, _)| !positions.contains(position));
        let kept: Vec<&str> = kept.map(|(_, entry)| file.slice(entry.span)).collect();
        vec![Some(Change {
            node,
            span: argument.value.span,
            text: format!("[{}]", kept.join(", ")),
        })]
    }
}
