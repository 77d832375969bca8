//! When a resource meets an order's requirement on its arguments.
//!
//! A free input could have any value, and would so meet nearly every requirement. Its default is
//! taken to show how it is used.

use super::{documents, readings};
use crate::catalog::orders::{Path, Requirement, Test};
use crate::catalog::traits::Trait;
use crate::rules::Context;
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::evaluation::inputs;
use crate::terraform::module::Type;
use crate::terraform::program::Node;
use crate::terraform::terms::{Condition, Term, Value};

/// How many policy documents deep a text is looked for, where one is merged from others.
const MAX_DOCUMENT_DEPTH: usize = 3;

pub fn is_met(cx: &Context, resource: Node, requirement: &Requirement) -> Condition {
    let paths = &requirement.paths;
    let passes = match &requirement.test {
        // "Is none of these" needs a value that can be told, so it is not the opposite of "is".
        Test::Is(unwanted) if requirement.negated => {
            return is_none_of(cx, resource, paths, unwanted);
        }
        Test::Is(wanted) => is_one_of(cx, resource, paths, wanted),
        Test::Set => is_set(cx, resource, paths),
        Test::Contains(wanted) => in_some_case(cx, resource, paths, |case| {
            contains(cx, case, wanted, MAX_DOCUMENT_DEPTH)
        }),
        Test::Grants(wanted) => in_some_case(cx, resource, paths, |case| {
            grants(cx, resource, case, wanted)
        }),
        Test::Public => in_some_case(cx, resource, paths, |case| is_public(cx, resource, case)),
    };
    if requirement.negated {
        cx.terms.not(passes)
    } else {
        passes
    }
}

/// When a test holds for the value at one of the paths. A file or a template counts as its text.
fn in_some_case(
    cx: &Context,
    resource: Node,
    paths: &[Path],
    test: impl Fn(Case) -> Condition,
) -> Condition {
    let wholes = readings::whole_values(cx, resource, paths).into_iter();
    let cases = wholes.flat_map(|whole| cases::of(cx.eval, whole.value, whole.when));
    cx.terms.any(cases.map(|case| {
        let value = cx.eval.text_of(resource, undecoded(cx, case.value));
        test(Case { value, ..case })
    }))
}

/// The text in `yamldecode(text)`, and in its like. Any other value is returned as it is.
fn undecoded(cx: &Context, value: Value) -> Value {
    match cx.terms.term(value) {
        Term::Call(function, arguments) if function.name().ends_with("decode") => {
            arguments.first().copied().unwrap_or(value)
        }
        _ => value,
    }
}

/// When a policy allows one of the actions among `wanted`, or is a managed one that they name.
fn grants(cx: &Context, resource: Node, policy: Case, wanted: &[String]) -> Condition {
    let statements = cx.statements(resource, policy);
    if statements
        .iter()
        .all(|it| it.actions.is_empty() && !it.denies)
    {
        return contains(cx, policy, wanted, MAX_DOCUMENT_DEPTH);
    }
    let actions = Vec::from_iter(wanted.iter().filter(|it| it.contains(':')).cloned());
    let allows = statements
        .iter()
        .map(|it| it.allows_one_of(cx.eval, &actions));
    cx.terms.any(allows)
}

/// In a root that is deployed, a policy that is an input is what the environments give.
fn is_public(cx: &Context, resource: Node, policy: Case) -> Condition {
    let deployed = cx
        .real_inputs()
        .iter()
        .filter(|it| !it.environments.is_empty());
    let mut policies = Vec::from_iter(deployed.map(|it| it.case(cx.eval, resource, policy)));
    if policies.is_empty() {
        policies.push(policy);
    }
    let is_public = |policy| {
        let statements = cx.statements(resource, policy);
        cx.terms
            .any(statements.iter().map(|it| it.is_public(cx.eval)))
    };
    cx.terms.any(policies.into_iter().map(is_public))
}

fn is_set(cx: &Context, resource: Node, paths: &[Path]) -> Condition {
    let mut ways = Vec::new();
    for path in paths.iter().filter(|path| path.hops.is_empty()) {
        for block in cx.program.nested_blocks(resource, &path.steps.join(".")) {
            ways.push(cx.eval.guard(resource, &block.scope));
        }
    }
    for whole in readings::whole_values(cx, resource, paths) {
        for case in cases::of(cx.eval, whole.value, whole.when) {
            ways.push(cx.terms.and(case.when, has_a_value(cx, case.value)));
        }
    }
    cx.terms.any(ways)
}

/// When a value is something other than null, false or empty. Its default tells which it could be.
fn has_a_value(cx: &Context, value: Value) -> Condition {
    let eval = cx.eval;
    let default = inputs::by_default(eval, value);
    match cx.terms.term(default) {
        Term::Null | Term::Failure(_) => cx.terms.not(eval.is_null(value)),
        Term::Bool(_) => eval.truth(value),
        Term::String(_) | Term::Tuple(_) | Term::Object(_)
            if eval.non_empty(default) == Condition::NEVER =>
        {
            eval.non_empty(value)
        }
        _ => Condition::ALWAYS,
    }
}

fn is_one_of(cx: &Context, resource: Node, paths: &[Path], wanted: &[String]) -> Condition {
    let is_wanted = |text: Option<String>| text.is_some_and(|text| wanted.contains(&text));
    let singles = readings::single_values(cx, resource, paths).into_iter();
    cx.terms.any(singles.map(|single| {
        cx.terms
            .and(single.when, has_text(cx, single.value, is_wanted))
    }))
}

fn is_none_of(cx: &Context, resource: Node, paths: &[Path], unwanted: &[String]) -> Condition {
    let terms = cx.terms;
    let is_another = |text: Option<String>| text.is_none_or(|text| !unwanted.contains(&text));
    terms.all(
        readings::whole_values(cx, resource, paths)
            .into_iter()
            .map(|whole| {
                let singles = readings::split(cx, whole).into_iter();
                let has_another =
                    terms.any(singles.map(|single| {
                        terms.and(single.when, has_text(cx, single.value, is_another))
                    }));
                terms.or(terms.not(whole.when), has_another)
            }),
    )
}

/// When a value is a literal that passes a test, which gets `None` for null. It is never so where
/// the value cannot be told.
fn has_text(cx: &Context, value: Value, passes: impl Fn(Option<String>) -> bool) -> Condition {
    let (eval, terms) = (cx.eval, cx.terms);
    if terms.is_literal(value) {
        return passes(terms.as_text(value)).into();
    }
    let default = inputs::by_default(eval, value);
    if matches!(eval.declared_type(value), Some(Type::Bool))
        || matches!(*terms.term(default), Term::Bool(_))
    {
        let passes_as = |truth: bool| Condition::from(passes(Some(truth.to_string())));
        let flag = eval.truth(value);
        return terms.or(
            terms.and(flag, passes_as(true)),
            terms.and(terms.not(flag), passes_as(false)),
        );
    }
    let defaults = cases::of(eval, default, Condition::ALWAYS);
    defaults
        .iter()
        .any(|case| terms.is_literal(case.value) && passes(terms.as_text(case.value)))
        .into()
}

/// When one of some texts occurs in a value, or in a policy document that it is rendered from.
fn contains(cx: &Context, whole: Case, wanted: &[String], documents_left: usize) -> Condition {
    let (eval, terms) = (cx.eval, cx.terms);
    // Splitting a value into its cases is costly, and most values hold none of the texts in any.
    if !may_contain(cx, whole.value, wanted) {
        return Condition::NEVER;
    }
    let with_defaults =
        |case: Case| cases::of(eval, inputs::by_default(eval, case.value), case.when);
    let mut ways = Vec::new();
    for case in cases::of(eval, whole.value, whole.when)
        .into_iter()
        .flat_map(with_defaults)
    {
        terms.explore(case.value, |_, term| {
            if spells_one_of(cx, term, wanted) {
                ways.push(case.when);
            }
            if let Term::Instance(block, _) = *term
                && documents_left > 0
                && cx.has_trait(eval.node(block), Trait::PolicyDocument)
            {
                for argument in cx.program.provider_arguments(eval.node(block)) {
                    let when = terms.and(
                        case.when,
                        eval.guard(argument.site.node, &argument.site.scope),
                    );
                    ways.push(contains(
                        cx,
                        Case {
                            value: eval.value(&argument.site),
                            when,
                        },
                        wanted,
                        documents_left - 1,
                    ));
                }
            }
            // What only picks an instance, or decides a test, is no part of the value.
            !matches!(term, Term::Instance(..) | Term::Not(_) | Term::Binary(..))
        });
    }
    terms.any(ways)
}

fn may_contain(cx: &Context, value: Value, wanted: &[String]) -> bool {
    let defaults = inputs::used_by(cx.eval, value)
        .into_iter()
        .filter_map(|input| cx.eval.default_of(input));
    let mut occurs = false;
    for value in [value].into_iter().chain(defaults) {
        documents::explore(cx, value, |_, term| {
            occurs |= spells_one_of(cx, term, wanted)
        });
    }
    occurs
}

/// A block's address counts as its text, since a policy is often named for what it allows.
fn spells_one_of(cx: &Context, term: &Term, wanted: &[String]) -> bool {
    let text = match term {
        Term::String(text) => text,
        Term::Instance(block, _) | Term::Instances(block) => {
            &cx.declaration(cx.eval.node(*block)).address
        }
        _ => return false,
    };
    wanted.iter().any(|wanted| text.contains(wanted))
}
