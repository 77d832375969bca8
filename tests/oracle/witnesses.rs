//! The inputs that a finding names really fail the plan, and the fix really passes it.

use crate::faults::{FLAGS, computed_repetition, optional_index};
use crate::seeds;
use crate::workspace::{Files, Finding, Workspace};

/// The flags that the message sets, as arguments for Terraform. The others keep their defaults.
fn witness(finding: &Finding) -> Vec<String> {
    let settings = FLAGS.iter().flat_map(|flag| [(flag, true), (flag, false)]);
    let named = settings
        .filter(|(flag, value)| finding.message.contains(&format!("`var.{flag} = {value}`")));
    named
        .map(|(flag, value)| format!("-var={flag}={value}"))
        .collect()
}

fn plan(workspace: &Workspace, settings: &[String]) -> Result<String, String> {
    workspace.try_terraform(
        &["plan"]
            .into_iter()
            .chain(settings.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    )
}

fn witnesses_hold(rule: &str, generate: fn(u64, &str) -> Files, errors: &[&str]) {
    let (mut found, mut fixed) = (0, 0);
    for seed in seeds(40) {
        let workspace = Workspace::new(&generate(seed, ""));
        for finding in workspace.findings_of(rule) {
            let settings = witness(&finding);
            let outcome = plan(&workspace, &settings);
            let is_foreseen = outcome
                .as_ref()
                .is_err_and(|said| errors.iter().any(|error| said.contains(error)));
            assert!(
                is_foreseen,
                "seed {seed}: {}\nbut: {outcome:?}\n{}",
                finding.message,
                workspace.text()
            );
            found += 1;
            if finding.fixable {
                workspace.fix();
                for settings in [&settings[..], &[]] {
                    let error = plan(&workspace, settings).err();
                    assert_eq!(
                        error,
                        None,
                        "seed {seed}: the fix fails with {settings:?}\n{}",
                        workspace.text()
                    );
                }
                fixed += 1;
            }
        }
    }
    assert!(
        found >= 8 && fixed >= 1,
        "too few to show anything: {found} found, {fixed} fixed"
    );
}

#[test]
fn an_unguarded_index_fails_the_plan_until_it_is_fixed() {
    witnesses_hold(
        "unguarded-index",
        optional_index,
        &["Invalid index", "cannot use element function"],
    );
}

#[test]
fn an_unknown_count_fails_the_plan_until_it_is_fixed() {
    witnesses_hold(
        "unknown-count",
        computed_repetition,
        &["cannot be determined until apply"],
    );
}
