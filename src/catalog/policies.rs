//! The statements of an AWS policy, from its JSON or from the data source that renders it.

use rustc_hash::FxHashSet;

use super::{documents, patterns};
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::evaluation::{AttributeRead, Evaluation, inputs};
use crate::terraform::program::Node;
use crate::terraform::program::site::{BlockSite, Site};
use crate::terraform::terms::{Condition, Term, Value};

const DOCUMENT_TYPE: &str = "aws_iam_policy_document";
/// The arguments in which that data source takes other documents.
const MERGED_DOCUMENTS: [&str; 4] = [
    "source_policy_documents",
    "override_policy_documents",
    "source_json",
    "override_json",
];
/// So many documents of one policy are read.
const MAX_DOCUMENTS: usize = 32;
/// S3 takes a policy for public unless one of these conditions ties it down.
const NARROWING_KEYS: [&str; 12] = [
    "aws:principalaccount",
    "aws:principalarn",
    "aws:principalorg",
    "aws:sourceaccount",
    "aws:sourcearn",
    "aws:sourceip",
    "aws:sourceorg",
    "aws:sourceowner",
    "aws:sourcevpc",
    "aws:userid",
    "s3:dataaccesspoint",
    "s3:x-amz-server-side-encryption-aws-kms-key-id",
];

/// Each value has the condition that it is in the statement, and the statement in the policy.
pub struct Statement {
    pub denies: bool,
    pub actions: Vec<Case>,
    /// Accounts, roles and users, or `*`. Services are left out.
    pub principals: Vec<Case>,
    /// The keys that its conditions test.
    condition_keys: Vec<Case>,
}

/// The statements that can be told of the policy in an argument of `user`.
pub fn statements(eval: &Evaluation, user: Node, policy: Case) -> Vec<Statement> {
    let (mut pending, mut seen, mut statements) = (vec![policy], FxHashSet::default(), Vec::new());
    while let Some(document) = pending.pop()
        && seen.len() < MAX_DOCUMENTS
    {
        if !seen.insert((document.value, document.when)) {
            continue;
        }
        match eval.as_read(document.value) {
            Some(read) if eval.program.declaration(read.node).type_name() == DOCUMENT_TYPE => {
                let source = DataSource {
                    eval,
                    read,
                    when: document.when,
                };
                statements.extend(source.statements());
                pending.extend(source.merged());
            }
            _ => statements.extend(of_text(eval, user, document)),
        }
    }
    statements
}

fn of_text(eval: &Evaluation, user: Node, policy: Case) -> Vec<Statement> {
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
            condition_keys: Vec::new(),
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
        condition_keys: (under("Condition").into_iter())
            .flat_map(|tests| cases::of_elements(eval, tests))
            .flat_map(|test| eval.members(test.value))
            .map(|entry| Case::always(entry.key.unwrap_or(entry.value)))
            .collect(),
    }
}

/// One instance of the data source, which is a part of the policy `when` a condition holds.
struct DataSource<'a> {
    eval: &'a Evaluation<'a>,
    read: AttributeRead,
    when: Condition,
}

impl DataSource<'_> {
    fn statements(&self) -> Vec<Statement> {
        let blocks = self.eval.program.nested_blocks(self.read.node, "statement");
        let statement = |block: &BlockSite| Statement {
            denies: is_deny(self.eval, &self.values(block.arguments("effect"))),
            actions: self.elements(block.arguments("actions")),
            principals: self.elements(block.arguments("principals.identifiers")),
            condition_keys: self.values(block.arguments("condition.variable")),
        };
        blocks.iter().map(statement).collect()
    }

    /// The other documents that it takes in.
    fn merged(&self) -> Vec<Case> {
        let of_argument = |name: &str| {
            let sites = self.eval.program.arguments(self.read.node, name);
            match name.ends_with("documents") {
                true => self.elements(sites),
                false => self.values(sites),
            }
        };
        MERGED_DOCUMENTS.into_iter().flat_map(of_argument).collect()
    }

    fn values(&self, sites: Vec<Site>) -> Vec<Case> {
        let (eval, read) = (self.eval, &self.read);
        let cases_at = |site: &Site| {
            let value = eval.at_instance(read.node, eval.value(site), read.key);
            cases::of(
                eval,
                value,
                eval.terms.and(self.when, eval.when_evaluated(site)),
            )
        };
        sites.iter().flat_map(cases_at).collect()
    }

    fn elements(&self, sites: Vec<Site>) -> Vec<Case> {
        let lists = self.values(sites).into_iter();
        lists
            .flat_map(|list| cases::of_elements(self.eval, list))
            .collect()
    }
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

    /// When it allows something to anybody. A condition that cannot be told is taken to narrow that.
    pub fn is_public(&self, eval: &Evaluation) -> Condition {
        let narrows = |key: &Case| {
            text(eval, key.value)
                .is_none_or(|key| NARROWING_KEYS.iter().any(|it| key.starts_with(it)))
        };
        if self.denies || self.condition_keys.iter().any(narrows) {
            return Condition::NEVER;
        }
        let is_anybody = |it: &&Case| text(eval, it.value).is_some_and(|text| text == "*");
        let anybody = self.principals.iter().filter(is_anybody);
        eval.terms.any(anybody.map(|it| it.when))
    }
}
