//! From an expression to its value.

use std::cell::OnceCell;

use super::Evaluation;
use crate::terraform::module::Type;
use crate::terraform::program::site::Site;
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::syntax::{
    Call, Expr, ExprKind, For, FrameKind, LoopHead, LoopNames, Operator, Step, StepKind,
};
use crate::terraform::terms::{Function, Loop, Opaque, Term, Value};

impl Evaluation<'_> {
    pub fn value(&self, site: &Site) -> Value {
        with_evaluator(self, site, |evaluator| evaluator.expr(site.expr))
    }

    /// The value of a traversal with only its first steps: of `a.b[0].c`, two steps give `a.b[0]`.
    pub fn value_of_prefix(&self, site: &Site, step_count: usize) -> Value {
        let ExprKind::Traversal(base, steps) = &site.expr.kind else {
            return self.value(site);
        };
        with_evaluator(self, site, |evaluator| {
            evaluator.traversal(base, &steps[..step_count])
        })
    }

    /// The value of a template, which sees only its `variables`. `user` is the block that renders it.
    pub(super) fn value_of_template(&self, user: Node, template: &Expr, variables: Value) -> Value {
        let evaluator = Evaluator {
            eval: self,
            node: user,
            loops: &[],
            template_variables: Some(variables),
        };
        evaluator.expr(template)
    }
}

/// Evaluates the expressions of one declaration, inside some loops.
#[derive(Clone, Copy)]
struct Evaluator<'a> {
    eval: &'a Evaluation<'a>,
    node: Node,
    /// The innermost comes last.
    loops: &'a [&'a OpenLoop<'a>],
    /// Within a template file, these take the place of the module's names.
    template_variables: Option<Value>,
}

/// A `for` or a `dynamic` block around the expression at hand.
struct OpenLoop<'a> {
    head: LoopHead<'a>,
    /// Its collection is evaluated only if its variable is used, and then only once.
    variable: OnceCell<Value>,
}

impl<'a> OpenLoop<'a> {
    fn new(head: LoopHead<'a>) -> Self {
        Self {
            head,
            variable: OnceCell::new(),
        }
    }
}

fn with_evaluator(
    eval: &Evaluation,
    site: &Site,
    evaluate: impl FnOnce(Evaluator) -> Value,
) -> Value {
    let mut innermost_first = Vec::new();
    for frame in site.scope.frames() {
        if let FrameKind::Loop(head) = frame.kind {
            innermost_first.push(OpenLoop::new(head));
        }
    }
    let loops: Vec<&OpenLoop> = innermost_first.iter().rev().collect();
    evaluate(Evaluator {
        eval,
        node: site.node,
        loops: &loops,
        template_variables: None,
    })
}

impl Evaluator<'_> {
    fn expr(self, expr: &Expr) -> Value {
        let value = self.eval.program.budget.deeper(|| self.by_kind(expr));
        self.eval.terms.placed(value, expr.span)
    }

    fn by_kind(self, expr: &Expr) -> Value {
        let (eval, terms) = (self.eval, self.eval.terms);
        match &expr.kind {
            ExprKind::Null => Value::NULL,
            ExprKind::Bool(truth) => Value::from(*truth),
            ExprKind::Number(number) => terms.number(*number),
            ExprKind::String(text) => terms.string(text),
            // A lone `"${x}"` is `x` itself, whatever its type.
            ExprKind::Template(parts) if parts.len() == 1 => self.expr(&parts[0]),
            ExprKind::Template(parts) => terms.template(parts.iter().map(|part| self.expr(part))),
            ExprKind::Tuple(elements) => terms.tuple(self.exprs(elements)),
            ExprKind::Object(entries) => terms.object(
                entries
                    .iter()
                    .map(|(key, value)| (self.expr(key), self.expr(value)))
                    .collect(),
            ),
            ExprKind::Name(_) => self.traversal(expr, &[]),
            ExprKind::Traversal(base, steps) => self.traversal(base, steps),
            ExprKind::Parenthesis(inner) => self.expr(inner),
            ExprKind::Not(inner) => terms.negate(self.expr(inner)),
            ExprKind::Binary(operator, sides) => {
                eval.binary(*operator, self.expr(&sides[0]), self.expr(&sides[1]))
            }
            ExprKind::Conditional(parts) => {
                let [test, then, otherwise] = &**parts;
                match self.expr(test) {
                    Value::TRUE => self.expr(then),
                    Value::FALSE => self.expr(otherwise),
                    test => terms.conditional(test, self.expr(then), self.expr(otherwise)),
                }
            }
            ExprKind::For(each) => self.for_loop(each),
            ExprKind::Call(call) => self.call(call),
        }
    }

    fn exprs(self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn call(self, call: &Call) -> Value {
        let function = Function::named(&call.name);
        let mut arguments = self.exprs(&call.arguments);
        if call.spreads
            && let Some(&last) = arguments.last()
        {
            let Term::Tuple(elements) = self.eval.terms.term(last) else {
                return self
                    .eval
                    .terms
                    .strict(Term::SpreadCall(function, arguments));
            };
            arguments.pop();
            arguments.extend(elements);
        }
        self.eval.call(function, arguments)
    }

    fn for_loop(self, each: &For) -> Value {
        let terms = self.eval.terms;
        let open = OpenLoop::new(each.head());
        let loops = [self.loops, &[&open]].concat();
        let inside = Evaluator {
            loops: &loops,
            ..self
        };
        let variable = inside.loop_variable(self.loops.len());

        let filter = match &each.filter {
            _ if terms.is_empty_collection(terms.collection_of(variable)) => Value::FALSE,
            Some(filter) => inside.expr(filter),
            None => Value::TRUE,
        };
        // A body that is never reached is not evaluated.
        let body = |expr| {
            if filter == Value::FALSE {
                Value::NULL
            } else {
                inside.expr(expr)
            }
        };
        let (key, value) = (each.key.as_ref().map(body), body(&each.value));
        self.eval.for_loop(Loop {
            variable,
            result_key: key,
            value,
            filter,
            groups: each.groups,
        })
    }

    /// The key that stands for any element of the loop at this position.
    fn loop_variable(self, position: usize) -> Value {
        let open = self.loops[position];
        let outside = Evaluator {
            loops: &self.loops[..position],
            ..self
        };
        *open
            .variable
            .get_or_init(|| outside.new_key(outside.expr(open.head.collection)))
    }

    /// A key of the collection that differs from those of the loops and repeated blocks around.
    fn new_key(self, collection: Value) -> Value {
        let eval = self.eval;
        let of_loops = (0..self.loops.len()).map(|position| self.loop_variable(position));
        let of_blocks = eval
            .program
            .with_calls_around(self.node)
            .map(|block| eval.instance_key(block));
        let taken = of_loops
            .chain(of_blocks)
            .filter(|key| eval.terms.is_key_of(*key, collection));
        eval.terms.intern(Term::Key {
            collection,
            depth: taken.count() as u8,
        })
    }

    fn traversal(self, base: &Expr, steps: &[Step]) -> Value {
        let (start, rest) = match &base.kind {
            ExprKind::Name(name) => self
                .loop_name(name, steps)
                .unwrap_or_else(|| self.module_name(name, steps)),
            _ => (self.expr(base), steps),
        };
        self.steps(start, rest)
    }

    /// The value of a name that a loop binds, and the steps that are left.
    fn loop_name<'s>(self, name: &str, steps: &'s [Step]) -> Option<(Value, &'s [Step])> {
        let position = self.loops.iter().rposition(|open| open.head.binds(name))?;
        let variable = self.loop_variable(position);
        Some(match self.loops[position].head.names {
            LoopNames::For { key, .. } if key == Some(name) => (variable, steps),
            LoopNames::For { .. } => (self.eval.element(variable), steps),
            LoopNames::Dynamic { .. } => self.key_and_value(variable, steps),
        })
    }

    /// The value of a name that no loop binds, and the steps that are left.
    fn module_name<'s>(self, name: &str, steps: &'s [Step]) -> (Value, &'s [Step]) {
        let (eval, terms) = (self.eval, self.eval.terms);
        if let Some(variables) = self.template_variables {
            return (eval.attribute(variables, name), steps);
        }
        let instance = eval.program.module_instance(self.node);
        let module = eval.program.module(instance);
        if let Some((index, rest)) = module.resolve(name, steps) {
            return (eval.value_of(eval.program.node(instance, index)), rest);
        }
        match (name, steps.first().and_then(Step::attribute)) {
            ("each", _) => self.key_and_value(eval.instance_key(self.node), steps),
            ("count", Some("index")) => (eval.instance_key(self.node), &steps[1..]),
            ("self", _) => (
                terms.intern(Term::Instance(
                    eval.symbol(self.node),
                    eval.instance_key(self.node),
                )),
                steps,
            ),
            ("path", Some("module")) if instance != ModuleInstance::ROOT => (
                terms.opaque(Opaque::ModulePath(module.folder.as_str().into())),
                &steps[1..],
            ),
            ("path", _) => (terms.opaque(Opaque::PathObject), steps),
            ("terraform", _) => (terms.opaque(Opaque::TerraformObject), steps),
            _ => (terms.opaque(Opaque::Undeclared(name.into())), steps),
        }
    }

    /// The value of `each`, or of a `dynamic` block's iterator, and the steps that are left.
    fn key_and_value(self, key: Value, steps: &[Step]) -> (Value, &[Step]) {
        let terms = self.eval.terms;
        match steps.first().and_then(Step::attribute) {
            Some("key") => (key, &steps[1..]),
            Some("value") => (self.eval.element(key), &steps[1..]),
            _ => {
                let value = self.eval.element(key);
                (
                    terms.object(vec![
                        (terms.string("key"), key),
                        (terms.string("value"), value),
                    ]),
                    steps,
                )
            }
        }
    }

    fn steps(self, mut value: Value, mut steps: &[Step]) -> Value {
        let eval = self.eval;
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match &step.kind {
                StepKind::Attribute(name) => eval.attribute(value, name),
                StepKind::Index(key) => eval.index(value, self.expr(key)),
                StepKind::LegacyIndex(position) => {
                    eval.index(value, eval.terms.number(*position as f64))
                }
                StepKind::Splat | StepKind::LegacySplat => {
                    let (for_each_element, after) = step.split_reach(rest);
                    steps = after;
                    eval.program
                        .budget
                        .deeper(|| self.splat(value, for_each_element))
                }
            };
        }
        value
    }

    /// `source[*].steps` is `[for x in source : x.steps]`, once the source is made a list.
    fn splat(self, source: Value, steps: &[Step]) -> Value {
        let list = self.as_splat_list(source);
        if steps.is_empty() && (list != source || self.eval.is_list(list)) {
            return list;
        }
        let variable = self.new_key(list);
        let value = self.steps(self.eval.element(variable), steps);
        self.eval.for_loop(Loop::list(variable, value))
    }

    /// A splat takes null for an empty list, and any other single value for a list of one.
    fn as_splat_list(self, source: Value) -> Value {
        let (eval, terms) = (self.eval, self.eval.terms);
        match *terms.term(source) {
            Term::Null => terms.tuple(Vec::new()),
            Term::Instance(..)
            | Term::Object(_)
            | Term::String(_)
            | Term::Template(_)
            | Term::Number(_)
            | Term::Bool(_) => terms.tuple(vec![source]),
            _ => match eval.declared_type(source) {
                Some(Type::String | Type::Number | Type::Bool | Type::Object(_) | Type::Map(_)) => {
                    let is_null = eval.binary(Operator::Eq, source, Value::NULL);
                    terms.conditional(is_null, terms.tuple(Vec::new()), terms.tuple(vec![source]))
                }
                _ => source,
            },
        }
    }
}
