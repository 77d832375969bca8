//! What an order's paths and conditions come to on one resource.

use rustc_hash::FxHashSet;

use crate::catalog::orders::{Condition, Path, Test};
use crate::terraform::Mode;
use crate::terraform::config::{Config, Node};
use crate::terraform::site::Site;
use crate::terraform::syntax::{Body, Operator, Scope, Span};
use crate::terraform::term::{Possible, Spelling, Term, Value};

/// How many policy documents deep a text is looked for, where one is merged from others.
const MAX_DOCUMENT_DEPTH: usize = 3;

/// One value that a path can have.
#[derive(Clone, Copy)]
pub struct Reading {
    pub value: Value,
    pub when: Value,
    /// The argument that the path starts at.
    pub span: Span,
}

/// The whole value of each argument at the end of the paths.
fn wholes(config: &Config, node: Node, paths: &[Path]) -> Vec<Reading> {
    let mut found = Vec::new();
    for path in paths {
        let mut readings = arguments(config, node, &path.steps);
        for hop in &path.hops {
            let mut beyond = Vec::new();
            for from in readings.iter().flat_map(|reading| cases(config, *reading)) {
                for read in config.reads(from.value) {
                    let item = config.item(read.node);
                    if item
                        .mode()
                        .is_some_and(|mode| hop.through.matches(mode, item.type_name()))
                    {
                        let here = |value| config.at_instance(read.node, value, read.key);
                        beyond.extend(arguments(config, read.node, &hop.steps).into_iter().map(
                            |to| Reading {
                                value: here(to.value),
                                when: config.and(from.when, here(to.when)),
                                span: from.span,
                            },
                        ));
                    }
                }
            }
            readings = beyond;
        }
        found.extend(readings);
    }
    found
}

/// Each single value at the end of the paths: one for each branch and element.
pub fn readings(config: &Config, node: Node, paths: &[Path]) -> Vec<Reading> {
    wholes(config, node, paths)
        .into_iter()
        .flat_map(|whole| cases(config, whole))
        .collect()
}

/// The argument at a path or, if the path names a block, every argument in it.
fn arguments(config: &Config, node: Node, steps: &[String]) -> Vec<Reading> {
    let path = steps.join(".");
    let mut sites = config.arguments(node, &path);
    for block in config.blocks(node, &path) {
        collect_sites(node, block.body, &block.scope, &mut sites);
    }
    let read = |site: &Site| Reading {
        value: config.value(site),
        when: config.guard(node, &site.scope),
        span: site.expr.span,
    };
    sites.iter().map(read).collect()
}

fn collect_sites<'a>(node: Node, body: &'a Body, scope: &Scope<'a>, sites: &mut Vec<Site<'a>>) {
    sites.extend(body.arguments.iter().map(|argument| Site {
        node,
        expr: &argument.value,
        scope: scope.clone(),
    }));
    for (inner, scope) in body.blocks.iter().filter_map(|block| scope.enter(block)) {
        collect_sites(node, inner, &scope, sites);
    }
}

fn cases(config: &Config, whole: Reading) -> Vec<Reading> {
    let split = |value, when| config.possible(value, when, Spelling::References);
    let mut found = Vec::new();
    for case in split(whole.value, whole.when) {
        if config.is_list(case.value) || config.is_set(case.value) {
            let members = config.members(case.value);
            found.extend(
                members
                    .into_iter()
                    .flat_map(|member| split(member.value, config.and(case.when, member.when))),
            );
        } else {
            found.push(case);
        }
    }
    found
        .into_iter()
        .map(|Possible { value, when }| Reading {
            value,
            when,
            span: whole.span,
        })
        .collect()
}

/// Visits the parts of a value, and those of the policy documents that it is made of.
pub fn explore_documents(config: &Config, value: Value, mut visit: impl FnMut(Value, &Term)) {
    let (mut pending, mut documents) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        config.explore(value, |part, term| {
            visit(part, term);
            if let Term::Instance(node, _) | Term::Instances(node) = *term
                && is_policy_document(config, node)
                && documents.insert(node)
            {
                pending.extend(
                    document_sites(config, node)
                        .iter()
                        .map(|site| config.value(site)),
                );
            }
            true
        });
    }
}

fn document_sites(config: &Config, document: Node) -> Vec<Site<'_>> {
    let (body, mut sites) = (config.item(document).body(), Vec::new());
    collect_sites(document, body, &Scope::default(), &mut sites);
    let meta =
        ["count", "for_each", "depends_on"].map(|name| body.value(name).map(|value| value.span));
    sites.retain(|site| !meta.contains(&Some(site.expr.span)));
    sites
}

pub fn is_policy_document(config: &Config, node: Node) -> bool {
    let item = config.item(node);
    item.mode() == Some(Mode::Data)
        && matches!(
            item.type_name(),
            "aws_iam_policy_document" | "google_iam_policy"
        )
}

/// When a resource meets a condition.
pub fn meets(config: &Config, node: Node, condition: &Condition) -> Value {
    let paths = &condition.paths;
    let holds = match &condition.test {
        Test::Set => is_set(config, node, paths),
        Test::Is(wanted) if condition.negated => return is_none_of(config, node, paths, wanted),
        Test::Is(wanted) => {
            let is_wanted = |value| {
                has_text(config, value, |text| {
                    text.is_some_and(|text| wanted.contains(&text))
                })
            };
            config.any(
                readings(config, node, paths)
                    .into_iter()
                    .map(|case| config.and(case.when, is_wanted(case.value))),
            )
        }
        Test::Contains(wanted) => {
            let wholes = wholes(config, node, paths).into_iter();
            config.any(
                wholes.map(|whole| {
                    contains(config, whole.value, whole.when, wanted, MAX_DOCUMENT_DEPTH)
                }),
            )
        }
    };
    if condition.negated {
        config.not(holds)
    } else {
        holds
    }
}

fn is_set(config: &Config, node: Node, paths: &[Path]) -> Value {
    let own = paths.iter().filter(|path| path.hops.is_empty());
    let blocks = own
        .flat_map(|path| config.blocks(node, &path.steps.join(".")))
        .map(|block| config.guard(node, &block.scope));
    let values = wholes(config, node, paths).into_iter().flat_map(|whole| {
        config
            .possible(whole.value, whole.when, Spelling::References)
            .into_iter()
            .map(|case| {
                let usual = config.by_default(case.value);
                let has_value = match &*config.term(usual) {
                    Term::Null | Term::Error => config.not(config.truth(config.binary(
                        Operator::Eq,
                        case.value,
                        Value::NULL,
                    ))),
                    Term::Bool(_) => config.truth(case.value),
                    Term::String(_) | Term::Tuple(_) | Term::Object(_)
                        if config.non_empty(usual) == Value::FALSE =>
                    {
                        config.non_empty(case.value)
                    }
                    _ => Value::TRUE,
                };
                config.and(case.when, has_value)
            })
    });
    config.any(blocks.chain(values))
}

fn is_none_of(config: &Config, node: Node, paths: &[Path], unwanted: &[String]) -> Value {
    let is_other = |value| {
        has_text(config, value, |text| {
            text.is_none_or(|text| !unwanted.contains(&text))
        })
    };
    config.all(wholes(config, node, paths).into_iter().map(|whole| {
        let others = cases(config, whole)
            .into_iter()
            .map(|case| config.and(case.when, is_other(case.value)));
        config.or(config.not(whole.when), config.any(others))
    }))
}

/// When a value is a literal that passes a test, which gets None for null. False where that cannot be told.
fn has_text(config: &Config, value: Value, test: impl Fn(Option<String>) -> bool) -> Value {
    if config.is_literal(value) {
        return Value::of(test(config.as_text(value)));
    }
    let usual = config.by_default(value);
    if config.declared_type(value) == Some("bool") || matches!(*config.term(usual), Term::Bool(_)) {
        let passes = |truth: bool| Value::of(test(Some(truth.to_string())));
        let flag = config.truth(value);
        return config.or(
            config.and(flag, passes(true)),
            config.and(config.not(flag), passes(false)),
        );
    }
    let defaults = config.possible(usual, Value::TRUE, Spelling::References);
    Value::of(
        defaults
            .iter()
            .any(|case| config.is_literal(case.value) && test(config.as_text(case.value))),
    )
}

/// When one of some texts occurs in a value.
fn contains(config: &Config, value: Value, when: Value, wanted: &[String], depth: usize) -> Value {
    let occurs = |term: &Term| {
        let text = match term {
            Term::String(text) => text,
            Term::Instance(node, _) | Term::Instances(node) => &config.item(*node).address,
            _ => return false,
        };
        wanted.iter().any(|wanted| text.contains(wanted))
    };
    // Splitting a value into its cases is costly, and most values hold none of the texts in any case.
    let mut is_anywhere = false;
    let defaults = config
        .inputs_in(value)
        .into_iter()
        .filter_map(|input| config.default_of(input));
    for value in [value].into_iter().chain(defaults) {
        explore_documents(config, value, |_, term| is_anywhere |= occurs(term));
    }
    if !is_anywhere {
        return Value::FALSE;
    }
    let split = |value, when| config.possible(value, when, Spelling::References);
    let mut ways = Vec::new();
    for case in split(value, when)
        .into_iter()
        .flat_map(|case| split(config.by_default(case.value), case.when))
    {
        config.explore(case.value, |_, term| {
            ways.extend(occurs(term).then_some(case.when));
            match *term {
                Term::Instance(node, _) if depth > 0 && is_policy_document(config, node) => {
                    let parts = document_sites(config, node).into_iter();
                    ways.extend(parts.map(|site| {
                        let when = config.and(case.when, config.guard(node, &site.scope));
                        contains(config, config.value(&site), when, wanted, depth - 1)
                    }));
                    false
                }
                // What only picks an instance is no part of the value.
                Term::Instance(..) | Term::Not(_) | Term::Binary(..) => false,
                _ => true,
            }
        });
    }
    config.any(ways)
}
