//! The scripts of the GitHub Action, with the environment that `action.yml` gives them.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn script(name: &str, folder: &Path, tools: &Path) -> Command {
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join(".github/action");
    let mut command = Command::new(scripts.join(name));
    command.env_clear().env("PATH", path).current_dir(folder);
    command
}

fn run_action(project: &Project, event: &[(&str, &str)]) -> Run {
    let binary = Path::new(env!("CARGO_BIN_EXE_firstapply"));
    let mut command = script("run", project.root(), binary.parent().unwrap());
    let unset = [
        "INPUT_FETCH_MODULES",
        "INPUT_SARIF_FILE",
        "PULL_BASE_SHA",
        "PULL_HEAD_SHA",
        "QUEUE_BASE_SHA",
        "QUEUE_BASE_REF",
    ];
    command.envs(unset.map(|name| (name, "")));
    command.env("INPUT_FAIL_ON", "warning");
    Run::of(command.envs(event.iter().copied()))
}

#[test]
fn a_pull_request_is_not_blamed_for_what_landed_on_its_branch() {
    let project = Project::with(&[]);
    let git = &project.checkout;
    let base = git.commit(&[("ours/role.tf", ROLE), ("theirs/role.tf", ROLE)]);
    let landed = git.commit(&[("theirs/policy.tf", POLICY)]);
    git.git(&["checkout", "--detach", &base]);
    let head = git.commit(&[("ours/policy.tf", POLICY)]);
    let event = [
        ("INPUT_BASE", &*base),
        ("PULL_BASE_SHA", &base),
        ("PULL_HEAD_SHA", &head),
    ];
    let of_the_head = run_action(&project, &event);
    git.git(&["checkout", "--detach", &landed]);
    git.git(&["merge", "--no-edit", &head]);
    let of_the_merge = run_action(&project, &event);

    for run in [of_the_head, of_the_merge] {
        assert_eq!(run.status, 1, "{run:?}");
        assert!(run.stdout.contains("ours/policy.tf"), "{run:?}");
        assert!(!run.stdout.contains("theirs/"), "{run:?}");
    }
}

#[test]
fn an_entry_of_the_merge_queue_answers_for_the_one_ahead() {
    let project = Project::with(&[]);
    let git = &project.checkout;
    let tip = git.commit(&[("role.tf", ROLE)]);
    git.git(&["update-ref", "refs/remotes/origin/main", &tip]);
    let ahead = git.commit(&[("policy.tf", POLICY)]);
    git.commit(&[("README.md", "")]);
    let event = [
        ("INPUT_BASE", &*ahead),
        ("QUEUE_BASE_SHA", &ahead),
        ("QUEUE_BASE_REF", "refs/heads/main"),
    ];
    let run = run_action(&project, &event);
    assert!(
        run.status == 1 && run.stdout.contains("policy.tf"),
        "{run:?}"
    );
}

#[test]
fn a_commit_id_gets_its_releases_binary_and_any_other_commit_is_built() {
    let action = Project::with(&[]);
    let released = action
        .checkout
        .commit(&[("Cargo.toml", "[package]\nversion = \"1.2.3\"\n")]);
    action
        .checkout
        .git(&["tag", "--annotate", "--message=Release", "v1.2.3"]);
    let later = action.checkout.commit(&[]);
    action.checkout.write(&[
        ("releases/download/v1.2.3/firstapply", "released"),
        ("tools/cargo", "#!/bin/sh\necho built >bin/firstapply\n"),
    ]);
    let tools = action.root().join("tools");
    fs::set_permissions(tools.join("cargo"), fs::Permissions::from_mode(0o755)).unwrap();
    let pack = "archive=firstapply-$(uname -s)-$(uname -m).tar.gz
                tar -czf $archive firstapply && shasum --algorithm 256 $archive >$archive.sha256";
    let mut packing = Command::new("sh");
    packing.current_dir(action.root().join("releases/download/v1.2.3"));
    assert!(packing.args(["-c", pack]).status().unwrap().success());

    for (pinned, expected) in [
        ("v1.2.3", "released"),
        (&released, "released"),
        (&later, "built\n"),
    ] {
        let runner = TempDir::new().unwrap();
        let run = Run::of(
            script("install", runner.path(), &tools)
                .env("RUNNER_TEMP", runner.path())
                .env("GITHUB_PATH", runner.path().join("path"))
                .env("GITHUB_ACTION_PATH", action.root())
                .env("ACTION_URL", format!("file://{}", action.root().display()))
                .env("ACTION_REF", pinned),
        );
        let installed = fs::read_to_string(runner.path().join("firstapply/bin/firstapply"));
        assert_eq!(installed.unwrap_or_default(), expected, "{run:?}");
    }
}
