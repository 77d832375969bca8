//! Reading a repository and its pull requests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::github::app::Level::Read;
use crate::support::github::diff::{FileDiff, diff};
use crate::support::github::http::{Access, Answer, Endpoint, Refusal, Request, ok};
use crate::support::github::world::{DEFAULT_BRANCH, World};

const METADATA: Access = Access::Repo("metadata", Read);
const CONTENTS: Access = Access::Repo("contents", Read);
const PULLS: Access = Access::Repo("pull_requests", Read);

pub const ENDPOINTS: &[Endpoint] = &[
    ("GET", "", METADATA, |world, request| {
        ok(world.repo_json(&world.repos[&request.repo]))
    }),
    (
        "GET",
        "/collaborators/{login}/permission",
        METADATA,
        permission,
    ),
    ("GET", "/git/ref/heads/{*branch}", CONTENTS, branch),
    ("GET", "/commits", CONTENTS, list_commits),
    ("GET", "/compare/{*range}", CONTENTS, compare),
    ("GET", "/contents/{*path}", CONTENTS, contents),
    ("GET", "/pulls", PULLS, list_pulls),
    ("GET", "/pulls/{number}", PULLS, |world, request| {
        ok(world.pull_json(request.pull(world)?))
    }),
];

fn permission(world: &mut World, request: &Request) -> Answer {
    let (repo, login) = (&world.repos[&request.repo], &request.params["login"]);
    let role = repo
        .role_of(login)
        .unwrap_or(if repo.private { "none" } else { "read" });
    let permission = match role {
        "maintain" => "write",
        "triage" => "read",
        other => other,
    };
    ok(json!({ "permission": permission, "role_name": role, "user": world.account_json(login) }))
}

fn branch(world: &mut World, request: &Request) -> Answer {
    let (branches, name) = (
        &world.repos[&request.repo].branches,
        &request.params["branch"],
    );
    if branches.is_empty() {
        return Err(Refusal::new(409, "Git Repository is empty."));
    }
    let sha = branches.get(name).ok_or_else(Refusal::not_found)?;
    ok(json!({ "ref": format!("refs/heads/{name}"), "object": { "type": "commit", "sha": sha } }))
}

fn list_commits(world: &mut World, request: &Request) -> Answer {
    let git = &world.repos[&request.repo].git;
    let tip = git
        .commit_of(request.asked("sha").unwrap_or(DEFAULT_BRANCH))
        .ok_or_else(Refusal::not_found)?;
    let log = git.text(&["log", "-z", "--format=%H %B", &tip]).unwrap();
    let commits = log
        .split('\0')
        .filter_map(|entry| entry.split_once(' '))
        .map(|(sha, message)| json!({ "sha": sha, "commit": { "message": message.trim_end() } }));
    request.page(world, None, commits)
}

fn file_json(file: &FileDiff) -> Value {
    let mut json = json!({
        "filename": file.path, "status": file.status, "sha": file.blob,
        "additions": file.count('+'), "deletions": file.count('-'),
    });
    if let Some(previous) = &file.previous_path {
        json["previous_filename"] = previous.as_str().into();
    }
    if !file.patch.is_empty() {
        json["patch"] = file.patch.as_str().into();
    }
    json
}

fn compare(world: &mut World, request: &Request) -> Answer {
    let git = &world.repos[&request.repo].git;
    let (base, head) = request.params["range"]
        .split_once("...")
        .ok_or_else(Refusal::not_found)?;
    let merge_base = git.merge_base(base, head).ok_or_else(Refusal::not_found)?;
    let files: Value = diff(git, &merge_base, head)
        .iter()
        .take(300)
        .map(file_json)
        .collect();
    ok(json!({ "merge_base_commit": { "sha": merge_base }, "files": files }))
}

fn contents(world: &mut World, request: &Request) -> Answer {
    let path = &request.params["path"];
    let revision = request.asked("ref").unwrap_or(DEFAULT_BRANCH);
    let bytes = world.repos[&request.repo]
        .git
        .read(revision, path)
        .ok_or_else(Refusal::not_found)?;
    // Past a megabyte GitHub sends no content, and below it breaks the base64 into lines.
    let (encoding, content) = match bytes.len() {
        ..=1_048_576 => (
            "base64",
            bytes
                .chunks(45)
                .map(|chunk| STANDARD.encode(chunk) + "\n")
                .collect(),
        ),
        _ => ("none", String::new()),
    };
    ok(
        json!({ "type": "file", "path": path, "size": bytes.len(), "encoding": encoding, "content": content }),
    )
}

fn list_pulls(world: &mut World, request: &Request) -> Answer {
    let state = request.asked("state").unwrap_or("open");
    let pulls = world
        .pulls_of(request.repo)
        .rev()
        .filter(|pull| state == "all" || pull.is_open() == (state == "open"));
    request.page(world, None, pulls.map(|pull| world.pull_summary_json(pull)))
}
