//! A finding's chain as a picture: blocks from top to bottom, with the missing order dashed.

use maud::{Markup, html};

use crate::finding::Link;

const WIDTH: usize = 336;
const LINE: usize = 16;
const PADDING: usize = 8;
const LANE: usize = 10;
/// Detours share lanes beyond this, so that boxes keep their width.
const MOST_LANES: usize = 4;
const CHARACTER_WIDTH: f32 = 7.3;

struct Node<'a> {
    address: &'a str,
    lines: Vec<String>,
    top: usize,
}

impl Node<'_> {
    fn bottom(&self) -> usize {
        self.top + self.lines.len() * LINE + 2 * PADDING
    }
}

struct Arrow<'a> {
    link: &'a Link,
    from: usize,
    to: usize,
    lines: Vec<String>,
    top: usize,
}

pub fn picture(chain: &[Link]) -> Markup {
    let mut addresses: Vec<&str> = Vec::new();
    for address in chain
        .iter()
        .flat_map(|link| [link.from.as_str(), link.to.as_str()])
    {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    let position = |address: &str| {
        addresses
            .iter()
            .take_while(|other| **other != address)
            .count()
    };
    let is_straight = |link: &Link| position(&link.to) == position(&link.from) + 1;
    let left = 1 + LANE
        * chain
            .iter()
            .filter(|link| !is_straight(link))
            .count()
            .min(MOST_LANES)
        * 3
        / 2;
    let columns = ((WIDTH - left - 2 * PADDING) as f32 / CHARACTER_WIDTH) as usize;

    let (mut nodes, mut arrows, mut height) = (Vec::new(), Vec::new(), 1);
    for (from, address) in addresses.iter().enumerate() {
        let node = Node {
            address,
            lines: wrap(address, '.', columns),
            top: height,
        };
        height = node.bottom() + 12;
        nodes.push(node);
        for link in chain.iter().filter(|link| link.from == *address) {
            let lines = wrap(&label(link), ' ', columns - 4);
            let top = height;
            height += lines.len() * LINE + 12;
            arrows.push(Arrow {
                link,
                from,
                to: position(&link.to),
                lines,
                top,
            });
        }
    }

    let mut lanes = (0..MOST_LANES).cycle().map(|lane| 1 + lane * LANE);
    let described: Vec<String> = chain
        .iter()
        .map(|link| format!("{} {} {}", link.from, label(link), link.to))
        .collect();
    html! {
        svg.chain viewBox={ "0 0 " (WIDTH) " " (height - 10) } role="img" aria-label=(described.join("; ")) {
            @for node in &nodes {
                rect x=(left) y=(node.top) width=(WIDTH - left - 1) height=(node.bottom() - node.top) rx="6" {
                    title { (node.address) }
                }
                (text(&node.lines, left + PADDING, node.top + PADDING))
            }
            @for arrow in &arrows {
                @let (from, to) = (&nodes[arrow.from], &nodes[arrow.to]);
                g.link.missing[arrow.link.missing] {
                    @if is_straight(arrow.link) {
                        path.shaft d=(format!("M{} {}V{}", left + 22, from.bottom(), to.top - 1)) {}
                        path d=(format!("M{} {}l4 5l4 -5", left + 18, to.top - 6)) {}
                    } @else {
                        @let (turn, lane, end) = (arrow.top + LINE / 2, lanes.next().unwrap_or(1), to.top + LINE);
                        path.shaft d=(format!("M{} {}V{turn}H{lane}V{end}H{}", left + 10, from.bottom(), left - 1)) {}
                        path d=(format!("M{} {}l5 4l-5 4", left - 6, end - 4)) {}
                    }
                    (text(&arrow.lines, left + 34, arrow.top))
                }
            }
        }
    }
}

fn label(link: &Link) -> String {
    format!(
        "{}{}",
        link.label.replace('`', ""),
        if link.missing { " (missing)" } else { "" }
    )
}

fn text(lines: &[String], x: usize, top: usize) -> Markup {
    html! { @for (n, line) in lines.iter().enumerate() { text x=(x) y=(top + n * LINE + 12) { (line) } } }
}

/// SVG does not wrap text. This breaks after `separator` where it can, and anywhere where it must.
fn wrap(text: &str, separator: char, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_inclusive(separator) {
        for piece in word.chars().collect::<Vec<_>>().chunks(columns) {
            match lines.last_mut() {
                Some(line) if line.chars().count() + piece.len() <= columns => line.extend(piece),
                _ => lines.push(piece.iter().collect()),
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_at_dots_and_inside_names_that_are_too_long() {
        assert_eq!(
            wrap("module.a.aws_vpc.main", '.', 10),
            ["module.a.", "aws_vpc.", "main"]
        );
        assert_eq!(wrap("ééééééé.b", '.', 4), ["éééé", "ééé.", "b"]);
    }

    #[test]
    fn a_cycle_draws_each_block_once_and_marks_only_the_missing_order() {
        let link = |from: &str, to: &str, missing| Link {
            from: from.into(),
            to: to.into(),
            label: "needs".into(),
            missing,
        };
        let svg = picture(&[link("a", "<b>", false), link("<b>", "a", true)]).into_string();
        assert_eq!(svg.matches("<rect").count(), 2);
        assert_eq!(svg.matches("class=\"link missing\"").count(), 1);
        assert!(svg.contains("&lt;b&gt; needs (missing) a") && !svg.contains("<b>"));
    }
}
