//! The hidden first line by which the App knows what it has posted. Old comments hold these, so
//! they must not change.
//!
//! Only the first line counts: further down, a comment quotes users' code.

use crate::store::{Status, StoredCommand};

const STATES: [(Status, &str); 3] = [
    (Status::Open, "open"),
    (Status::Fixed, "fixed"),
    (Status::Ignored, "ignored"),
];

pub fn thread(status: Status, fingerprint: &str) -> String {
    let (_, state) = STATES
        .iter()
        .find(|(each, _)| *each == status)
        .expect("every status has a name");
    format!("<!-- firstapply:{state} {fingerprint} -->")
}

pub fn read_thread(body: &str) -> Option<(Status, &str)> {
    let (state, fingerprint) = body
        .lines()
        .next()?
        .strip_prefix("<!-- firstapply:")?
        .strip_suffix(" -->")?
        .split_once(' ')?;
    STATES
        .iter()
        .find(|(_, name)| *name == state)
        .map(|(status, _)| (*status, fingerprint))
}

pub fn review(key: &str) -> String {
    format!("<!-- firstapply:review {key} -->")
}

pub fn reply(command: &StoredCommand) -> String {
    format!(
        "<!-- firstapply:reply {}-{} -->",
        command.comment_id, command.position
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_the_first_line() {
        let body = format!(
            "{}\r\nText\n{}",
            thread(Status::Ignored, "abc"),
            thread(Status::Fixed, "def")
        );
        assert_eq!(read_thread(&body), Some((Status::Ignored, "abc")));
        assert_eq!(read_thread(&format!("Quoted:\n{body}")), None);
        assert_eq!(read_thread(&review("abc")), None);
    }
}
