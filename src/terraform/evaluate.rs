//! From expressions to terms, through locals, variables, outputs and loops.

use std::cell::OnceCell;

use super::config::{Config, Node};
use super::module::{Kind, Repetition};
use super::site::Site;
use super::syntax::{Expr, ExprKind, For, FrameKind, Scope, Step, StepKind};
use super::term::{Loop, Question, Term, Value};

/// The variable of a loop. Its collection is evaluated only if the variable is used, and then once.
struct Binding<'a> {
    kind: FrameKind<'a>,
    variable: OnceCell<Value>,
}

struct Evaluator<'c> {
    config: &'c Config,
    node: Node,
}

/// Innermost last.
type Bindings<'a, 'b> = &'b [&'b Binding<'a>];

impl Config {
    pub fn value(&self, site: &Site) -> Value {
        self.evaluate(site.node, site.expr, &site.scope)
    }

    pub fn evaluate(&self, node: Node, expr: &Expr, scope: &Scope) -> Value {
        with_bindings(scope, |bindings| {
            Evaluator { config: self, node }.expr(expr, bindings)
        })
    }

    /// The value of a traversal's base with only its first steps.
    pub fn evaluate_prefix(&self, site: &Site, steps: usize) -> Value {
        let ExprKind::Traversal(base, all) = &site.expr.kind else {
            return self.value(site);
        };
        with_bindings(&site.scope, |bindings| {
            Evaluator {
                config: self,
                node: site.node,
            }
            .traversal(base, &all[..steps], bindings)
        })
    }

    /// What a reference to a declaration gives.
    pub fn value_of(&self, node: Node) -> Value {
        let item = self.item(node);
        match (item.kind, item.repetition()) {
            (Kind::Variable, _) if self.call_of(self.mount(node)).is_none() => {
                self.intern(Term::Input(node))
            }
            (Kind::Variable, _) => self.answer(Question::ValueOf(node), || self.bound_value(node)),
            (Kind::Local | Kind::Output, _) => self.answer(Question::ValueOf(node), || {
                item.body()
                    .value("value")
                    .map_or(Value::NULL, |value| self.value(&Site::new(node, value)))
            }),
            (_, Repetition::Single) => self.intern(Term::Instance(node, Value::NULL)),
            _ => self.intern(Term::Instances(node)),
        }
    }

    fn bound_value(&self, variable: Node) -> Value {
        let is_nullable = self.is_nullable(variable);
        let given = self
            .binding(variable)
            .map(|site| self.value(&site))
            .filter(|given| is_nullable || *given != Value::NULL);
        match given {
            Some(given) => self.converted(variable, given),
            None => self
                .default_of(variable)
                .unwrap_or_else(|| self.opaque_value(&self.address(variable))),
        }
    }

    pub(super) fn is_nullable(&self, variable: Node) -> bool {
        !matches!(
            self.item(variable).body().value("nullable"),
            Some(Expr {
                kind: ExprKind::Bool(false),
                ..
            })
        )
    }

    pub fn default_of(&self, variable: Node) -> Option<Value> {
        let default = self.item(variable).body().value("default")?;
        Some(self.converted(variable, self.value(&Site::new(variable, default))))
    }

    /// The value of `count` or `for_each`.
    pub fn repeats(&self, node: Node) -> Option<Value> {
        let node = self.declaration(node);
        let (Repetition::Count(expr) | Repetition::ForEach(expr)) = self.item(node).repetition()
        else {
            return None;
        };
        Some(self.answer(Question::Repeats(node), || {
            self.value(&Site::new(node, expr))
        }))
    }

    /// `each.key` or `count.index` within a block; null if it is not repeated.
    pub fn instance_key(&self, node: Node) -> Value {
        let Some(repeats) = self.repeats(node) else {
            return Value::NULL;
        };
        if let Repetition::ForEach(_) = self.item(node).repetition() {
            return self.key_of(repeats, 0);
        } else if self.has_at_most_one(node) {
            return self.number(0.0);
        }
        // Counting to a list's length walks that list, whatever flag stands in front.
        let mut count = repeats;
        while let Term::Conditional(_, then, otherwise) = *self.term(count) {
            count = match [then, otherwise].map(|side| self.as_position(side) == Some(0)) {
                [true, _] => otherwise,
                [_, true] => then,
                _ => break,
            };
        }
        match &*self.term(count) {
            Term::Call(name, list) if &**name == "length" && list.len() == 1 => {
                self.key_of(list[0], 0)
            }
            _ => self.key_of(self.call("range", vec![count]), 0),
        }
    }

    /// A value from within a repeated block, for the instance with this key.
    pub fn at_instance(&self, node: Node, value: Value, key: Value) -> Value {
        let own = self.instance_key(node);
        let Term::Key { collection, .. } = *self.term(own) else {
            return value;
        };
        if own == key {
            return value;
        }
        // The instance's element goes in whole, or the collection would be searched for a key that is not literal.
        let element = if self.is_set(collection) {
            key
        } else {
            self.index(collection, key)
        };
        self.at_element(value, own, Some(key), element)
    }

    /// An output of one instance of a module call; None for a resource or an opaque module.
    pub(super) fn output(&self, call: Node, key: Value, name: &str) -> Option<Value> {
        let output = self.find(self.child(call)?, &format!("output.{name}"));
        Some(output.map_or(Value::ERROR, |output| {
            self.at_instance(call, self.value_of(output), key)
        }))
    }
}

fn with_bindings<T>(scope: &Scope, then: impl FnOnce(Bindings) -> T) -> T {
    let loops = scope.frames().filter(|frame| {
        matches!(
            frame.kind,
            FrameKind::Loop { .. } | FrameKind::Dynamic { .. }
        )
    });
    let bindings: Vec<Binding> = loops
        .map(|frame| Binding {
            kind: frame.kind,
            variable: OnceCell::new(),
        })
        .collect();
    then(&bindings.iter().rev().collect::<Vec<_>>())
}

impl Evaluator<'_> {
    fn expr<'a>(&self, expr: &'a Expr, bindings: Bindings<'a, '_>) -> Value {
        let config = self.config;
        let value = |expr: &'a Expr| self.expr(expr, bindings);
        match &expr.kind {
            ExprKind::Null => Value::NULL,
            ExprKind::Bool(truth) => Value::of(*truth),
            ExprKind::Number(number) => config.number(*number),
            ExprKind::String(text) => config.string(text),
            ExprKind::Template(parts) if parts.len() == 1 => value(&parts[0]),
            ExprKind::Template(parts) => config.template(parts.iter().map(value)),
            ExprKind::Tuple(elements) => config.tuple(elements.iter().map(value).collect()),
            ExprKind::Object(entries) => {
                config.object(entries.iter().map(|(k, v)| (value(k), value(v))).collect())
            }
            ExprKind::Name(_) => self.traversal(expr, &[], bindings),
            ExprKind::Traversal(base, steps) => self.traversal(base, steps, bindings),
            ExprKind::Parenthesis(inner) => value(inner),
            ExprKind::Not(inner) => config.not(value(inner)),
            ExprKind::Binary(operator, sides) => {
                config.binary(*operator, value(&sides[0]), value(&sides[1]))
            }
            ExprKind::Conditional(parts) => match value(&parts[0]) {
                Value::TRUE => value(&parts[1]),
                Value::FALSE => value(&parts[2]),
                test => config.conditional(test, value(&parts[1]), value(&parts[2])),
            },
            ExprKind::For(each) => self.for_loop(each, bindings),
            ExprKind::Call(call) => {
                let mut arguments: Vec<Value> = call.arguments.iter().map(value).collect();
                let Some(spread) = arguments.pop_if(|_| call.spreads) else {
                    return config.call(&call.name, arguments);
                };
                match &*config.term(spread) {
                    Term::Tuple(elements) => {
                        config.call(&call.name, [&arguments[..], elements].concat())
                    }
                    _ => config.call(
                        &format!("{}...", call.name),
                        [arguments, vec![spread]].concat(),
                    ),
                }
            }
        }
    }

    fn for_loop<'a>(&self, each: &'a For, outer: Bindings<'a, '_>) -> Value {
        let kind = FrameKind::Loop {
            key: each.key_name.as_deref(),
            value: &each.value_name,
            collection: &each.collection,
        };
        let binding = Binding {
            kind,
            variable: OnceCell::new(),
        };
        let bindings = [outer, &[&binding]].concat();
        let variable = self.variable(&bindings);
        let value = |expr: &'a Expr| self.expr(expr, &bindings);
        let is_empty = self
            .config
            .literal_entries(self.config.collection_of(variable))
            .is_some_and(|all| all.is_empty());
        let filter = if is_empty {
            Value::FALSE
        } else {
            each.filter.as_ref().map_or(Value::TRUE, value)
        };
        let body = |expr: &'a Expr| {
            if filter == Value::FALSE {
                Value::NULL
            } else {
                value(expr)
            }
        };
        let (key, value) = (each.key.as_ref().map(body), body(&each.value));
        self.config.for_loop(Loop {
            variable,
            key,
            value,
            filter,
            groups: each.groups,
        })
    }

    /// The key that the innermost binding stands for.
    fn variable(&self, bindings: Bindings) -> Value {
        let Some((binding, outer)) = bindings.split_last() else {
            return Value::ERROR;
        };
        let (FrameKind::Loop { collection, .. } | FrameKind::Dynamic { collection, .. }) =
            binding.kind
        else {
            return Value::ERROR;
        };
        *binding
            .variable
            .get_or_init(|| self.fresh_key(self.expr(collection, outer), outer))
    }

    /// A key of the collection that differs from those of the loops around it.
    fn fresh_key(&self, collection: Value, outer: Bindings) -> Value {
        let config = self.config;
        let loops = (1..=outer.len()).map(|end| self.variable(&outer[..end]));
        let calls = config
            .ancestry(config.mount(self.node))
            .filter_map(|mount| config.call_of(mount));
        let blocks = [self.node]
            .into_iter()
            .chain(calls)
            .map(|block| config.instance_key(block));
        let taken = loops
            .chain(blocks)
            .filter(|key| config.is_key_of(*key, collection));
        config.key_of(collection, taken.count() as u8)
    }

    fn traversal<'a>(
        &self,
        base: &'a Expr,
        steps: &'a [Step],
        bindings: Bindings<'a, '_>,
    ) -> Value {
        let (start, steps) = match &base.kind {
            ExprKind::Name(name) => self
                .bound(name, steps, bindings)
                .unwrap_or_else(|| self.named(name, steps)),
            _ => (self.expr(base, bindings), steps),
        };
        self.steps(start, steps, bindings)
    }

    fn bound<'s>(
        &self,
        name: &str,
        steps: &'s [Step],
        bindings: Bindings,
    ) -> Option<(Value, &'s [Step])> {
        (0..bindings.len()).rev().find_map(|at| {
            let key = || self.variable(&bindings[..=at]);
            match bindings[at].kind {
                FrameKind::Loop {
                    key: Some(key_name),
                    ..
                } if key_name == name => Some((key(), steps)),
                FrameKind::Loop { value, .. } if value == name => {
                    Some((self.element(key()), steps))
                }
                FrameKind::Dynamic { iterator, .. } if iterator == name => {
                    Some(self.iterator(key(), steps))
                }
                _ => None,
            }
        })
    }

    fn element(&self, key: Value) -> Value {
        self.config.index(self.config.collection_of(key), key)
    }

    /// `each`, or the iterator of a `dynamic` block.
    fn iterator<'s>(&self, key: Value, steps: &'s [Step]) -> (Value, &'s [Step]) {
        match steps.first().and_then(Step::attribute) {
            Some("key") => (key, &steps[1..]),
            Some("value") => (self.element(key), &steps[1..]),
            _ => {
                let entries = [("key", key), ("value", self.element(key))];
                (
                    self.config.object(
                        entries
                            .map(|(name, value)| (self.config.string(name), value))
                            .into(),
                    ),
                    steps,
                )
            }
        }
    }

    fn named<'s>(&self, name: &str, steps: &'s [Step]) -> (Value, &'s [Step]) {
        let config = self.config;
        let mount = config.mount(self.node);
        let module = config.module(mount);
        if let Some((item, rest)) = module.resolve(name, steps) {
            return (config.value_of(config.node(mount, item)), rest);
        }
        match (name, steps.first().and_then(Step::attribute)) {
            ("each", _) => self.iterator(config.instance_key(self.node), steps),
            ("count", Some("index")) => (config.instance_key(self.node), &steps[1..]),
            ("self", _) => (
                config.intern(Term::Instance(self.node, config.instance_key(self.node))),
                steps,
            ),
            ("path", Some("module")) if config.call_of(mount).is_some() => (
                config.opaque_value(&format!("path.module({})", module.folder)),
                &steps[1..],
            ),
            _ => (config.opaque_value(name), steps),
        }
    }

    fn steps<'a>(
        &self,
        mut value: Value,
        mut steps: &'a [Step],
        bindings: Bindings<'a, '_>,
    ) -> Value {
        let config = self.config;
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match &step.kind {
                StepKind::Attribute(name) => config.attribute(value, name),
                StepKind::Index(key) => config.index(value, self.expr(key, bindings)),
                StepKind::LegacyIndex(position) => {
                    config.index(value, config.number(*position as f64))
                }
                StepKind::Splat | StepKind::LegacySplat => {
                    let each;
                    (each, steps) = rest.split_at(step.reach(rest));
                    self.splat(value, each, bindings)
                }
            };
        }
        value
    }

    fn splat<'a>(&self, source: Value, each: &'a [Step], bindings: Bindings<'a, '_>) -> Value {
        let config = self.config;
        let is_single = matches!(
            config.declared_type(source),
            Some("string" | "number" | "bool" | "object" | "map")
        );
        let list = match *config.term(source) {
            Term::Null => config.tuple(Vec::new()),
            Term::Instance(..)
            | Term::Object(_)
            | Term::String(_)
            | Term::Template(_)
            | Term::Number(_)
            | Term::Bool(_) => config.tuple(vec![source]),
            _ if is_single => {
                let is_null = config.binary(super::syntax::Operator::Eq, source, Value::NULL);
                config.conditional(
                    is_null,
                    config.tuple(Vec::new()),
                    config.tuple(vec![source]),
                )
            }
            _ => source,
        };
        if each.is_empty() && (list != source || config.is_list(list)) {
            return list;
        }
        let variable = self.fresh_key(list, bindings);
        let value = self.steps(self.element(variable), each, bindings);
        config.for_loop(Loop {
            variable,
            key: None,
            value,
            filter: Value::TRUE,
            groups: false,
        })
    }
}
