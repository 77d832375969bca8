//! From hcl-edit's tree to ours.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hcl::edit::Span as _;
use hcl::edit::expr::{BinaryOperator, Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl::edit::structure::{self, Structure};
use hcl::edit::template::{Directive, Element};

use super::wide::{self, Grammar};
use super::{
    Argument, Block, Body, Call, Expr, ExprKind, FileId, For, Operator, Span, Step, StepKind,
    quotes_addresses,
};

pub struct Lowering<'a> {
    file: FileId,
    /// The text before any repair.
    text: &'a str,
    /// Where in the file the parsed text starts.
    base: usize,
    /// Where repairs changed a key.
    pub renamed_keys: Vec<usize>,
    /// Where lists start that hold the keys and values of an object, sorted.
    pub objects_as_lists: Vec<usize>,
}

/// How a template's literal text is to be read.
#[derive(Clone, Copy)]
enum Quoting {
    Quoted,
    Bare,
    Heredoc { indent: usize },
}

impl<'a> Lowering<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        Self {
            file,
            text,
            base: 0,
            renamed_keys: Vec::new(),
            objects_as_lists: Vec::new(),
        }
    }

    /// The lowering of a fragment that stands at an offset of the file, and the text to parse.
    fn at<'t>(&self, base: usize, fragment: &'t str, grammar: Grammar) -> (Self, Cow<'t, str>) {
        let mut fragment = Cow::from(fragment);
        let lists = wide::objects_to_lists(&mut fragment, grammar);
        let lowering = Self {
            base,
            objects_as_lists: lists.into_iter().map(|start| base + start).collect(),
            ..Self::new(self.file, self.text)
        };
        (lowering, fragment)
    }

    /// Parses an expression that stands at an offset of the file.
    pub fn fragment(&self, text: &str, offset: usize) -> Option<Expr> {
        let (lowering, text) = self.at(offset, text, Grammar::Expression);
        Some(lowering.expr(&hcl::edit::parser::parse_expr(&text).ok()?))
    }

    /// Parses the content of a JSON string.
    pub fn template_fragment(&self, text: &str, offset: usize) -> Option<Vec<Expr>> {
        let (lowering, text) = self.at(offset, text, Grammar::Template);
        let template = hcl::edit::parser::parse_template(&text).ok()?;
        Some(lowering.parts(template.iter(), Quoting::Quoted))
    }

    /// Parses a whole file that is a template.
    pub fn bare_template(&self, text: &str) -> Result<Vec<Expr>, hcl::edit::parser::Error> {
        let (lowering, text) = self.at(0, text, Grammar::Template);
        let template = hcl::edit::parser::parse_template(&text)?;
        Ok(lowering.parts(template.iter(), Quoting::Bare))
    }

    fn span(&self, range: Option<Range<usize>>) -> Span {
        let range = range.unwrap_or_default();
        Span {
            file: self.file,
            start: (self.base + range.start) as u32,
            end: (self.base + range.end) as u32,
        }
    }

    fn original(&self, span: Span) -> &'a str {
        self.text
            .get(span.start as usize..span.end as usize)
            .unwrap_or_default()
    }

    fn was_renamed(&self, span: Span) -> bool {
        self.renamed_keys
            .iter()
            .any(|at| (span.start..span.end).contains(&(*at as u32)))
    }

    /// `kind` is that of the block that has this body. A file has none.
    pub fn body(&self, kind: &str, body: &structure::Body) -> Body {
        let mut lowered = Body::default();
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => {
                    let key = self.span(attribute.key.span());
                    let name = self.original(key).trim_matches('"');
                    let mut value = self.expr(&attribute.value);
                    if quotes_addresses(kind, name) {
                        self.unquote_addresses(&mut value);
                    }
                    lowered.arguments.push(Argument {
                        name: name.into(),
                        span: key.to(value.span),
                        value,
                    });
                }
                Structure::Block(block) => {
                    let kind = self.span(block.ident.span());
                    lowered.blocks.push(Block {
                        kind: block.ident.as_str().into(),
                        labels: block
                            .labels
                            .iter()
                            .map(|label| label.as_str().into())
                            .collect(),
                        body: self.body(block.ident.as_str(), &block.body),
                        span: self.span(block.span()),
                        header: block
                            .labels
                            .last()
                            .map_or(kind, |label| kind.to(self.span(label.span()))),
                    });
                }
            }
        }
        lowered
    }

    /// Turns `"a.b"`, alone or in a list, into the address that it spells. The span keeps the
    /// quotes.
    pub fn unquote_addresses(&self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Tuple(elements) => elements
                .iter_mut()
                .for_each(|element| self.unquote_addresses(element)),
            ExprKind::String(text) => {
                if let Some(address) = self
                    .fragment(text, expr.span.start as usize + 1)
                    .filter(|e| e.as_path().is_some())
                {
                    expr.kind = address.kind;
                }
            }
            _ => {}
        }
    }

    fn expr(&self, expression: &Expression) -> Expr {
        let span = self.span(expression.span());
        let kind = match expression {
            Expression::Null(_) => ExprKind::Null,
            Expression::Bool(value) => ExprKind::Bool(*value.value()),
            Expression::Number(number) => {
                ExprKind::Number(number.value().as_f64().unwrap_or(f64::NAN))
            }
            Expression::String(text) => ExprKind::String(text.as_str().into()),
            Expression::Array(array)
                if self
                    .objects_as_lists
                    .binary_search(&(span.start as usize))
                    .is_ok() =>
            {
                let mut parts = array.iter().map(|part| self.expr(part));
                ExprKind::Object(
                    std::iter::from_fn(|| Some((as_key(parts.next()?), parts.next()?))).collect(),
                )
            }
            Expression::Array(array) => {
                ExprKind::Tuple(array.iter().map(|element| self.expr(element)).collect())
            }
            Expression::Object(object) => ExprKind::Object(
                object
                    .iter()
                    .map(|(key, value)| (self.key(key), self.expr(value.expr())))
                    .collect(),
            ),
            Expression::StringTemplate(template) => {
                ExprKind::Template(self.parts(template.iter(), Quoting::Quoted))
            }
            Expression::HeredocTemplate(heredoc) => {
                let indent = common_indent(self.original(span));
                ExprKind::Template(self.parts(heredoc.template.iter(), Quoting::Heredoc { indent }))
            }
            Expression::Parenthesis(inner) => {
                ExprKind::Parenthesis(Box::new(self.expr(inner.inner())))
            }
            Expression::Variable(name) => ExprKind::Name(name.as_str().into()),
            Expression::Conditional(choice) => ExprKind::Conditional(Box::new(
                [&choice.cond_expr, &choice.true_expr, &choice.false_expr]
                    .map(|part| self.expr(part)),
            )),
            Expression::FuncCall(call) => {
                let namespace = call
                    .name
                    .namespace
                    .iter()
                    .flat_map(|part| [part.as_str(), "::"]);
                ExprKind::Call(Box::new(Call {
                    name: namespace.chain([call.name.name.as_str()]).collect(),
                    arguments: call
                        .args
                        .iter()
                        .map(|argument| self.expr(argument))
                        .collect(),
                    spreads: call.args.expand_final(),
                }))
            }
            Expression::Traversal(traversal) => {
                let steps = traversal.operators.iter().map(|op| Step {
                    resolution: Default::default(),
                    kind: self.step(op),
                    span: self.span(op.span()),
                });
                ExprKind::Traversal(Box::new(self.expr(&traversal.expr)), steps.collect())
            }
            Expression::UnaryOp(unary) => match unary.operator.value() {
                UnaryOperator::Not => ExprKind::Not(Box::new(self.expr(&unary.expr))),
                UnaryOperator::Neg => {
                    let zero = Expr {
                        kind: ExprKind::Number(0.0),
                        span,
                    };
                    ExprKind::Binary(Operator::Minus, Box::new([zero, self.expr(&unary.expr)]))
                }
            },
            Expression::BinaryOp(binary) => ExprKind::Binary(
                operator(*binary.operator.value()),
                Box::new([self.expr(&binary.lhs_expr), self.expr(&binary.rhs_expr)]),
            ),
            Expression::ForExpr(each) => ExprKind::For(Box::new(For {
                key_name: each.intro.key_var.as_ref().map(|name| name.as_str().into()),
                value_name: each.intro.value_var.as_str().into(),
                collection: self.expr(&each.intro.collection_expr),
                key: each.key_expr.as_ref().map(|key| self.expr(key)),
                value: self.expr(&each.value_expr),
                filter: each.cond.as_ref().map(|filter| self.expr(&filter.expr)),
                groups: each.grouping,
            })),
        };
        Expr { kind, span }
    }

    fn key(&self, key: &ObjectKey) -> Expr {
        let span = self.span(key.span());
        as_key(match key {
            _ if self.was_renamed(span) => self
                .fragment(self.original(span), span.start as usize)
                .unwrap_or(Expr {
                    kind: ExprKind::Null,
                    span,
                }),
            ObjectKey::Ident(name) => Expr {
                kind: ExprKind::Name(name.as_str().into()),
                span,
            },
            ObjectKey::Expression(expression) => self.expr(expression),
        })
    }

    fn step(&self, operator: &TraversalOperator) -> StepKind {
        match operator {
            TraversalOperator::AttrSplat(_) => StepKind::LegacySplat,
            TraversalOperator::FullSplat(_) => StepKind::Splat,
            TraversalOperator::GetAttr(name) => StepKind::Attribute(name.as_str().into()),
            TraversalOperator::Index(key) => StepKind::Index(Box::new(self.expr(key))),
            TraversalOperator::LegacyIndex(position) => StepKind::LegacyIndex(*position.value()),
        }
    }

    fn parts<'e>(
        &self,
        elements: impl Iterator<Item = &'e Element>,
        quoting: Quoting,
    ) -> Vec<Expr> {
        let part = |element: &Element| {
            let span = self.span(element.span());
            let kind = match (element, quoting) {
                (Element::Literal(text), Quoting::Quoted) => {
                    ExprKind::String(self.stripped(text, span, |text| text.len()).into())
                }
                (Element::Literal(text), Quoting::Bare) => {
                    ExprKind::String(self.stripped(text, span, first_line_length).into())
                }
                (Element::Literal(_), Quoting::Heredoc { indent }) => {
                    ExprKind::String(self.heredoc_text(span, indent))
                }
                (Element::Interpolation(inner), _) => return self.expr(&inner.expr),
                (Element::Directive(directive), _) => self.directive(directive, span, quoting),
            };
            Expr { kind, span }
        };
        elements.map(part).collect()
    }

    fn directive(&self, directive: &Directive, span: Span, quoting: Quoting) -> ExprKind {
        let text = || Expr {
            kind: ExprKind::String("".into()),
            span,
        };
        // The empty text keeps a lone interpolation from passing its value through unconverted.
        let template = |template: &hcl::edit::template::Template| {
            let parts = [text()]
                .into_iter()
                .chain(self.parts(template.iter(), quoting));
            Expr {
                kind: ExprKind::Template(parts.collect()),
                span,
            }
        };
        match directive {
            Directive::If(choice) => ExprKind::Conditional(Box::new([
                self.expr(&choice.if_expr.cond_expr),
                template(&choice.if_expr.template),
                choice
                    .else_expr
                    .as_ref()
                    .map_or_else(text, |otherwise| template(&otherwise.template)),
            ])),
            Directive::For(each) => {
                let each = For {
                    key_name: each
                        .for_expr
                        .key_var
                        .as_ref()
                        .map(|name| name.as_str().into()),
                    value_name: each.for_expr.value_var.as_str().into(),
                    collection: self.expr(&each.for_expr.collection_expr),
                    key: None,
                    value: template(&each.for_expr.template),
                    filter: None,
                    groups: false,
                };
                let arguments = vec![
                    text(),
                    Expr {
                        kind: ExprKind::For(Box::new(each)),
                        span,
                    },
                ];
                ExprKind::Call(Box::new(Call {
                    name: "join".into(),
                    arguments,
                    spreads: false,
                }))
            }
        }
    }

    /// Without the space that a `~` before or after it strips. `reach` says how far a `~` reaches:
    /// outside quotes, that is one line.
    fn stripped<'t>(&self, mut text: &'t str, span: Span, reach: fn(&str) -> usize) -> &'t str {
        let (before, after) = self.around(span);
        if before.ends_with(b"~}") {
            let first = &text[..reach(text)];
            text = &text[first.len() - first.trim_start().len()..];
        }
        if after.starts_with(b"${~") || after.starts_with(b"%{~") {
            let mut last = text;
            while reach(last) < last.len() {
                last = &last[reach(last)..];
            }
            text = &text[..text.len() - (last.len() - last.trim_end().len())];
        }
        text
    }

    fn around(&self, span: Span) -> (&[u8], &[u8]) {
        let bytes = self.text.as_bytes();
        let (before, after) = (
            bytes.get(..span.start as usize),
            bytes.get(span.end as usize..),
        );
        (before.unwrap_or_default(), after.unwrap_or_default())
    }

    /// Read from the source, since hcl-edit can cut text when it removes the indent.
    fn heredoc_text(&self, span: Span, indent: usize) -> Arc<str> {
        let mut starts_line = self.around(span).0.ends_with(b"\n");
        let mut text = String::new();
        for line in
            (self.stripped(self.original(span), span, first_line_length)).split_inclusive('\n')
        {
            let spaces = line
                .bytes()
                .take(indent)
                .take_while(|byte| matches!(byte, b' ' | b'\t'))
                .count();
            text.push_str(&line[if starts_line { spaces } else { 0 }..]);
            starts_line = true;
        }
        text.replace("\r\n", "\n")
            .replace("$${", "${")
            .replace("%%{", "%{")
            .into()
    }
}

fn first_line_length(text: &str) -> usize {
    text.find('\n').map_or(text.len(), |end| end + 1)
}

fn as_key(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Name(name) => Expr {
            kind: ExprKind::String(name.into()),
            ..expr
        },
        _ => expr,
    }
}

fn operator(parsed: BinaryOperator) -> Operator {
    match parsed {
        BinaryOperator::Eq => Operator::Eq,
        BinaryOperator::NotEq => Operator::NotEq,
        BinaryOperator::Less => Operator::Less,
        BinaryOperator::LessEq => Operator::LessEq,
        BinaryOperator::Greater => Operator::Greater,
        BinaryOperator::GreaterEq => Operator::GreaterEq,
        BinaryOperator::Plus => Operator::Plus,
        BinaryOperator::Minus => Operator::Minus,
        BinaryOperator::Mul => Operator::Mul,
        BinaryOperator::Div => Operator::Div,
        BinaryOperator::Mod => Operator::Mod,
        BinaryOperator::And => Operator::And,
        BinaryOperator::Or => Operator::Or,
    }
}

fn common_indent(heredoc: &str) -> usize {
    let mut lines = heredoc.lines();
    if !lines
        .next()
        .is_some_and(|opening| opening.starts_with("<<-"))
    {
        return 0;
    }
    lines.next_back();
    // A line whose line end before it is stripped is no line of its own.
    let mut follows_strip = false;
    lines
        .filter(|line| {
            let is_joined = std::mem::replace(&mut follows_strip, line.trim_end().ends_with("~}"));
            let strips = line.starts_with("${~") || line.starts_with("%{~");
            !is_joined && !strips && !line.trim().is_empty()
        })
        .map(|line| match line.trim_start() {
            rest if rest.starts_with("${~") || rest.starts_with("%{~") => 0,
            rest => line.len() - rest.len(),
        })
        .min()
        .unwrap_or(0)
}
