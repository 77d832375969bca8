//! Terraform's JSON syntax. Without a schema, a provider's nested blocks stay objects.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::lower::Lowering;
use super::{Argument, Block, Body, Expr, ExprKind, FileId, ParseError, Span, quotes_addresses};

const MAX_NESTING: usize = 64;

/// What a JSON file holds, which only its name tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Blocks,
    /// Values for variables, whose strings are no templates.
    Values,
}

pub fn parse(file: FileId, text: &str, content: Content) -> Result<Body, ParseError> {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    let value = parsed.map_err(|error| ParseError {
        line: Some(error.line_display() as u32),
        reason: format!("it does not parse: {}", error.kind()),
    })?;
    match &value.value {
        Some(root) if nesting(root) > MAX_NESTING => Err(ParseError {
            line: None,
            reason: format!("it is past the limit of {MAX_NESTING} levels of nesting"),
        }),
        Some(root @ (Value::Object(_) | Value::Array(_))) => {
            let json = Json {
                file,
                text,
                lowering: Lowering::new(file, text),
            };
            Ok(match content {
                Content::Blocks => json.body("", root),
                Content::Values => json.values(root),
            })
        }
        _ => Err(ParseError {
            line: Some(1),
            reason: "it does not parse: expected a JSON object".into(),
        }),
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Object(object) => {
            1 + object
                .properties
                .iter()
                .map(|p| nesting(&p.value))
                .max()
                .unwrap_or(0)
        }
        Value::Array(array) => 1 + array.elements.iter().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

/// How many labels a block of the language has; None where the key is an argument.
fn label_count(parent: &str, key: &str) -> Option<usize> {
    match (parent, key) {
        ("" | "check", "resource" | "data" | "ephemeral") => Some(2),
        ("", "variable" | "output" | "module" | "provider" | "check") => Some(1),
        ("", _) => Some(0),
        ("locals" | "module", _) => None,
        (_, "dynamic") | ("resource", "provisioner") => Some(1),
        ("dynamic", "content") | ("variable", "validation") | ("check", "assert") => Some(0),
        (_, "lifecycle" | "precondition" | "postcondition") => Some(0),
        _ => None,
    }
}

/// The properties of an object, or of each object in an array.
fn properties<'v, 'a>(value: &'v Value<'a>) -> Vec<&'v ObjectProp<'a>> {
    match value {
        Value::Object(object) => object
            .properties
            .iter()
            .filter(|p| p.name.as_str() != "//")
            .collect(),
        Value::Array(array) => array.elements.iter().flat_map(properties).collect(),
        _ => Vec::new(),
    }
}

struct Json<'a> {
    file: FileId,
    text: &'a str,
    lowering: Lowering<'a>,
}

impl Json<'_> {
    fn span(&self, node: &impl Ranged) -> Span {
        Span {
            file: self.file,
            start: node.start() as u32,
            end: node.end() as u32,
        }
    }

    fn values(&self, root: &Value) -> Body {
        let argument = |property: &ObjectProp| Argument {
            name: property.name.as_str().into(),
            value: self.expr(&property.value, false),
            span: self.span(property),
        };
        Body {
            arguments: properties(root).into_iter().map(argument).collect(),
            blocks: Vec::new(),
        }
    }

    fn body(&self, parent: &str, value: &Value) -> Body {
        let mut body = Body::default();
        for property in properties(value) {
            let name = property.name.as_str();
            if let Some(labels) = label_count(parent, name) {
                self.blocks(name, Vec::new(), labels, property, &mut body.blocks);
                continue;
            }
            let is_template = !(parent == "variable" && name == "default");
            let mut value = self.expr(&property.value, is_template);
            match (parent, name, &mut value.kind) {
                ("variable", "type", ExprKind::String(text)) => {
                    value = self
                        .lowering
                        .fragment(text, value.span.start as usize + 1)
                        .unwrap_or(value);
                }
                ("locals", ..) => {}
                _ if quotes_addresses(parent, name) => self.lowering.unquote_addresses(&mut value),
                (_, "iterator", _) | ("moved" | "removed" | "import", "from" | "to", _) => {
                    self.lowering.unquote_addresses(&mut value)
                }
                _ => {}
            }
            body.arguments.push(Argument {
                name: name.into(),
                value,
                span: self.span(property),
            });
        }
        body
    }

    fn blocks(
        &self,
        kind: &str,
        labels: Vec<Box<str>>,
        wanted: usize,
        at: &ObjectProp,
        found: &mut Vec<Block>,
    ) {
        if labels.len() < wanted {
            for property in properties(&at.value) {
                let labels = labels
                    .iter()
                    .cloned()
                    .chain([property.name.as_str().into()])
                    .collect();
                self.blocks(kind, labels, wanted, property, found);
            }
            return;
        }
        let bodies = at
            .value
            .as_array()
            .map_or(std::slice::from_ref(&at.value), |array| &array.elements);
        found.extend(bodies.iter().map(|body| Block {
            kind: kind.into(),
            labels: labels.clone(),
            body: self.body(kind, body),
            span: self.span(at),
            header: self.span(&at.name),
        }));
    }

    fn expr(&self, value: &Value, is_template: bool) -> Expr {
        let span = self.span(value);
        let kind = match value {
            Value::NullKeyword(_) => ExprKind::Null,
            Value::BooleanLit(literal) => ExprKind::Bool(literal.value),
            Value::NumberLit(literal) => {
                ExprKind::Number(literal.value.parse().unwrap_or(f64::NAN))
            }
            Value::StringLit(literal) => return self.string(&literal.value, span, is_template),
            Value::Array(array) => ExprKind::Tuple(
                array
                    .elements
                    .iter()
                    .map(|e| self.expr(e, is_template))
                    .collect(),
            ),
            Value::Object(_) => {
                let entry = |p: &ObjectProp| {
                    (
                        self.string(p.name.as_str(), self.span(&p.name), is_template),
                        self.expr(&p.value, is_template),
                    )
                };
                ExprKind::Object(properties(value).into_iter().map(entry).collect())
            }
        };
        Expr { kind, span }
    }

    /// Escapes shift the spans within a string to the left, but never out of it or off its line.
    fn string(&self, text: &str, span: Span, is_template: bool) -> Expr {
        let has_parts = is_template && (text.contains("${") || text.contains("%{"));
        let start = self.text.ceil_char_boundary(span.start as usize + 1);
        let parts = has_parts
            .then(|| self.lowering.template_fragment(text, start))
            .flatten();
        Expr {
            kind: parts.map_or_else(|| ExprKind::String(text.into()), ExprKind::Template),
            span,
        }
    }
}
