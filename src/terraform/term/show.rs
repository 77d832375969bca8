//! Values as people would write them.

use super::{Question, Term, Value};
use crate::terraform::config::Config;
use crate::terraform::module::Kind;
use crate::terraform::syntax::Operator;

struct Shown<'a> {
    config: &'a Config,
    text: String,
    room: usize,
    /// Computed values go by the name of a local that holds them.
    uses_locals: bool,
}

impl Config {
    /// For messages: cut short with `…`.
    pub fn show(&self, value: Value) -> String {
        Shown {
            config: self,
            text: String::new(),
            room: 80,
            uses_locals: true,
        }
        .finish(value)
    }

    /// Equal values show equally, also in two configurations.
    pub fn show_within(&self, value: Value, room: usize) -> String {
        Shown {
            config: self,
            text: String::new(),
            room,
            uses_locals: false,
        }
        .finish(value)
    }

    fn local_holding(&self, value: Value) -> Option<String> {
        let answers = self.terms.answers.borrow();
        let holders = answers
            .iter()
            .filter_map(|(question, answer)| match question {
                Question::ValueOf(node)
                    if *answer == value && self.item(*node).kind == Kind::Local =>
                {
                    Some(self.address(*node))
                }
                _ => None,
            });
        holders.min_by_key(|address| (address.len(), address.clone()))
    }
}

impl Shown<'_> {
    fn finish(mut self, value: Value) -> String {
        self.value(value);
        if self.text.len() > self.room {
            self.text.truncate(self.text.floor_char_boundary(self.room));
            self.text.push('…');
        }
        self.text
    }

    fn put(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    fn list(&mut self, values: &[Value]) -> &mut Self {
        for (n, value) in values.iter().enumerate() {
            self.put(if n > 0 { ", " } else { "" }).value(*value);
        }
        self
    }

    fn operand(&mut self, value: Value) -> &mut Self {
        match *self.config.term(value) {
            Term::Binary(..) | Term::Conditional(..) => self.put("(").value(value).put(")"),
            _ => self.value(value),
        }
    }

    fn value(&mut self, value: Value) -> &mut Self {
        let config = self.config;
        if self.text.len() > self.room {
            return self;
        }
        let is_computed = matches!(
            *config.term(value),
            Term::Call(..) | Term::For(_) | Term::Conditional(..) | Term::Object(_)
        );
        if let Some(local) = (self.uses_locals && is_computed)
            .then(|| config.local_holding(value))
            .flatten()
        {
            return self.put(&local);
        }
        match &*config.term(value) {
            Term::Null => self.put("null"),
            Term::Error => self.put("(error)"),
            Term::Bool(_) | Term::Number(_) => self.put(&config.as_text(value).unwrap_or_default()),
            Term::String(text) => self.put(&format!("{text:?}")),
            Term::Template(parts) => {
                self.put("\"");
                for part in parts {
                    match config.as_text(*part) {
                        Some(text) => self.put(&text.replace('\n', "\\n")),
                        None => self.put("${").value(*part).put("}"),
                    };
                }
                self.put("\"")
            }
            Term::Tuple(elements) => self.put("[").list(elements).put("]"),
            Term::Object(_) => {
                self.put("{");
                for (key, value) in config.literal_entries(value).unwrap_or_default() {
                    self.put(" ").value(key).put(" = ").value(value);
                }
                self.put(" }")
            }
            Term::Input(node) | Term::Instances(node) | Term::Instance(node, Value::NULL) => {
                self.put(&config.address(*node))
            }
            Term::Instance(node, key) if !config.free_keys(*key).is_empty() => {
                self.put(&config.address(*node)).put("[*]")
            }
            Term::Instance(node, key) => self
                .put(&config.address(*node))
                .put("[")
                .value(*key)
                .put("]"),
            Term::Index(base, key) if config.is_key_of(*key, *base) => {
                self.operand(*base).put("[*]")
            }
            Term::Index(base, key) => match &*config.term(*key) {
                Term::String(name) if hcl::edit::Ident::try_new(&**name).is_ok() => {
                    self.operand(*base).put(".").put(name)
                }
                _ => self.operand(*base).put("[").value(*key).put("]"),
            },
            Term::Key { collection, .. } => self.put("keys(").value(*collection).put(")[*]"),
            Term::For(each) => {
                self.put("[for … in ")
                    .value(config.collection_of(each.variable))
                    .put(" : ");
                if let Some(key) = each.key {
                    self.value(key).put(" => ");
                }
                self.value(each.value);
                if each.filter != Value::TRUE {
                    self.put(" if ").value(each.filter);
                }
                self.put("]")
            }
            Term::Call(name, arguments) => self.put(name).put("(").list(arguments).put(")"),
            Term::Not(inner) => match *config.term(*inner) {
                Term::Binary(Operator::Eq, a, b) => self.operand(a).put(" != ").operand(b),
                _ => self.put("!").operand(*inner),
            },
            Term::Binary(operator, a, b) => self
                .operand(*a)
                .put(" ")
                .put(operator.as_str())
                .put(" ")
                .operand(*b),
            Term::Conditional(test, a, b) => self
                .operand(*test)
                .put(" ? ")
                .operand(*a)
                .put(" : ")
                .operand(*b),
            Term::Opaque(name) => self.put(name),
        }
    }
}
