//! The objects that the rules on the plan report. One such finding can give way to another, as when
//! a renamed database gets its `moved` block and is still replaced, and then nothing was mended.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use crate::finding::Finding;
use crate::rules::{self, Rule};

/// Addresses by module and rule. A pull request can have tens of thousands of findings, so they are
/// never compared in pairs.
pub struct Losses<'a>(HashMap<&'a str, BTreeMap<&'a str, BTreeSet<&'a str>>>);

impl<'a> Losses<'a> {
    pub fn among(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut losses = Self(HashMap::new());
        for finding in findings.filter(|finding| stands_on_the_plan(finding)) {
            let by_rule = losses.0.entry(&finding.module).or_default();
            let addresses = by_rule.entry(&finding.rule).or_default();
            addresses.extend(finding.addresses.iter().map(String::as_str));
        }
        losses
    }

    /// Another rule on the plan that reports an object of `gone`, or something inside one.
    pub fn other_rule_about(&self, gone: &Finding) -> Option<&'a str> {
        if !stands_on_the_plan(gone) {
            return None;
        }
        for (rule, addresses) in self.0.get(gone.module.as_str())? {
            let mut objects = gone.addresses.iter();
            if *rule != gone.rule && objects.any(|object| has_within(addresses, object)) {
                return Some(rule);
            }
        }
        None
    }
}

fn stands_on_the_plan(finding: &Finding) -> bool {
    rules::find(&finding.rule).is_some_and(Rule::stands_on_the_plan)
}

/// `module.a.x.y` and `module.a[0]` lie within `module.a`, and `module.ab` does not.
fn has_within(addresses: &BTreeSet<&str>, outer: &str) -> bool {
    let has_prefix = |prefix: &str| {
        let mut from_there = addresses.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_there.next().is_some_and(|it| it.starts_with(prefix))
    };
    addresses.contains(outer)
        || has_prefix(&format!("{outer}."))
        || has_prefix(&format!("{outer}["))
}
