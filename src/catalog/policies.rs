//! The statements of an AWS policy, from its JSON or from the data source that renders it.

use super::{documents, patterns};
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::evaluation::{AttributeRead, Evaluation, inputs};
use crate::terraform::program::Node;
use crate::terraform::terms::{Condition, Term, Value};

const DOCUMENT_TYPE: &str = "aws_iam_policy_document";
/// The arguments in which that data source takes other documents.
const MERGED_DOCUMENTS: [&str; 4] = [
    "source_policy_documents",
    "override_policy_documents",
    "source_json",
    "override_json",
];
const MAX_MERGE_DEPTH: usize = 3;

/// Each value has the condition that it is in the statement, and the statement in the policy.
pub struct Statement {
    pub denies: bool,
    pub actions: Vec<Case>,
    /// Accounts, roles and users, or `*`. Services are left out.
    pub principals: Vec<Case>,
    pub has_condition: bool,
}

/// The statements that can be told of the policy in an argument of `user`.
pub fn statements(eval: &Evaluation, user: Node, policy: Case) -> Vec<Statement> {
    statements_to_depth(eval, user, policy, MAX_MERGE_DEPTH)
}

fn statements_to_depth(
    eval: &Evaluation,
    user: Node,
    policy: Case,
    depth: usize,
) -> Vec<Statement> {
    if let Some(read) = eval.as_read(policy.value)
        && eval.program.declaration(read.node).type_name() == DOCUMENT_TYPE
    {
        return of_data_source(eval, &read, policy.when, depth);
    }
    // A whole policy that is an input is the caller's to write, and may allow anybody.
    if matches!(*eval.terms.term(policy.value), Term::Input(_)) {
        let anybody = Case {
            value: eval.terms.string("*"),
            ..policy
        };
        return vec![Statement {
            denies: false,
            actions: Vec::new(),
            principals: vec![anybody],
            has_condition: false,
        }];
    }
    let whole = documents::decode(eval, user, policy).into_iter();
    let whole = whole.flat_map(|whole| cases::of(eval, whole.value, whole.when));
    let all = whole.flat_map(|whole| documents::under(eval, whole, "Statement"));
    all.map(|statement| of_json(eval, statement)).collect()
}

fn of_json(eval: &Evaluation, statement: Case) -> Statement {
    let under = |key| documents::under(eval, statement, key);
    let accounts_in = |principal: Case| match *eval.terms.term(principal.value) {
        Term::String(_) => vec![principal],
        _ => documents::under(eval, principal, "AWS"),
    };
    Statement {
        denies: is_deny(eval, &under("Effect")),
        actions: under("Action"),
        principals: under("Principal")
            .into_iter()
            .flat_map(accounts_in)
            .collect(),
        has_condition: !under("Condition").is_empty(),
    }
}

fn of_data_source(
    eval: &Evaluation,
    read: &AttributeRead,
    when: Condition,
    depth: usize,
) -> Vec<Statement> {
    let (program, terms) = (eval.program, eval.terms);
    let singles = |sites: Vec<_>, is_list: bool| {
        let mut singles = Vec::new();
        for site in &sites {
            let value = eval.at_instance(read.node, eval.value(site), read.key);
            let when = terms.and(when, eval.when_evaluated(site));
            singles.extend(match is_list {
                true => cases::of_elements(eval, Case { value, when }),
                false => cases::of(eval, value, when),
            });
        }
        singles
    };
    let mut statements = Vec::new();
    for block in program.nested_blocks(read.node, "statement") {
        statements.push(Statement {
            denies: is_deny(eval, &singles(block.arguments("effect"), false)),
            actions: singles(block.arguments("actions"), true),
            principals: singles(block.arguments("principals.identifiers"), true),
            has_condition: !block.arguments("condition.test").is_empty(),
        });
    }
    for argument in MERGED_DOCUMENTS.into_iter().filter(|_| depth > 0) {
        let sites = program.arguments(read.node, argument);
        for merged in singles(sites, argument.ends_with("documents")) {
            statements.extend(statements_to_depth(eval, read.node, merged, depth - 1));
        }
    }
    statements
}

fn is_deny(eval: &Evaluation, effects: &[Case]) -> bool {
    let is_deny = |effect: &Case| text(eval, effect.value).is_some_and(|text| text == "deny");
    !effects.is_empty() && effects.iter().all(is_deny)
}

/// In lower case, with each input at its default.
fn text(eval: &Evaluation, value: Value) -> Option<String> {
    let text = eval.terms.as_text(inputs::by_default(eval, value))?;
    Some(text.to_lowercase())
}

impl Statement {
    /// When it allows an action that starts as one of the `wanted` does.
    pub fn allows_one_of(&self, eval: &Evaluation, wanted: &[String]) -> Condition {
        let covers = |action: &str, wanted: &String| {
            let wanted = wanted.to_lowercase();
            action.starts_with(&wanted) || patterns::matches(action, &wanted)
        };
        let is_wanted = |action: &&Case| {
            let action = text(eval, action.value);
            action.is_some_and(|action| wanted.iter().any(|wanted| covers(&action, wanted)))
        };
        let allowed = self.actions.iter().filter(|_| !self.denies);
        eval.terms.any(allowed.filter(is_wanted).map(|it| it.when))
    }

    /// When it allows something to anybody. Any condition is taken to narrow that.
    pub fn is_public(&self, eval: &Evaluation) -> Condition {
        if self.denies || self.has_condition {
            return Condition::NEVER;
        }
        let is_anybody = |it: &&Case| text(eval, it.value).is_some_and(|text| text == "*");
        let anybody = self.principals.iter().filter(is_anybody);
        eval.terms.any(anybody.map(|it| it.when))
    }
}
