//! Finds the managed resource that a value names: by its bare name, or by an ARN, URL or path with the name in it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Context;
use crate::catalog;
use crate::terraform::config::Node;
use crate::terraform::term::{Spelling, Term, Value};

/// A resource that has a name, when it has it.
#[derive(Clone, Copy)]
pub struct Named {
    pub node: Node,
    /// The argument that gives the name.
    pub argument: &'static str,
    pub when: Value,
    /// The name is only a part of the value that was looked up.
    pub is_embedded: bool,
}

type Index = FxHashMap<Value, Vec<Named>>;

pub struct Names<'a, 'c> {
    cx: &'c Context<'a>,
    indexes: RefCell<FxHashMap<(String, &'static str), Rc<Index>>>,
}

/// A piece of a text, and the separator that ends it.
struct Segment {
    parts: Vec<Value>,
    /// Its literal text, in lower case.
    text: String,
    separator: Option<char>,
}

impl<'a, 'c> Names<'a, 'c> {
    pub fn new(cx: &'c Context<'a>) -> Self {
        Self {
            cx,
            indexes: RefCell::default(),
        }
    }

    /// The resources of a type that one case of a value names through `attribute`.
    pub fn find(&self, type_name: &str, attribute: &'static str, value: Value) -> Vec<Named> {
        let index = self.index(type_name, attribute);
        if let Some(whole) = index.get(&value) {
            return whole.clone();
        } else if index.is_empty() {
            return Vec::new();
        }
        let segments = self.segments(value);
        let mut found = Vec::new();
        for first in 0..segments.len() {
            for last in (first..segments.len())
                .filter(|last| is_address_of(type_name, &segments, first, *last))
            {
                let named = index
                    .get(&self.join(&segments[first..=last]))
                    .into_iter()
                    .flatten();
                let here = named.filter(|named| {
                    self.is_same_place(named.node, &segments[..first], &segments[last + 1..])
                });
                found.extend(here.map(|named| Named {
                    is_embedded: true,
                    ..*named
                }));
            }
        }
        found
    }

    fn index(&self, type_name: &str, attribute: &'static str) -> Rc<Index> {
        let cx = self.cx;
        let build = || {
            let name_argument = catalog::identity(type_name).map(|identity| identity.name_argument);
            let is_set = || {
                cx.managed(type_name)
                    .iter()
                    .any(|node| !cx.arguments(*node, attribute).is_empty())
            };
            let argument = name_argument
                .filter(|name| *name == attribute || !is_set())
                .unwrap_or(attribute);
            let mut index = Index::default();
            for (node, site) in cx.managed(type_name).iter().flat_map(|node| {
                cx.arguments(*node, argument)
                    .into_iter()
                    .map(|site| (*node, site))
            }) {
                for case in cx.possible(cx.value(&site), cx.when(&site), Spelling::References) {
                    if case.value != Value::NULL && case.value != cx.string("") {
                        index.entry(case.value).or_default().push(Named {
                            node,
                            argument,
                            when: case.when,
                            is_embedded: false,
                        });
                    }
                }
            }
            Rc::new(index)
        };
        self.indexes
            .borrow_mut()
            .entry((type_name.to_owned(), attribute))
            .or_insert_with(build)
            .clone()
    }

    /// Whether an ARN plainly is of the account that the configuration is applied to.
    pub fn is_in_own_account(&self, arn: Value) -> bool {
        let account = self.segments(arn).get(4).map(|account| {
            self.cx
                .show_within(self.cx.template(account.parts.clone()), 200)
        });
        account.is_some_and(|account| {
            ["caller_identity", "var.account_id", "var.aws_account_id"]
                .iter()
                .any(|own| account.contains(own))
        })
    }

    fn segments(&self, value: Value) -> Vec<Segment> {
        const MAX_SEGMENTS: usize = 24;
        let term = self.cx.term(value);
        let parts = if let Term::Template(parts) = &*term {
            parts.as_slice()
        } else {
            std::slice::from_ref(&value)
        };
        let empty = || Segment {
            parts: Vec::new(),
            text: String::new(),
            separator: None,
        };
        let (mut segments, mut open) = (Vec::new(), empty());
        for part in parts {
            let Some(text) = self.cx.as_text(*part) else {
                open.parts.push(*part);
                continue;
            };
            for piece in text.split_inclusive(['/', ':', '@']) {
                let word = piece.strip_suffix(['/', ':', '@']).unwrap_or(piece);
                open.parts
                    .extend((!word.is_empty()).then(|| self.cx.string(word)));
                open.text.push_str(&word.to_lowercase());
                open.separator = piece[word.len()..].chars().next();
                if open.separator.is_some() {
                    segments.push(std::mem::replace(&mut open, empty()));
                }
            }
        }
        segments.push(open);
        if segments.len() > MAX_SEGMENTS {
            Vec::new()
        } else {
            segments
        }
    }

    fn join(&self, segments: &[Segment]) -> Value {
        let separator = |segment: &Segment| {
            self.cx
                .string(&segment.separator.map(String::from).unwrap_or_default())
        };
        let mut parts: Vec<Value> = segments
            .iter()
            .flat_map(|s| s.parts.iter().copied().chain([separator(s)]))
            .collect();
        parts.pop();
        self.cx.template(parts)
    }

    /// Whether the project that an address names can be the resource's own.
    fn is_same_place(&self, node: Node, before: &[Segment], after: &[Segment]) -> bool {
        let cx = self.cx;
        let in_path = before
            .windows(2)
            .find(|pair| pair[0].text == "projects")
            .map(|pair| cx.template(pair[1].parts.clone()));
        let in_email = after
            .first()
            .filter(|domain| domain.text.ends_with(".iam.gserviceaccount.com"))
            .map(|domain| {
                let trimmed = |part: &Value| {
                    cx.as_text(*part).map_or(*part, |text| {
                        cx.string(text.trim_end_matches(".iam.gserviceaccount.com"))
                    })
                };
                cx.template(domain.parts.iter().map(trimmed).collect::<Vec<_>>())
            });
        in_path
            .or(in_email)
            .zip(cx.argument(node, "project"))
            .is_none_or(|(named, own)| !self.differ(named, own))
    }

    /// Whether two values are equal in some case.
    pub fn coincide(&self, a: Value, b: Value) -> bool {
        let [a, b] = [a, b].map(|value| self.cx.possible(value, Value::TRUE, Spelling::Arguments));
        a.iter()
            .any(|a| a.value != Value::NULL && b.iter().any(|b| a.value == b.value))
    }

    /// Whether two values plainly differ: as literals, or as two separate inputs.
    pub fn differ(&self, a: Value, b: Value) -> bool {
        let cx = self.cx;
        let [a, b] = [a, b].map(|value| cx.possible(value, Value::TRUE, Spelling::Arguments));
        let is_input = |value| matches!(*cx.term(value), Term::Input(_));
        let is_text = |value| matches!(*cx.term(value), Term::String(_));
        let plainly = |a, b| a != b && (is_text(a) && is_text(b) || is_input(a) && is_input(b));
        !a.is_empty()
            && !b.is_empty()
            && a.iter()
                .all(|a| b.iter().all(|b| plainly(a.value, b.value)))
    }
}

/// Whether the text around `first..=last` says that those segments name an object of the type.
fn is_address_of(type_name: &str, segments: &[Segment], first: usize, last: usize) -> bool {
    let is_type_word = |word: &str| {
        let word = word.replace('-', "");
        let squeezed = type_name.replace('_', "");
        let singulars = [
            word.as_str(),
            word.strip_suffix('s').unwrap_or(&word),
            word.strip_suffix("es").unwrap_or(&word),
        ];
        word.len() > 1
            && singulars
                .iter()
                .any(|word| squeezed.trim_end_matches("v1").ends_with(word))
    };
    let ends_value = last + 1 == segments.len();
    if segments[last].separator == Some('@') {
        return first == last
            && type_name.ends_with("service_account")
            && segments[last + 1]
                .text
                .ends_with(".iam.gserviceaccount.com");
    }
    let Some(lead) = first.checked_sub(1).map(|at| &segments[at]) else {
        return false;
    };
    match segments[0].text.as_str() {
        "gs" | "s3" if type_name.ends_with("_bucket") => (first, last) == (3, 3),
        "gs" | "s3" if type_name.ends_with("_object") => first == 4 && ends_value,
        "https" if type_name == "aws_sqs_queue" => {
            first == 4 && ends_value && segments[2].text.starts_with("sqs")
        }
        // Buckets, queues and topics follow the account directly.
        "arn" if first == 5 => {
            let is_service = type_name.split('_').nth(1) == Some(&segments[2].text);
            is_service
                && first == last
                && ["_bucket", "_queue", "_topic"]
                    .iter()
                    .any(|end| type_name.ends_with(end))
        }
        _ => {
            is_type_word(&lead.text)
                && (ends_value || segments[last].separator == Some(':') || first == last)
        }
    }
}
