use crate::{NOTHING, Project, fault_in, faulty};

/// Its second line is a note, with a fix.
const REDUNDANT: &str = "resource \"terraform_data\" \"b\" {\n  depends_on = [terraform_data.a]\n  \
                         input      = terraform_data.a.id\n}\n\
                         resource \"terraform_data\" \"a\" {}\n";
const COMMANDS: [&str; 2] = ["check", "review --working-tree"];

fn with_a_warning_and_a_note() -> Project {
    let project = faulty(&["a"]);
    project.checkout.write(&[("b/main.tf", REDUNDANT)]);
    project
}

#[test]
fn lesser_findings_are_only_counted_and_do_not_fail_the_run() {
    let project = with_a_warning_and_a_note();
    for command in COMMANDS {
        assert_eq!(project.findings(command).len(), 2);
        let warnings = format!("{command} --min-severity warning");
        assert_eq!(project.findings(&warnings), [fault_in("a/")]);
        let run = project.run(&warnings);
        let summary = format!("1 below --min-severity. `firstapply {warnings} --fix` fixes 1.");
        assert!(run.status == 1 && run.stdout.contains(&summary), "{run:?}");
        for format in ["github", "sarif"] {
            let report = project.run(&format!("{warnings} --format {format}")).stdout;
            assert!(report.contains("a/policy.tf") && !report.contains("b/main.tf"));
        }

        let errors = project.run(&format!("{command} --min-severity error --format json"));
        assert_eq!((errors.status, errors.findings().len()), (0, 0));
        assert_eq!(errors.json()["below_min_severity"], 2);
    }
}

#[test]
fn lesser_findings_are_not_fixed() {
    for command in COMMANDS {
        let project = with_a_warning_and_a_note();
        let diff = project.run(&format!("{command} --min-severity warning --diff"));
        assert!(diff.stdout.contains("a/policy.tf") && !diff.stdout.contains("b/main.tf"));
        project.run(&format!("{command} --min-severity warning --fix"));
        assert_eq!(
            project.findings(command),
            ["b/main.tf:2 redundant-depends-on"]
        );
        project.run(&format!("{command} --fix"));
        assert_eq!(project.findings(command), NOTHING);
    }
}
