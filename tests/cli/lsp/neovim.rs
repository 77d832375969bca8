//! The set-up that `docs/editors.md` gives, in a real Neovim.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{POLICY, Project, ROLE, Run, text};

#[test]
fn real_neovim_shows_explains_and_fixes_a_finding() {
    let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let policy = POLICY.replace("role   = \"app\"", "role   = /* 役割 😀 */ \"app\"");
    let project = Project::with(&[
        ("my app/role.tf", ROLE),
        ("my app/policy.tf", &as_saved(&policy)),
    ]);

    let manual = include_str!("../../../docs/editors.md");
    let (_, from_set_up) = manual.split_once("```lua\n").unwrap();
    let (set_up, _) = from_set_up.split_once("```").unwrap();
    let home = project.home.path();
    fs::write(home.join("init.lua"), set_up).unwrap();
    fs::write(home.join("user.lua"), include_str!("neovim.lua")).unwrap();

    let built = Path::new(env!("CARGO_BIN_EXE_firstapply"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", built.display(), env::var("PATH").unwrap());
    let neovim = env::var("NEOVIM").unwrap_or("nvim".into());
    assert!(
        Command::new(&neovim).arg("--version").output().is_ok(),
        "this test needs Neovim: put `nvim` on the path, or name it in NEOVIM"
    );
    let run = Run::of(
        Command::new(neovim)
            .env_clear()
            .env("PATH", path)
            .env("HOME", home)
            .current_dir(home)
            .args(["--headless", "-u", "init.lua", "-l", "user.lua"])
            .arg("project/my app/policy.tf"),
    );
    assert_eq!(run.status, 0, "{run:?}");

    let seen = run.json();
    assert_eq!(seen["code"], "missing-dependency");
    assert_eq!(seen["underlined"], "\"app\"");
    assert!(
        text(&seen["hover"]).starts_with("# missing-dependency\n"),
        "{seen}"
    );
    let fixed = policy.replace("*/ \"app\"", "*/ aws_iam_role.app.name");
    assert_eq!(project.read("my app/policy.tf"), as_saved(&fixed));
}
