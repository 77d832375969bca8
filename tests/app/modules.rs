//! Modules that are called from elsewhere: in the same repository, in a private one, and on other hosts.

use crate::scene::*;
use crate::support::github::Manifest;
use crate::support::*;

/// Reads the project, and names a member after it. If the read is deferred, the member is replaced.
pub const MODULE: &str = r#"variable "project" {
  type = string
}

data "google_project" "home" {
  project_id = var.project
}

resource "google_project_iam_member" "agent" {
  project = var.project
  role    = "roles/iam.serviceAccountTokenCreator"
  member  = "serviceAccount:service-${data.google_project.home.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}
"#;
pub const WAITS: &str = "\n  depends_on = [google_project_service.pubsub]\n";

pub fn call(source: &str, more: &str) -> [(&'static str, String); 1] {
    let service = "resource \"google_project_service\" \"pubsub\" {\n  project = \"shop\"\n  service = \"pubsub.googleapis.com\"\n}\n";
    [(
        "main.tf",
        format!(
            "{service}\nmodule \"events\" {{\n  source  = \"{source}\"\n  project = \"shop\"\n{more}}}\n"
        ),
    )]
}

pub fn source_of(module: &Repo, revision: &str) -> String {
    format!("git::{}//topic?ref={revision}", module.clone_url())
}

fn waiting_pull(stage: &Stage, name: &str, source: &str) -> Pull {
    stage
        .repo(name, call(source, ""))
        .open_pull(call(source, WAITS))
}

#[test]
fn a_changed_module_is_checked_in_its_callers_also_through_a_linked_folder() {
    let stage = Stage::start();
    let module = "variable \"zone\" {\n  type = string\n}\n";
    let record =
        "\nresource \"terraform_data\" \"record\" {\n  count = var.zone != \"\" ? 1 : 0\n}\n";
    for (name, source) in [("direct", "../../modules/dns"), ("linked", "./shared/dns")] {
        let caller = format!(
            "resource \"terraform_data\" \"zone\" {{}}\n\n\
             module \"dns\" {{\n  source = \"{source}\"\n  zone   = terraform_data.zone.id\n}}\n"
        );
        let files = [
            Change::write("modules/dns/main.tf", module),
            Change::write("live/eu/main.tf", caller),
            Change::Link("live/eu/shared".into(), "../../modules".into()),
        ];
        let repo = stage.repo(name, files);
        let pull = repo.open_pull([("modules/dns/main.tf", format!("{module}{record}"))]);

        assert_eq!(stage.verdict(&pull).annotations.len(), 1, "{name}");
        assert_mentions(&pull.words_of_the_app(), &["unknown-count"]);
    }
}

#[test]
fn a_fault_through_a_private_module_is_told_on_the_callers_line_and_the_module_is_cached() {
    let stage = Stage::start();
    let module = stage.repo("modules", [("README.md", "")]);
    let source = source_of(&module, &module.commit([("topic/main.tf", MODULE)]));
    let pull = waiting_pull(&stage, "infra", &source);

    stage.verdict(&pull);
    let thread = only(pull.threads());
    assert_eq!(thread.path(), "main.tf");
    assert_mentions(
        &thread.body,
        &["deferred-data-source", "google_project.home"],
    );

    let fetches = || stage.github.calls("POST", "/acme/modules*").len();
    let before = fetches();
    pull.push([("outputs.tf", "output \"a\" {\n  value = 1\n}\n")]);
    stage.assert_reviewed_once(&pull);
    assert_eq!(fetches(), before);
}

#[test]
fn a_version_bump_is_compared_across_both_versions() {
    let stage = Stage::start();
    let version = |repetition: &str, name: &str| {
        let variable = "variable \"project\" {\n  type = string\n}\n\nlocals {\n  names = [\"audit\", \"billing\"]\n}\n";
        let arguments = format!("  {repetition}\n  name = {name}\n  topic = \"events\"\n");
        [(
            "topic/main.tf",
            format!(
                "{variable}\nresource \"google_pubsub_subscription\" \"push\" {{\n{arguments}}}\n"
            ),
        )]
    };
    let module = stage.repo("modules", [("README.md", "")]);
    let old = module.commit(version(
        "count = length(local.names)",
        "local.names[count.index]",
    ));
    let new = module.commit(version("for_each = toset(local.names)", "each.key"));
    let pull = stage
        .repo("infra", call(&source_of(&module, &old), ""))
        .open_pull(call(&source_of(&module, &new), ""));

    stage.verdict(&pull);
    assert_mentions(
        &only(pull.threads()).body,
        &["missing-moved", "google_pubsub_subscription.push"],
    );
}

#[test]
fn a_public_repository_learns_nothing_of_a_private_module_even_from_the_cache() {
    let stage = Stage::start();
    let module = stage.repo("modules", [("README.md", "")]);
    let source = source_of(&module, &module.commit([("topic/main.tf", MODULE)]));
    stage.assert_reviewed_once(&waiting_pull(&stage, "private", &source));

    let public = stage.repo("public", call(&source, ""));
    public.make_public();
    let pull = public.open_pull_as(from_a_fork(), call(&source, WAITS));
    let words = stage.verdict(&pull).words() + &pull.words_of_the_app();
    assert!(!words.contains("google_project.home"), "{words}");
}

#[test]
fn another_installations_private_module_is_out_of_reach() {
    let stage = Stage::start();
    stage.github.install("globex");
    let module = stage
        .github
        .create_repo("globex/modules", [("README.md", "")]);
    let source = source_of(&module, &module.commit([("topic/main.tf", MODULE)]));
    let theirs = stage
        .github
        .create_repo("globex/infra", call(&source, ""))
        .open_pull(call(&source, WAITS));
    stage.assert_reviewed_once(&theirs);

    let pull = waiting_pull(&stage, "infra", &source);
    assert_mentions(&stage.verdict(&pull).words(), &["globex/modules"]);
    assert_eq!(pull.words_of_the_app(), "");
}

#[test]
fn only_an_allowed_host_is_contacted_and_it_gets_no_token() {
    let (runtime, folder) = (
        tokio::runtime::Runtime::new().unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let [allowed, other] = ["allowed", "other"]
        .map(|name| GitHub::start(&runtime, &folder.path().join(name), Manifest::default()));
    let host = allowed.url().replace("http://", "").leak();
    let stage = with_settings(&[("FIRSTAPPLY_MODULE_HOSTS", host)]);
    let [near, far] = [("near", &allowed), ("far", &other)].map(|(name, server)| {
        let module = server.create_repo("community/modules", [("topic/main.tf", MODULE)]);
        module.make_public();
        waiting_pull(&stage, name, &source_of(&module, "main"))
    });

    stage.assert_reviewed_once(&near);
    assert!(
        allowed
            .world()
            .calls
            .iter()
            .all(|call| !call.has_credentials)
    );
    assert_mentions(
        &stage.verdict(&far).words(),
        &[&other.url().replace("http://", "")],
    );
    assert!(other.world().calls.is_empty());
}
