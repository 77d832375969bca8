//! What kind of thing a value is, as far as its construction and the declarations tell.

use super::Evaluation;
use super::functions::{self, Gives};
use crate::terraform::module::Type;
use crate::terraform::program::{Node, site};
use crate::terraform::terms::{Loop, Term, Value};

/// An attribute of a resource, or an output of an opaque module, as in `aws_lb.web[0].arn`.
#[derive(Clone, Debug, PartialEq)]
pub struct AttributeRead {
    pub node: Node,
    /// The instance's key.
    pub key: Value,
    /// Dotted, without indexes. It is empty for the whole object.
    pub path: String,
}

impl AttributeRead {
    pub fn top_level_name(&self) -> &str {
        site::top_level_name(&self.path)
    }
}

impl<'a> Evaluation<'a> {
    /// The type that an input, or a part of one, is declared with.
    pub fn declared_type(&self, value: Value) -> Option<&'a Type> {
        match *self.terms.term(value) {
            Term::Input(variable) => self
                .program
                .declaration(self.node(variable))
                .declared_type(),
            Term::Index(base, key) => match self.declared_type(base)? {
                Type::Object(fields) => {
                    let Term::String(name) = self.terms.term(key) else {
                        return None;
                    };
                    fields
                        .iter()
                        .find(|field| *field.name == **name)
                        .map(|field| &field.declared)
                }
                Type::List(element) | Type::Map(element) | Type::Set(element) => Some(element),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a value surely is a set.
    pub fn is_set(&self, value: Value) -> bool {
        match self.terms.term(value) {
            Term::Call(function, _) => functions::row(function).gives == Gives::Set,
            _ => matches!(self.declared_type(value), Some(Type::Set(_))),
        }
    }

    /// Whether a value's keys surely are positions.
    pub fn is_list(&self, value: Value) -> bool {
        match self.terms.term(value) {
            Term::Tuple(_) | Term::Group(_) => true,
            Term::For(each) => each.result_key.is_none(),
            Term::Instances(block) => self
                .program
                .declaration(self.node(*block))
                .repetition()
                .is_count(),
            Term::Call(function, _) => functions::row(function).gives == Gives::List,
            _ => matches!(
                self.declared_type(value),
                Some(Type::List(_) | Type::Tuple(_))
            ),
        }
    }

    /// The counted block `x` of a loop that is `x[*].something`, however it is spelled.
    pub fn splatted_block(&self, each: &Loop) -> Option<Node> {
        let source = self.terms.collection_of(each.variable);
        match *self.terms.term(source) {
            Term::Instances(block)
                if each.result_key.is_none()
                    && each.filter == Value::TRUE
                    && self.is_list(source) =>
            {
                Some(self.node(block))
            }
            _ => None,
        }
    }

    /// The value as one attribute of one block, if that is all it is.
    pub fn as_read(&self, value: Value) -> Option<AttributeRead> {
        let terms = self.terms;
        let (base, keys) = terms.split_keys(value);
        let Term::Instance(block, key) = *terms.term(base) else {
            return None;
        };
        let mut path = String::new();
        for key in keys {
            if let Some(name) = terms.term(key).as_text()
                && terms.as_number(key).is_none()
            {
                path.extend([if path.is_empty() { "" } else { "." }, &name]);
            }
        }
        Some(AttributeRead {
            node: self.node(block),
            key,
            path,
        })
    }

    /// Every attribute that a value is computed from, through locals, variables and outputs.
    pub fn reads(&self, value: Value) -> Vec<AttributeRead> {
        let mut reads = Vec::new();
        self.terms.explore(value, |part, _| {
            if !self.terms.may_wait_for_apply(part) {
                return false;
            }
            let Some(read) = self.as_read(part) else {
                return true;
            };
            reads.push(read);
            false
        });
        reads
    }
}
