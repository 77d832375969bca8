//! Values as people would write them. The text is cut short, so two values may show alike, and
//! values are never compared by it. What may be secret is left out.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Evaluation;
use super::secrecy::{HIDDEN, Secrecy};
use crate::terraform::module::Kind;
use crate::terraform::program::Node;
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Loop, Opaque, Predicate, Term, Value};

const MAX_BYTES: usize = 80;

/// Shows values for one message. The text depends only on the value and on the blocks that the
/// message is about, and not on what else has been evaluated.
pub struct Show<'a> {
    eval: &'a Evaluation<'a>,
    about: &'a [Node],
    /// The best name for each value that a local holds.
    locals: OnceCell<FxHashMap<Value, String>>,
    secrecy: OnceCell<Secrecy>,
}

impl<'a> Show<'a> {
    pub fn new(eval: &'a Evaluation<'a>, about: &'a [Node]) -> Self {
        Self {
            eval,
            about,
            locals: OnceCell::new(),
            secrecy: OnceCell::new(),
        }
    }

    /// Hides nothing. Its text goes only into fingerprints, which must not change when somebody
    /// marks a value as sensitive.
    pub fn with_secrets(eval: &'a Evaluation<'a>, about: &'a [Node]) -> Self {
        Self {
            secrecy: Secrecy::NONE.into(),
            ..Self::new(eval, about)
        }
    }

    /// The store puts the sides of `==` in the order of their ids, which is the order in which they
    /// were first evaluated. This orders them by their text instead.
    pub fn in_steady_order(&self, a: Value, b: Value) -> [Value; 2] {
        let mut sides = [a, b];
        if !self.eval.terms.is_spelled_out(b) {
            sides.sort_by_cached_key(|side| self.text(*side, false));
        }
        sides
    }

    pub fn value(&self, value: Value) -> String {
        self.text(value, true)
    }

    /// A string or a number as it is, with no quotes, unless it may be secret.
    pub fn literal<'t>(&self, text: &'t str) -> &'t str {
        if self.may_show(text) { text } else { HIDDEN }
    }

    pub fn may_show(&self, literal: &str) -> bool {
        self.secrecy
            .get_or_init(|| Secrecy::around(self.eval, self.about))
            .allows(literal)
    }

    fn text(&self, value: Value, orders_sides: bool) -> String {
        let mut writer = Writer {
            show: self,
            text: String::new(),
            orders_sides,
        };
        writer.value(value);
        let mut text = writer.text;
        if text.len() > MAX_BYTES {
            text.truncate(text.floor_char_boundary(MAX_BYTES));
            text.push('…');
        }
        text
    }

    /// The shortest address of a local that holds the value, among those that the blocks use.
    fn local_holding(&self, value: Value) -> Option<&String> {
        let program = self.eval.program;
        let locals = self.locals.get_or_init(|| {
            let used = program.with_value_sources(self.about);
            let locals = used
                .into_iter()
                .filter(|node| program.declaration(*node).kind == Kind::Local);
            let mut locals: Vec<(String, Node)> =
                locals.map(|node| (program.address(node), node)).collect();
            locals.sort_by(|(a, _), (b, _)| a.len().cmp(&b.len()).then(a.cmp(b)));
            let mut names = FxHashMap::default();
            for (address, local) in locals {
                names.entry(self.eval.value_of(local)).or_insert(address);
            }
            names
        });
        locals.get(&value)
    }
}

struct Writer<'a> {
    show: &'a Show<'a>,
    text: String,
    /// This is off while sides are compared, or nested comparisons would double the work each time.
    orders_sides: bool,
}

impl Writer<'_> {
    fn put(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    fn value(&mut self, value: Value) -> &mut Self {
        if self.text.len() > MAX_BYTES {
            return self;
        }
        let terms = self.show.eval.terms;
        let term = terms.term(value);
        // The name of a local says more than a long computation does.
        if matches!(
            *term,
            Term::Call(..)
                | Term::SpreadCall(..)
                | Term::For(_)
                | Term::Conditional(..)
                | Term::Object(_)
        ) && let Some(local) = self.show.local_holding(value)
        {
            return self.put(local);
        }
        match term {
            Term::Null => self.put("null"),
            Term::Failure(_) => self.put("(error)"),
            Term::Bool(truth) => self.put(&truth.to_string()),
            Term::Number(bits) => self.put(self.show.literal(&f64::from_bits(*bits).to_string())),
            Term::String(text) if !self.show.may_show(text) => self.put(HIDDEN),
            Term::String(text) => self.put(&format!("{text:?}")),
            Term::Template(parts) => self.template(parts),
            Term::Tuple(elements) => self.put("[").list(elements).put("]"),
            Term::Object(_) => {
                self.put("{");
                for (key, value) in terms.literal_entries(value).unwrap_or_default() {
                    self.put(" ").value(key).put(" = ").value(value);
                }
                self.put(" }")
            }
            Term::Input(symbol) | Term::Instances(symbol) | Term::Instance(symbol, Value::NULL) => {
                self.put(&terms.address(*symbol))
            }
            Term::Instance(block, key) if !terms.free_keys(*key).is_empty() => {
                self.put(&terms.address(*block)).put("[*]")
            }
            Term::Instance(block, key) => self
                .put(&terms.address(*block))
                .put("[")
                .value(*key)
                .put("]"),
            Term::Index(base, key) => self.index(*base, *key),
            Term::Key { collection, .. } => self.put("keys(").value(*collection).put(")[*]"),
            Term::For(each) => self.for_loop(each),
            Term::Position {
                collection,
                element,
            } => self.call("position", &[*collection, *element]),
            Term::Group(element) => self.call("group", &[*element]),
            Term::Call(function, arguments) => self.call(function.name(), arguments),
            Term::SpreadCall(function, arguments) => {
                self.put(function.name()).call("...", arguments)
            }
            Term::Test(Predicate::NonEmpty, tested) => self.call("nonempty", &[*tested]),
            Term::Test(Predicate::Positive, tested) => self.call("positive", &[*tested]),
            Term::Test(Predicate::Works, tested) => self.call("works", &[*tested]),
            Term::Not(inner) => match *terms.term(*inner) {
                Term::Binary(Operator::Eq, a, b) => self.binary(Operator::NotEq, a, b),
                _ => self.put("!").operand(*inner),
            },
            Term::Binary(operator, a, b) => self.binary(*operator, *a, *b),
            Term::Conditional(test, then, otherwise) => self
                .operand(*test)
                .put(" ? ")
                .operand(*then)
                .put(" : ")
                .operand(*otherwise),
            Term::UnknownAtPlan { read, .. } | Term::Opaque(Opaque::InState(read)) => {
                self.value(*read)
            }
            Term::Opaque(Opaque::TerraformObject) => self.put("terraform"),
            Term::Opaque(Opaque::PathObject) => self.put("path"),
            Term::Opaque(Opaque::ModulePath(folder)) => {
                self.put("path.module(").put(folder).put(")")
            }
            Term::Opaque(Opaque::Undeclared(name)) => self.put(name),
            Term::Opaque(Opaque::UnsetVariable(symbol) | Opaque::Unresolved(symbol)) => {
                self.put(&terms.address(*symbol))
            }
            Term::Opaque(Opaque::TooDeep) => self.put("…"),
        }
    }

    fn list(&mut self, values: &[Value]) -> &mut Self {
        for (position, value) in values.iter().enumerate() {
            self.put(if position > 0 { ", " } else { "" }).value(*value);
        }
        self
    }

    fn call(&mut self, name: &str, arguments: &[Value]) -> &mut Self {
        self.put(name).put("(").list(arguments).put(")")
    }

    fn binary(&mut self, operator: Operator, a: Value, b: Value) -> &mut Self {
        let is_symmetric = matches!(operator, Operator::Eq | Operator::NotEq);
        let [a, b] = if is_symmetric && self.orders_sides {
            self.show.in_steady_order(a, b)
        } else {
            [a, b]
        };
        self.operand(a)
            .put(" ")
            .put(operator.as_str())
            .put(" ")
            .operand(b)
    }

    fn operand(&mut self, value: Value) -> &mut Self {
        match *self.show.eval.terms.term(value) {
            Term::Binary(..) | Term::Conditional(..) => self.put("(").value(value).put(")"),
            _ => self.value(value),
        }
    }

    fn template(&mut self, parts: &[Value]) -> &mut Self {
        self.put("\"");
        for part in parts {
            match self.show.eval.terms.as_text(*part) {
                Some(text) => self.put(&self.show.literal(&text).replace('\n', "\\n")),
                None => self.put("${").value(*part).put("}"),
            };
        }
        self.put("\"")
    }

    fn index(&mut self, base: Value, key: Value) -> &mut Self {
        let terms = self.show.eval.terms;
        self.operand(base);
        match terms.term(key) {
            _ if terms.is_key_of(key, base) => self.put("[*]"),
            Term::String(name)
                if hcl::edit::Ident::try_new(&**name).is_ok() && self.show.may_show(name) =>
            {
                self.put(".").put(name)
            }
            _ => self.put("[").value(key).put("]"),
        }
    }

    fn for_loop(&mut self, each: &Loop) -> &mut Self {
        let collection = self.show.eval.terms.collection_of(each.variable);
        self.put("[for … in ").value(collection).put(" : ");
        if let Some(key) = each.result_key {
            self.value(key).put(" => ");
        }
        self.value(each.value);
        if each.filter != Value::TRUE {
            self.put(" if ").value(each.filter);
        }
        self.put("]")
    }
}
