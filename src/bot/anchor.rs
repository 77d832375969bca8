//! Where in the diff a finding's comment goes.

use crate::finding::{Finding, Place};
use crate::git::Diff;

/// A longer place is marked by one line, so that the comment stays on the screen.
const MAX_MARKED_LINES: u32 = 6;

#[derive(Debug, PartialEq)]
pub struct Anchor<'a> {
    pub path: &'a str,
    pub lines: (u32, u32),
    /// The whole fix replaces exactly these lines, and GitHub can apply it.
    pub suggests: bool,
}

impl Anchor<'_> {
    pub fn covers(&self, place: &Place) -> bool {
        self.path == place.file && self.lines.0 <= place.end_line && place.line <= self.lines.1
    }
}

/// At the fix, else at the fault, else at the changed line that causes it. An `older` finding has
/// no such line.
pub fn anchor<'a>(finding: &'a Finding, older: bool, diff: &Diff) -> Option<Anchor<'a>> {
    if let Some([edit]) = finding.fix.as_ref().map(|fix| fix.edits.as_slice())
        && diff
            .file(&edit.file)
            .is_some_and(|file| file.takes_suggestion(edit.line, edit.end_line()))
    {
        return Some(Anchor {
            path: &edit.file,
            lines: (edit.line, edit.end_line()),
            suggests: true,
        });
    }
    let at = |place: &'a Place, lines| Anchor {
        path: &place.file,
        lines,
        suggests: false,
    };
    let changed = |place: &'a Place, (first, last)| {
        diff.file(&place.file)?
            .changed_line_within(first, last)
            .map(|line| at(place, (line, line)))
    };
    let fault = &finding.place;
    let shown = |first, last| {
        diff.file(&fault.file)?
            .shows(first, last)
            .then(|| at(fault, (first, last)))
    };
    let own = shown(fault.line, fault.end_line)
        .filter(|_| fault.end_line - fault.line < MAX_MARKED_LINES);
    let own = own
        .or_else(|| changed(fault, (fault.line, fault.end_line)))
        .or_else(|| shown(fault.line, fault.line));
    if own.is_some() || older {
        return own;
    }
    let cause = finding
        .related
        .iter()
        .find_map(|place| changed(place, (place.line, place.end_line)));
    cause.or_else(|| {
        [fault]
            .into_iter()
            .chain(&finding.related)
            .find_map(|place| changed(place, place.block_lines))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::samples::{diff, finding, place, with_fix};

    fn placed(finding: &Finding, older: bool, diff: &Diff) -> Option<((u32, u32), bool)> {
        anchor(finding, older, diff).map(|anchor| (anchor.lines, anchor.suggests))
    }

    #[test]
    fn suggests_only_a_whole_fix_that_github_can_apply() {
        let (fault, change) = (finding("m", "a", 11), diff(10, " +-+ "));
        assert_eq!(
            placed(&with_fix(fault.clone(), &[12], "new"), false, &change),
            Some(((12, 12), true))
        );
        assert_eq!(
            placed(&with_fix(fault.clone(), &[11, 13], "new"), false, &change),
            Some(((11, 11), false))
        );
        assert_eq!(
            placed(&with_fix(fault.clone(), &[40], "new"), false, &change),
            Some(((11, 11), false))
        );
        let mut over_deletion = with_fix(fault, &[11], "new");
        over_deletion.fix.as_mut().unwrap().edits[0]
            .old
            .push("old".into());
        assert_eq!(
            placed(&over_deletion, false, &change),
            Some(((11, 11), false))
        );
    }

    #[test]
    fn falls_back_on_the_changed_line_that_causes_it() {
        let change = diff(10, " + ");
        let caused = |line| Finding {
            related: vec![place("m/main.tf", line)],
            ..finding("n", "a", 5)
        };
        assert_eq!(placed(&caused(11), false, &change), Some(((11, 11), false)));
        assert_eq!(placed(&caused(9), false, &change), Some(((11, 11), false)));
        assert_eq!(placed(&caused(30), false, &change), None);
        assert_eq!(placed(&caused(11), true, &change), None);
    }
}
