//! Terraform with choices in it. The base makes each choice at random, and the head makes a few of them anew.
//!
//! | text | means |
//! |---|---|
//! | `<(4\|8)>` | one of these. Choices nest, and an argument that is left with no value is dropped |
//! | `<size(4\|8)>` | the same, and all choices of one name fall alike |
//! | `<side(a\|b)>` | `a` in the base and `b` in the head |
//! | `@` | the name of the case |
//! | `## path` | starts another file. The first is `@.tf` |

use std::collections::BTreeMap;

use fastrand::Rng;

use super::change::{Change, Tree};

const SIDE: &str = "side";
const MAX_EDITS: usize = 4;

enum Part<'t> {
    Text(&'t str),
    Choice {
        name: String,
        options: Vec<Vec<Part<'t>>>,
    },
}

struct Decision {
    taken: usize,
    options: usize,
}

pub fn expand(template: &str, case: &str, rng: &mut Rng) -> Change {
    let template = template.replace('@', case);
    let parts = parse(&mut template.as_str(), false);
    let side = |taken| (SIDE.to_owned(), Decision { taken, options: 2 });

    let mut decisions = BTreeMap::from([side(0)]);
    let base = render(&parts, &mut decisions, rng);
    for _ in 0..rng.usize(1..=MAX_EDITS) {
        let index = rng.usize(..decisions.len());
        let decision = decisions.values_mut().nth(index).unwrap();
        decision.taken = (decision.taken + rng.usize(1..decision.options)) % decision.options;
    }
    decisions.extend([side(1)]);
    let head = render(&parts, &mut decisions, rng);
    Change {
        base: split_into_files(&base, case),
        head: split_into_files(&head, case),
    }
}

/// Reads to the end of the text or, within a choice, of the option.
fn parse<'t>(rest: &mut &'t str, is_in_choice: bool) -> Vec<Part<'t>> {
    let mut parts = Vec::new();
    let ends_option =
        |text: &str| is_in_choice && (text.starts_with('|') || text.starts_with(")>"));
    loop {
        let length = (rest.char_indices().map(|(index, _)| index))
            .find(|&index| ends_option(&rest[index..]) || opening(&rest[index..]).is_some())
            .unwrap_or(rest.len());
        parts.push(Part::Text(&rest[..length]));
        *rest = &rest[length..];
        let Some((name, inside)) = opening(rest) else {
            return parts;
        };
        // A choice with no name is known by its place.
        let name = match name {
            "" => rest.len().to_string(),
            name => name.to_owned(),
        };
        *rest = inside;
        let mut options = vec![parse(rest, true)];
        while let Some(next) = rest.strip_prefix('|') {
            *rest = next;
            options.push(parse(rest, true));
        }
        *rest = rest.strip_prefix(")>").expect("a choice is closed");
        parts.push(Part::Choice { name, options });
    }
}

/// The name of the choice that starts here, and the text after its bracket.
fn opening(text: &str) -> Option<(&str, &str)> {
    let (name, inside) = text.strip_prefix('<')?.split_once('(')?;
    let is_name = name.chars().all(|it| it.is_alphanumeric() || it == '_');
    is_name.then_some((name, inside))
}

fn render(parts: &[Part], decisions: &mut BTreeMap<String, Decision>, rng: &mut Rng) -> String {
    let mut text = String::new();
    for part in parts {
        match part {
            Part::Text(plain) => text += plain,
            Part::Choice { name, options } => {
                let decision = decisions.entry(name.clone()).or_insert_with(|| Decision {
                    taken: rng.usize(..options.len()),
                    options: options.len(),
                });
                assert_eq!(decision.options, options.len(), "the options of `{name}`");
                text += &render(&options[decision.taken], decisions, rng);
            }
        }
    }
    text
}

fn split_into_files(text: &str, case: &str) -> Tree {
    let mut tree = Tree::new();
    let mut path = format!("{case}.tf");
    for line in text.lines() {
        if let Some(next) = line.strip_prefix("## ") {
            path = next.to_owned();
        } else if !line.trim_end().ends_with(" =") {
            *tree.entry(path.clone()).or_default() += &format!("{line}\n");
        }
    }
    tree
}
