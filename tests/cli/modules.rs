//! Remote modules, from hosts on loopback.

use crate::testing::{Host, TOKEN};
use crate::{NOTHING, Project, ROLE, Run, text};

const MODULE: &str =
    "variable \"role\" {}\n\nresource \"aws_iam_role_policy\" \"this\" {\n  role = var.role\n}\n";
const ON_THE_CALLERS_LINE: [&str; 1] = ["main.tf:5 missing-dependency"];

fn caller(source: &str, more: &str) -> String {
    format!("{ROLE}module \"policy\" {{\n  role = \"app\"\n  source = \"{source}\"\n{more}}}\n")
}

fn fetching(host: &Host) -> String {
    format!("--fetch-modules --module-hosts {}", host.address)
}

#[test]
fn fetches_only_when_asked_and_only_from_allowed_hosts() {
    let host = Host::start();
    host.repository("policy.git")
        .commit(&[("inner/main.tf", MODULE)]);
    let project = Project::with(&[(
        "main.tf",
        &caller(&format!("git::{}//inner", host.url("policy.git")), ""),
    )]);

    assert_eq!(
        project.run("check --format json").json()["skipped"][0]["kind"],
        "opaque_module"
    );
    let refused = project.run("check --fetch-modules --format json").json();
    assert!(text(&refused["skipped"][0]["reason"]).contains("not an allowed host"));
    assert!(host.take_log().is_empty());

    assert_eq!(
        project.findings(&format!("check {}", fetching(&host))),
        ON_THE_CALLERS_LINE
    );
    assert!(
        host.take_log()
            .iter()
            .any(|exchange| exchange.path.starts_with("/policy.git") && exchange.bytes_sent > 0)
    );
}

#[test]
fn a_token_goes_only_to_its_own_host() {
    let host = Host::start();
    host.repository("private.git")
        .commit(&[("main.tf", MODULE)]);
    let project = Project::with(&[(
        "main.tf",
        &caller(&format!("git::{}", host.url("private.git")), ""),
    )]);
    let run = |variables: &[(&str, &str)]| {
        Run::of(
            project
                .command(&format!("check --format json {}", fetching(&host)))
                .envs(variables.iter().copied()),
        )
    };

    assert_eq!(
        run(&[("GITHUB_TOKEN", TOKEN), ("TF_TOKEN_127_0_0_1", TOKEN)]).findings(),
        NOTHING
    );
    assert!(
        host.take_log()
            .iter()
            .all(|exchange| exchange.authorization.is_none())
    );
    assert_eq!(
        run(&[
            ("GITHUB_TOKEN", TOKEN),
            ("GITHUB_SERVER_URL", &host.url(""))
        ])
        .findings(),
        ON_THE_CALLERS_LINE
    );
    let variable = format!("TF_TOKEN_{}", host.address.replace(['.', ':'], "_"));
    assert_eq!(run(&[(&variable, TOKEN)]).findings(), ON_THE_CALLERS_LINE);
}

#[test]
fn obeys_no_git_configuration() {
    let (host, other) = (Host::start(), Host::start());
    host.repository("policy.git").commit(&[("main.tf", MODULE)]);
    let rewrite = format!(
        "[url \"{}\"]\ninsteadOf = {}\n",
        other.url(""),
        host.url("")
    );
    let source = format!("git::{}", host.url("policy.git"));
    let project = Project::with(&[
        ("main.tf", &caller(&source, "")),
        ("../.gitconfig", &rewrite),
        (".git/config", &rewrite),
    ]);

    let mut command = project.command(&format!("check --format json {}", fetching(&host)));
    command.env("GIT_CONFIG_GLOBAL", project.home.path().join(".gitconfig"));
    assert_eq!(Run::of(&mut command).findings(), ON_THE_CALLERS_LINE);
    assert!(other.take_log().is_empty());
}

#[test]
fn a_version_bump_is_compared_across_both_versions() {
    let host = Host::start();
    let origin = host.repository("policy.git");
    host.page(
        ".well-known/terraform.json",
        "200 OK",
        r#"{"modules.v1": "/m/"}"#,
    );
    host.page(
        "m/acme/policy/aws/versions",
        "200 OK",
        r#"{"modules": [{"versions": [{"version": "1.0.0"}, {"version": "2.0.0"}]}]}"#,
    );
    for (version, label) in [("1.0.0", "old"), ("2.0.0", "new")] {
        let module = format!(
            "variable \"role\" {{}}\nresource \"aws_s3_bucket\" \"{label}\" {{\n  bucket = \"logs\"\n}}\n"
        );
        let location = format!(
            "git::{}?ref={}",
            host.url("policy.git"),
            origin.commit(&[("main.tf", &module)])
        );
        host.page(
            &format!("m/acme/policy/aws/{version}/download"),
            &format!("204 OK\nX-Terraform-Get: {location}"),
            "",
        );
    }
    let project = Project::with(&[]);
    for constraint in ["~> 1.0", "~> 2.0"] {
        let call = caller(
            &format!("{}/acme/policy/aws", host.address),
            &format!("  version = \"{constraint}\"\n"),
        );
        project.checkout.commit(&[("main.tf", &call)]);
    }

    assert_eq!(project.findings("review --base HEAD~1"), NOTHING);
    let findings = project.findings(&format!("review --base HEAD~1 {}", fetching(&host)));
    assert!(
        matches!(&findings[..], [only] if only.starts_with("main.tf:") && only.ends_with("missing-moved")),
        "{findings:?}"
    );
}

#[test]
fn reads_what_terraform_init_has_installed() {
    let manifest = r#"{"Modules": [{"Key": "policy", "Source": "registry.terraform.io/acme/policy/aws", "Version": "1.0.0", "Dir": ".terraform/modules/policy"}]}"#;
    let project = Project::with(&[
        (".gitignore", ".terraform\n"),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/policy/main.tf", MODULE),
    ]);
    project.checkout.commit(&[("main.tf", ROLE)]);
    project
        .checkout
        .commit(&[("main.tf", &caller("acme/policy/aws", ""))]);
    assert_eq!(project.findings("check"), ON_THE_CALLERS_LINE);
    assert_eq!(
        project.findings("review --base HEAD~1"),
        ON_THE_CALLERS_LINE
    );
}
