//! What holds for every rule: the limits, and that no secret is shown.

use std::sync::Arc;

use super::testing::{Files, findings_of};
use super::{Options, Report, check, review};
use crate::settings::Settings;
use crate::terraform::tree::{ModuleFetcher, Overlay, RemoteModule};

/// Serves one module for every source.
struct Remote {
    main: String,
    private: bool,
}

impl ModuleFetcher for Remote {
    fn fetch(&self, source: &str, _: Option<&str>) -> Result<RemoteModule, String> {
        Ok(RemoteModule {
            tree: Arc::new(Overlay::of(&[("main.tf", &self.main)])),
            folder: String::new(),
            label: source.to_owned(),
            private: self.private,
        })
    }
}

const CALL: &str = "module \"m\" {\n  source = \"acme/m/aws\"\n}\n";
const SECRET_OUTPUT: &str = "output \"token\" {\n  value = \"hunter2\"\n}\n";

/// With `CALL` in front of the source. A base makes it a review.
fn report_with(remote: &Remote, base: Option<&str>, head: &str) -> Report {
    let settings = Settings::default();
    let options = Options {
        fetcher: Some(remote),
        ..Options::new(&settings)
    };
    let tree = |text: &str| Overlay::of(&[("main.tf", &format!("{CALL}{text}"))]);
    match base {
        Some(base) => review(&tree(base), &tree(head), options).introduced,
        None => check(&tree(head), options),
    }
}

/// The finding shows the secret while the module is public, and is still there once it is not.
#[track_caller]
fn assert_kept_secret(module: &str, base: Option<&str>, head: &str) {
    let says_it = |main: String, private| {
        let report = report_with(&Remote { main, private }, base, head);
        // A sensitive value may make an expression fail as well.
        let asked_for = report
            .findings
            .iter()
            .filter(|it| it.rule != "failing-expression");
        assert_eq!(asked_for.count(), 1, "{report:#?}");
        let all = serde_json::to_string(&report).unwrap();
        all.to_lowercase().contains("hunter")
    };
    assert!(says_it(module.into(), false));
    assert!(!says_it(module.into(), true));
    if module == SECRET_OUTPUT {
        let marked = module.replace("  value", "  sensitive = true\n  value");
        assert!(!says_it(marked, false));
        let wrapped = module.replace("\"hunter2\"", "sensitive(\"hunter2\")");
        assert!(!says_it(wrapped, false));
    }
}

#[test]
fn a_repeated_key_is_not_shown_if_it_comes_from_a_secret() {
    for key in [
        "module.m.token",
        "upper(module.m.token)",
        "[module.m][0].token",
        "\"a-${module.m.token}\"",
    ] {
        for value in [
            format!("{{ for k in [{key}, {key}] : k => 1 }}"),
            format!("{{ ({key}) = 1, ({key}) = 2 }}"),
        ] {
            for holder in ["locals {", "module \"other\" {\n  source = \"./other\""] {
                let main = format!("{holder}\n  a = {value}\n}}\n");
                assert_kept_secret(SECRET_OUTPUT, None, &main);
            }
        }
    }
}

fn indexed_if(test: &str) -> String {
    format!(
        "variable \"v\" {{}}\nresource \"terraform_data\" \"a\" {{\n  count = {test} ? 1 : 0\n}}\n\
         output \"id\" {{\n  value = terraform_data.a[0].id\n}}\n"
    )
}

#[test]
fn a_condition_does_not_show_a_secret() {
    for test in [
        "var.v == module.m.token",
        "var.v[module.m.token]",
        "var.v.a == \"${var.v.b}-${module.m.token}\"",
    ] {
        assert_kept_secret(SECRET_OUTPUT, None, &indexed_if(test));
    }
}

#[test]
fn a_validation_does_not_show_a_secret() {
    let other = "variable \"w\" {\n  validation {\n    \
                 condition = var.v || var.w == module.m.token\n  }\n}\n";
    assert_kept_secret(SECRET_OUTPUT, None, &(indexed_if("var.v") + other));
}

#[test]
fn the_values_that_a_sensitive_variable_allows_are_not_shown() {
    let variable = "variable \"k\" {\n  sensitive = true\n  validation {\n    \
                    condition = contains([\"hunter2\", \"x\"], var.k)\n  }\n}\n";
    let findings = findings_of(&[("main.tf", &(indexed_if("var.k == \"x\"") + variable))]);
    assert!(findings[0].message.contains("(hidden)"), "{findings:#?}");
}

#[test]
fn sensitive_in_a_resource_hides_its_argument_and_no_other() {
    let main = "locals {\n  key = \"hunter2\"\n}\nresource \"acme_a\" \"a\" {\n  \
                keys = { (sensitive(local.key)) = 1, (sensitive(local.key)) = 2 }\n  \
                tags = { Name = 1, Name = 2 }\n}\n";
    let findings = findings_of(&[("main.tf", main)]);
    assert!(findings[0].message.starts_with("The first `(hidden)`"));
    assert!(findings[1].message.starts_with("The first `Name`"));
}

#[test]
fn a_moved_block_is_not_offered_with_a_secret_key() {
    let single = "resource \"aws_sqs_queue\" \"a\" {\n}\n";
    let keyed = single.replace('}', "  for_each = toset([module.m.token])\n}");
    assert_kept_secret(SECRET_OUTPUT, Some(single), &keyed);
}

#[test]
fn the_source_of_a_private_module_is_not_quoted() {
    let policy = "resource \"aws_iam_role_policy\" \"a\" {\n  role = \"hunter2\"\n}\n";
    let role = "resource \"aws_iam_role\" \"a\" {\n  name = local.name\n}\n\
                locals {\n  name = \"hunter2\"\n}\n";
    assert_kept_secret(policy, None, role);
}

#[test]
fn what_a_caller_passes_to_a_sensitive_variable_is_secret() {
    let module = "variable \"token\" {\n  sensitive = true\n}\n\
                  output \"token\" {\n  value = var.token\n}\n";
    let main = "module \"m\" {\n  source = \"./m\"\n  token = \"hunter2\"\n}\n".to_owned()
        + &indexed_if("var.v == module.m.token");
    let findings = findings_of(&[("main.tf", &main), ("m/main.tf", module)]);
    assert!(findings[0].message.contains("`var.v != (hidden)`"));
}

#[test]
fn what_is_written_in_the_open_is_shown_beside_a_secret() {
    let remote = Remote {
        main: SECRET_OUTPUT.into(),
        private: true,
    };
    let main = indexed_if("var.v.tier == \"prod\" && module.m.token != \"\"");
    let message = &report_with(&remote, None, &main).findings[0].message;
    assert!(message.contains("`var.v.tier != \"prod\"`"), "{message}");
}

#[test]
fn a_secret_that_cannot_reach_a_value_hides_nothing_and_changes_no_fingerprint() {
    let queue = "locals {\n  app = \"shop\"\n}\nresource \"aws_sqs_queue\" \"a\" {\n  \
                 policy = var.from_ci\n  \
                 tags = { (\"${local.app}-a\") = 1, (\"${local.app}-a\") = 2 }\n}\n\
                 variable \"from_ci\" {\n  sensitive = true\n}\n";
    let provider = "variable \"key\" {\n  sensitive = true\n  default = \"hunter2\"\n}\n\
                    provider \"aws\" {\n  secret_key = var.key\n}\n";
    let findings = findings_of(&[("main.tf", queue), ("provider.tf", provider)]);
    assert!(findings[0].message.contains("`shop-a`"), "{findings:#?}");
}

#[test]
fn a_fingerprint_stays_when_a_value_becomes_sensitive() {
    let [open, secret] = ["\"shop\"", "sensitive(\"shop\")"].map(|app| {
        let key = "(\"${local.app}-${var.v}\")";
        let main = format!(
            "variable \"v\" {{}}\nlocals {{\n  app = {app}\n  a = {{ {key} = 1, {key} = 2 }}\n}}\n"
        );
        findings_of(&[("main.tf", &main)]).remove(0)
    });
    assert!(open.message.contains("shop") && !secret.message.contains("shop"));
    assert_eq!(open.fingerprint, secret.fingerprint);
}

#[test]
fn the_sources_that_a_private_module_calls_are_not_listed() {
    let says_it = |private| {
        let main = "module \"inner\" {\n  source = \"./hunter2\"\n}\n".to_owned();
        let report = report_with(&Remote { main, private }, None, "");
        assert_eq!(report.skipped.len(), 1);
        format!("{report:?}").contains("hunter2")
    };
    assert!(says_it(false) && !says_it(true));
}

/// The reason for which the root is skipped, beside a small module that is still analysed.
fn refusal(files: Files) -> String {
    let small = ("small/main.tf", "locals {\n  a = { k = 1, k = 2 }\n}\n");
    let tree = Overlay::of(&[files, &[small]].concat());
    let mut report = check(&tree, Options::new(&Settings::default()));
    assert_eq!(report.findings.len(), 1);
    assert_eq!(report.skipped.len(), 1, "{:?}", report.skipped);
    report.skipped.remove(0).reason
}

#[test]
fn expressions_that_would_overflow_the_stack_are_refused() {
    let splats = "[*]".repeat(500);
    let mut main = indexed_if("length(local.a0) > 0") + "locals {\n  a100 = 0\n";
    for n in 0..100 {
        main += &format!("  a{n} = var.v{splats}[local.a{}]\n", n + 1);
    }
    assert_eq!(
        refusal(&[("main.tf", &(main + "}\n"))]),
        "it is past the limit of 20000 expressions that each need the next"
    );
}

#[test]
fn a_file_of_very_many_short_parts_is_refused() {
    let main = format!("locals {{\n  a = [{}]\n}}\n", "1,".repeat(500_000));
    assert_eq!(
        refusal(&[("main.tf", &main)]),
        "it is past the limit of 500000 brackets, commas and operators in a file"
    );
    let as_text = format!("# {}\nlocals {{\n  a = \"{0}\"\n}}\n", "1,".repeat(500_000));
    assert_eq!(findings_of(&[("main.tf", &as_text)]).len(), 0);
}
