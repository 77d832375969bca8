//! Plans for the unit tests.

use crate::finding::plan::{Action, Change, EnvironmentPlan, Line};

/// Only an `aws_db_instance` holds data.
pub fn change(action: Action, address: &str) -> Change {
    Change {
        address: address.into(),
        action,
        previous_address: None,
        holds_data: address.starts_with("aws_db_instance"),
        cause: "`name` changes".into(),
        line: Some(Line {
            file: "app/main.tf".into(),
            number: 7,
        }),
    }
}

pub fn many(count: usize, action: Action, block: &str) -> Vec<Change> {
    let instance = |index| change(action, &format!("{block}[{index}]"));
    (0..count).map(instance).collect()
}

pub fn environment(name: &str, changes: Vec<Change>) -> EnvironmentPlan {
    EnvironmentPlan {
        name: name.into(),
        root: "app".into(),
        changes,
        ..EnvironmentPlan::default()
    }
}
