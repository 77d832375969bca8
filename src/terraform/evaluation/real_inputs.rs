//! Puts the values that one environment really has in the place of the free inputs, and decodes
//! the JSON and YAML files that a value is read from.

use rustc_hash::FxHashMap;

use super::cases::Case;
use super::{Evaluation, Memo, conversion};
use crate::terraform::builtins::{self, Host, NoFiles};
use crate::terraform::module::Kind;
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::terms::{Condition, Function, Opaque, Term, Terms, Value};
use crate::terraform::values::{Data, Val};

/// A heavier value stays free.
const MAX_WEIGHT: usize = 4_000;

/// What an environment does about one variable.
pub enum Setting<'v> {
    Given(&'v Val),
    Default,
    Unsure,
}

/// With no values, it only decodes files.
#[derive(Default)]
pub struct RealInputs {
    /// The names of the environments that have these inputs.
    pub environments: Vec<String>,
    values: FxHashMap<Node, Value>,
    workspace: Option<Value>,
    applied: Memo<Value, Value>,
}

impl RealInputs {
    pub fn new<'v>(
        eval: &Evaluation,
        workspace: Option<&str>,
        setting_of: impl Fn(&str) -> Setting<'v>,
    ) -> Self {
        let mut inputs = Self {
            workspace: workspace.map(|name| eval.terms.string(name)),
            ..Self::default()
        };
        for node in eval.program.nodes_in(ModuleInstance::ROOT) {
            let variable = eval.program.declaration(node);
            if variable.kind != Kind::Variable {
                continue;
            }
            let value = match setting_of(variable.name()) {
                Setting::Given(given) => as_term(eval.terms, given)
                    .map(|value| conversion::to_type_of(eval, node, value)),
                Setting::Default => eval.default_of(node),
                Setting::Unsure => None,
            };
            inputs.values.extend(value.map(|value| (node, value)));
        }
        inputs
    }

    pub fn has_the_values_of(&self, other: &Self) -> bool {
        self.values == other.values && self.workspace == other.workspace
    }

    /// `user` is the block that the case is of.
    pub fn case(&self, eval: &Evaluation, user: Node, case: Case) -> Case {
        Case {
            value: self.value(eval, user, case.value),
            when: self.condition(eval, user, case.when),
        }
    }

    pub fn condition(&self, eval: &Evaluation, user: Node, condition: Condition) -> Condition {
        eval.condition_at(condition, |test| self.value(eval, user, test))
    }

    fn value(&self, eval: &Evaluation, user: Node, value: Value) -> Value {
        let work_out = || {
            match *eval.terms.term(value) {
                Term::Input(variable) => {
                    return *self.values.get(&eval.node(variable)).unwrap_or(&value);
                }
                Term::Index(object, name)
                    if *eval.terms.term(object) == Term::Opaque(Opaque::TerraformObject)
                        && name == eval.terms.string("workspace") =>
                {
                    return self.workspace.unwrap_or(value);
                }
                _ => {}
            }
            let applied = eval.map_parts(value, &mut |part| self.value(eval, user, part));
            decoded(eval, user, applied).unwrap_or(applied)
        };
        let applied = self.applied.answer(value, &eval.nesting, work_out);
        applied.unwrap_or(value)
    }
}

fn decoded(eval: &Evaluation, user: Node, value: Value) -> Option<Value> {
    let Term::Call(function @ (Function::JsonDecode | Function::YamlDecode), arguments) =
        eval.terms.term(value)
    else {
        return None;
    };
    let text = eval
        .terms
        .as_text(eval.text_of(user, *arguments.first()?))?;
    let host = Host {
        files: &NoFiles,
        budget: &eval.program.budget,
        unreadable: &|_, _| {},
    };
    let answer = builtins::call(function.name(), &[Val::string(&text)], &host).ok()?;
    as_term(eval.terms, &answer.value)
}

/// `None` unless all of it is sure, and may be shown.
fn as_term(terms: &Terms, value: &Val) -> Option<Value> {
    if value.is_secret() || value.weight() > MAX_WEIGHT {
        return None;
    }
    Some(match &value.data {
        Data::Null(_) => Value::NULL,
        Data::Bool(truth) => Value::from(*truth),
        Data::Number(number) => terms.number(*number),
        Data::String(text) => terms.string(text),
        Data::Tuple(elements) | Data::List(_, elements) | Data::Set(_, elements) => {
            let elements = elements.iter().map(|element| as_term(terms, element));
            terms.tuple(elements.collect::<Option<_>>()?)
        }
        Data::Object(entries) | Data::Map(_, entries) => {
            let entries = entries.iter();
            let entries = entries.map(|(key, it)| Some((terms.string(key), as_term(terms, it)?)));
            terms.object(entries.collect::<Option<_>>()?)
        }
        Data::Unsure(_) | Data::Open(_) => return None,
    })
}
