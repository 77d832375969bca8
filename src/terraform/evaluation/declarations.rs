//! The values of declarations and of their arguments, and the keys of their instances.

use super::shape::AttributeRead;
use super::{Evaluation, conversion};
use crate::terraform::module::Kind;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::terms::{Cause, Function, Opaque, Term, Value};

impl Evaluation<'_> {
    /// What a reference to a declaration gives.
    pub fn value_of(&self, node: Node) -> Value {
        let declaration = self.program.declaration(node);
        let remembered = |work_out: &dyn Fn() -> Value| {
            let value = self.answers.value_of.answer(node, &self.nesting, work_out);
            value.unwrap_or_else(|| self.unresolved(node))
        };
        match declaration.kind {
            Kind::Variable if self.program.call_around(node).is_none() => {
                self.terms.intern(Term::Input(self.symbol(node)))
            }
            Kind::Variable => remembered(&|| self.value_from_caller(node)),
            Kind::Local | Kind::Output => remembered(&|| match declaration.body().value("value") {
                Some(expr) => self.value(&Site::new(node, expr)),
                None => Value::NULL,
            }),
            _ if declaration.repetition().is_single() => self
                .terms
                .intern(Term::Instance(self.symbol(node), Value::NULL)),
            _ => self.terms.intern(Term::Instances(self.symbol(node))),
        }
    }

    pub(super) fn unresolved(&self, node: Node) -> Value {
        self.terms.opaque(Opaque::Unresolved(self.symbol(node)))
    }

    fn value_from_caller(&self, variable: Node) -> Value {
        if let Some(site) = self.program.passed_value(variable) {
            let passed = self.value(&site);
            // With `nullable = false`, passing null asks for the default.
            if passed != Value::NULL || self.program.declaration(variable).is_nullable() {
                return conversion::to_type_of(self, variable, passed);
            }
        }
        self.default_of(variable).unwrap_or_else(|| {
            self.terms
                .opaque(Opaque::UnsetVariable(self.symbol(variable)))
        })
    }

    pub fn default_of(&self, variable: Node) -> Option<Value> {
        let default = self.program.declaration(variable).body().value("default")?;
        Some(conversion::to_type_of(
            self,
            variable,
            self.value(&Site::new(variable, default)),
        ))
    }

    /// The value of an argument that occurs exactly once.
    pub fn argument(&self, node: Node, path: &str) -> Option<Value> {
        match self.program.arguments(node, path).as_slice() {
            [only] => Some(self.value(only)),
            _ => None,
        }
    }

    /// What the configuration sets an attribute of a managed resource to. That may be the argument
    /// of the same name, or one that the attribute echoes, as a role's `id` echoes its `name`.
    pub fn configured_value(&self, read: &AttributeRead) -> Option<Value> {
        let resource = self.program.declaration(read.node);
        if !resource.is_managed() || read.path.is_empty() {
            return None;
        }
        let argument = self
            .providers
            .echoed_argument(resource.type_name(), &read.path)
            .unwrap_or(&read.path);
        let [site] = &self.program.arguments(read.node, argument)[..] else {
            return None;
        };
        let value = self.value(site);
        let is_in_dynamic_block = site.scope.frames().next().is_some();
        if value == Value::NULL || is_in_dynamic_block {
            return None;
        }
        // A path has no indexes, so a read of one element would be taken for the whole list.
        if self.is_list(value)
            || self.is_set(value)
            || self.providers.is_collection(resource.type_name(), argument)
        {
            return None;
        }
        Some(self.at_instance(read.node, value, read.key))
    }

    /// The value of a block's `count` or `for_each`.
    pub fn repetition_value(&self, node: Node) -> Option<Value> {
        let node = self.program.declaring_node(node);
        let expr = self.program.declaration(node).repetition().expr()?;
        let value = self
            .answers
            .repetition_value
            .answer(node, &self.nesting, || self.value(&Site::new(node, expr)));
        Some(value.unwrap_or_else(|| self.unresolved(node)))
    }

    /// The value of `each.key` or `count.index` within a block. It is null if there is neither.
    pub fn instance_key(&self, node: Node) -> Value {
        let Some(repeats) = self.repetition_value(node) else {
            return Value::NULL;
        };
        if self.program.declaration(node).repetition().is_for_each() {
            self.terms.key_of(repeats)
        } else if self.has_at_most_one(node) {
            self.terms.number(0.0)
        } else {
            self.terms.key_of(self.list_counted_by(repeats))
        }
    }

    /// The list whose positions `count.index` runs through. For `var.on ? length(var.names) : 0`
    /// that is `var.names`, so the block shares its key with every other loop over that list.
    fn list_counted_by(&self, count: Value) -> Value {
        let is_zero = |value| self.terms.as_position(value) == Some(0);
        match self.terms.term(count) {
            Term::Conditional(_, then, otherwise) if is_zero(*then) => {
                self.list_counted_by(*otherwise)
            }
            Term::Conditional(_, then, otherwise) if is_zero(*otherwise) => {
                self.list_counted_by(*then)
            }
            Term::Call(Function::Length, arguments) if arguments.len() == 1 => arguments[0],
            _ => self.call(Function::Range, vec![count]),
        }
    }

    /// A value from within a repeated block, for the instance that has this key.
    pub fn at_instance(&self, block: Node, value: Value, key: Value) -> Value {
        let any_key = self.instance_key(block);
        let Term::Key { collection, .. } = *self.terms.term(any_key) else {
            return value;
        };
        if any_key == key {
            return value;
        }
        // In a set, each element is its own key.
        let element = if self.is_set(collection) {
            key
        } else {
            self.index(collection, key)
        };
        self.at_element(value, any_key, Some(key), element)
    }

    /// An output of one instance of a module call. `None` for a resource or an opaque module.
    pub(super) fn module_output(&self, call: Node, key: Value, name: Value) -> Option<Value> {
        self.program.called_by(call)?;
        Some(
            match self.program.output_of(call, &self.terms.as_text(name)?) {
                Some(output) => self.at_instance(call, self.value_of(output), key),
                None => self.terms.failure(Cause::NoSuchOutput {
                    call: self.symbol(call),
                    name,
                }),
            },
        )
    }
}
