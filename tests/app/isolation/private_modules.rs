//! Who gets to have a private module read. Its fault names [`INSIDE`], so that shows whether it was.

use std::io::{Cursor, Write};

use crate::module_host::{Host, TOKEN};
use crate::modules::{MODULE, WAITS, call, source_of};
use crate::scene::*;
use crate::support::*;

const INSIDE: &str = "google_project.home";
const NOTHING: [(&str, &str); 1] = [("README.md", "")];

fn private_module(stage: &Stage) -> (Repo, String) {
    let module = stage.repo("modules", NOTHING);
    let commit = module.commit([("topic/main.tf", MODULE), ("other/main.tf", MODULE)]);
    let source = source_of(&module, &commit);
    (module, source)
}

/// The author may read only this repository.
fn visitors_pull(repo: &Repo, source: &str) -> Pull {
    repo.grant(VISITOR, "read");
    repo.open_pull_as(from_a_fork(), call(source, WAITS))
}

fn was_read(stage: &Stage, pull: &Pull) -> bool {
    let words = stage.verdict(pull).words() + &pull.words_of_the_app();
    words.contains(INSIDE)
}

#[test]
fn a_new_call_is_followed_only_for_an_author_who_may_read_the_module() {
    let stage = Stage::start();
    let (module, source) = private_module(&stage);
    let repo = stage.repo("infra", NOTHING);
    let members = repo.open_pull(call(&source, WAITS));
    assert!(was_read(&stage, &members));

    // The module is in the cache by now.
    let visitors = visitors_pull(&repo, &source);
    assert!(!was_read(&stage, &visitors));
    assert_mentions(&stage.verdict(&visitors).words(), &["author may read"]);
    for command in ["/firstapply graph", "/firstapply fix"] {
        let answer = only(stage.say(&visitors, LEAD, command)).body;
        assert!(!answer.contains("google_project_iam_member"), "{answer}");
    }

    module.grant(VISITOR, "read");
    visitors.touch();
    assert!(was_read(&stage, &visitors));
}

#[test]
fn a_refusal_does_not_tell_what_exists() {
    let stage = Stage::start();
    let (module, source) = private_module(&stage);
    let repo = stage.repo("infra", NOTHING);
    stage.settle();
    let calls_with_a_token = || {
        let calls = stage.github.calls("*", "/acme/modules*");
        calls.iter().filter(|call| call.has_credentials).count()
    };
    let before = calls_with_a_token();
    let no_such_tag = source_of(&module, "v9");
    let no_such_repository = source.replace("/modules", "/nothing");

    for source in [source, no_such_tag, no_such_repository] {
        let words = stage.verdict(&visitors_pull(&repo, &source)).words();
        assert_mentions(&words, &["refuses access", "author may read"]);
    }
    assert_eq!(calls_with_a_token(), before);
}

#[test]
fn what_the_base_calls_is_read_for_anyone_in_any_version_but_no_other_folder() {
    let stage = Stage::start();
    let (module, source) = private_module(&stage);
    let [(_, caller)] = call(&source, "");
    // The call is in a folder that the pull requests do not touch.
    let repo = stage.repo("infra", [("elsewhere/main.tf", caller)]);
    let newer = source_of(&module, &module.commit([("CHANGES.md", "")]));

    assert!(was_read(&stage, &visitors_pull(&repo, &source)));
    assert!(was_read(&stage, &visitors_pull(&repo, &newer)));
    let other = source.replace("//topic", "//other");
    assert!(!was_read(&stage, &visitors_pull(&repo, &other)));
}

#[test]
fn a_module_between_opens_a_private_one_only_if_the_base_calls_it() {
    let stage = Stage::start();
    let (_, inner) = private_module(&stage);
    let wrapper = format!(
        "variable \"project\" {{}}\n\nmodule \"inner\" {{\n  source  = \"{inner}\"\n  project = var.project\n}}\n"
    );
    let outer = stage.repo("wrapper", [("topic/main.tf", wrapper)]);
    outer.make_public();
    let outer = source_of(&outer, "main");

    let without = stage.repo("without", NOTHING);
    assert!(!was_read(&stage, &visitors_pull(&without, &outer)));
    let with = stage.repo("with", call(&outer, ""));
    assert!(was_read(&stage, &visitors_pull(&with, &outer)));
}

#[test]
fn the_merge_queue_reads_only_what_its_branch_calls_and_a_scan_reads_what_was_merged() {
    let stage = Stage::start();
    let (_, source) = private_module(&stage);
    let pull = visitors_pull(&stage.repo("infra", NOTHING), &source);
    let entry = pull.enqueue();
    stage.settle();
    assert!(
        !only(pull.repo.check_runs_on(&entry))
            .words()
            .contains(INSIDE)
    );

    pull.merge();
    stage.settle();
    let listed = stage.sign_in(LEAD).get("/api/v1/findings");
    assert_mentions(&listed.body, &["deferred-data-source"]);
}

#[test]
fn an_outage_of_the_permission_check_delays_the_review_and_decides_nothing() {
    let stage = Stage::start();
    let (_, source) = private_module(&stage);
    let repo = stage.repo("infra", NOTHING);
    let outage = Fault::on("GET", "*/acme/modules/collaborators/*").refuse(502);
    stage.github.inject(outage.times(2));
    assert!(was_read(&stage, &repo.open_pull(call(&source, WAITS))));
}

#[test]
fn naming_many_repositories_does_not_use_up_the_rate_limit() {
    let stage = Stage::start();
    let (_, source) = private_module(&stage);
    let call = |n| {
        let source = source.replace("/modules", &format!("/other-{n}"));
        format!("module \"m{n}\" {{\n  source = \"{source}\"\n}}\n")
    };
    let calls: String = (0..130).map(call).collect();
    stage.verdict(&stage.repo("infra", NOTHING).open_pull([("main.tf", calls)]));
    assert_eq!(stage.github.calls("GET", "*/permission").len(), 100);
}

#[test]
fn a_module_that_may_be_read_still_shows_none_of_its_values() {
    let stage = Stage::start();
    let outputs = "output \"open\" {\n  value = \"open-value\"\n}\n\n\
                   output \"marked\" {\n  value     = \"marked-value\"\n  sensitive = true\n}\n";
    let module = stage.repo("payroll", [("topic/main.tf", outputs)]);
    let twice = |name| {
        let keys = format!("[module.m.{name}, module.m.{name}]");
        format!("output \"{name}\" {{\n  value = {{ for key in {keys} : key => 1 }}\n}}\n")
    };
    let source = source_of(&module, "main");
    let call = format!("module \"m\" {{\n  source = \"{source}\"\n}}\n");
    let caller = call + &twice("open") + &twice("marked");
    let shown_in = |name| {
        let pull = stage.repo(name, NOTHING).open_pull([("main.tf", &*caller)]);
        let check = stage.verdict(&pull);
        assert_eq!(check.annotations.len(), 2);
        let stored = serde_json::to_string(&stage.findings_of(&pull)).unwrap();
        let words = check.words() + &pull.words_of_the_app() + &stored;
        ["open-value", "marked-value"].map(|value| words.contains(value))
    };

    assert_eq!(shown_in("while-private"), [false, false]);
    module.make_public();
    assert_eq!(shown_in("once-public"), [true, false]);
}

#[test]
fn a_private_module_that_does_not_parse_is_not_quoted() {
    let stage = Stage::start();
    let repo = stage.repo("infra", NOTHING);
    for (n, broken) in [
        "locals {\n  key = \"hunter2\n}\n",
        "locals {\n  key = \"a\" hunter2\n}\n",
        "locals {\n  key = <<hunter2\n}\n",
    ]
    .into_iter()
    .enumerate()
    {
        let module = stage.repo(&format!("broken-{n}"), [("topic/main.tf", broken)]);
        let pull = repo.open_pull(call(&source_of(&module, "main"), ""));
        let words = stage.verdict(&pull).words();
        assert_mentions(&words, &["could not be looked into"]);
        assert!(!words.contains("hunter2"), "{words}");
    }
}

#[test]
fn a_registrys_token_opens_a_zipped_module_that_the_base_calls() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("main.tf", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(MODULE.as_bytes()).unwrap();
    let host = Host::start();
    let services = r#"{"modules.v1": "/private/"}"#;
    let versions = r#"{"modules": [{"versions": [{"version": "1.0.0"}]}]}"#;
    let location = "204 No Content\nX-Terraform-Get: /private/topic.zip";
    host.page(".well-known/terraform.json", "200 OK", services);
    host.page("private/acme/topic/google/versions", "200 OK", versions);
    host.page("private/acme/topic/google/1.0.0/download", location, "");
    host.page(
        "private/topic.zip",
        "200 OK",
        zip.finish().unwrap().into_inner(),
    );
    let variable = format!("TF_TOKEN_{}", host.address.replace(['.', ':'], "_"));
    let stage = with_settings(&[
        ("FIRSTAPPLY_MODULE_HOSTS", host.address.clone().leak()),
        (variable.leak(), TOKEN),
    ]);
    let source = format!("{}/acme/topic/google", host.address);

    let uses = stage.repo("uses", call(&source, ""));
    assert!(was_read(&stage, &visitors_pull(&uses, &source)));
    let other = stage.repo("other", NOTHING);
    assert!(!was_read(&stage, &visitors_pull(&other, &source)));
    uses.make_public();
    assert!(!was_read(&stage, &visitors_pull(&uses, &source)));
    assert!(!stage.servers[0].log().contains(TOKEN));
}
