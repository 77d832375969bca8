//! A line that replaces an object also runs the old races of its creation again. The replacement is
//! the news, and if the author takes it back they are gone too.

use std::collections::BTreeSet;

use super::without_ignored;
use crate::analysis::analyser::Analyser;
use crate::analysis::placing::{Placed, SharedCause};
use crate::rules::Excuse;
use crate::rules::planned::{forced_replacement, replacement_conflict};

pub fn excuse(head: &Analyser, planned: &[Placed], new: &mut [&mut Placed]) {
    let settings = head.options.settings;
    let rules = [forced_replacement::RULE.id, replacement_conflict::RULE.id];
    let replacements = planned
        .iter()
        .filter(|it| it.gets_a_comment() && rules.contains(&&*it.finding.rule));
    // An author who ignores the replacement goes ahead with it, and so meets the race.
    let replacements = without_ignored(head, replacements);
    let places = replacements.iter().map(|it| &it.finding.place);
    let lines = BTreeSet::from_iter(places.map(|it| (it.file.clone(), it.line)));
    for placed in new {
        if let Some(SharedCause::SetsOff(_)) = placed.shared_cause
            && let Some(cause) = placed.causes.first()
            && let line = cause.file.line_of(cause.span.start)
            && lines.contains(&(cause.file.path.clone(), line))
        {
            placed.excuse(settings, Excuse::FollowsAReplacement);
        }
    }
}
