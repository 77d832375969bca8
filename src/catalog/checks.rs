//! Whether an API checks that what an argument names exists, and what the provider does then.

use super::table::Table;
use crate::terraform::Mode;

pub(super) const CHECKS: Table = Table(include_str!("data/checks.tsv"));

/// Stands for each type that an argument can name.
const ANY_TARGET: &str = "*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkCheck {
    /// The call fails while the object is missing. The provider repeats it for so long.
    Refused { retry_seconds: u32 },
    /// The API keeps the name as text.
    Accepted,
    /// There is no evidence either way.
    Unknown,
}

/// What happens when a resource is created, or read, before the object that an argument names.
pub fn check_of(mode: Mode, type_name: &str, argument: &str, target_type: &str) -> LinkCheck {
    let section = CHECKS.section(&super::key(mode, type_name));
    let row_for = |wanted: &str| {
        let mut rows = section.rows::<5>();
        rows.find(|[path, target, ..]| *path == argument && *target == wanted)
    };
    match row_for(target_type).or_else(|| row_for(ANY_TARGET)) {
        Some([_, _, "refused", seconds, _]) => LinkCheck::Refused {
            retry_seconds: seconds.parse().expect("the table is tested"),
        },
        Some(_) => LinkCheck::Accepted,
        None => LinkCheck::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_a_verdict_a_time_and_its_evidence() {
        for key in CHECKS.keys() {
            for [_, _, verdict, seconds, evidence] in CHECKS.section(key).rows() {
                assert!(matches!(verdict, "refused" | "accepted"), "{key}");
                assert!(
                    seconds.parse::<u32>().is_ok() && !evidence.is_empty(),
                    "{key}"
                );
            }
        }
    }
}
