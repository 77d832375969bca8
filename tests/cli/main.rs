//! Drives the built binary as a user would, with real git.

mod action;
mod baseline;
mod check;
mod environments;
mod files;
mod formats;
mod graph;
mod links;
mod lsp;
mod modules;
mod overrides;
mod plan;
mod review;
mod review_fixes;
mod settings;
mod severity;
#[path = "../../src/git/testing.rs"]
mod testing;
mod uncommitted;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use testing::Checkout;

const ROLE: &str = "resource \"aws_iam_role\" \"app\" {\n  name = \"app\"\n}\n";
/// Beside [`ROLE`], its second line is a `missing-dependency`.
const POLICY: &str = "resource \"aws_iam_role_policy\" \"app\" {\n  role   = \"app\"\n  policy = jsonencode({ Statement = { Effect = \"Allow\", Action = \"*\", Resource = \"*\" } })\n}\n";
/// It has a `missing-dependency` on line 11, and an `unguarded-index` on line 22.
const SAMPLE: &str = include_str!("samples/hcl/main.tf");

/// A git repository.
struct Project {
    checkout: Checkout,
    /// It holds the repository, as `project`, and is the user's home.
    home: TempDir,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = TempDir::new().unwrap();
        let checkout = Checkout::init(&home.path().join("project"));
        checkout.write(files);
        Self { checkout, home }
    }

    fn root(&self) -> &Path {
        &self.checkout.0
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    /// The arguments are separated by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_firstapply"));
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home.path());
        command.current_dir(self.root()).args(arguments.split(' '));
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Root may read and write any file, so `setpriv` of util-linux takes that right from it.
    fn run_bound_by_permissions(&self, arguments: &str) -> Run {
        if self.root().metadata().unwrap().uid() != 0 {
            return self.run(arguments);
        }
        let plain = self.command(arguments);
        let mut command = Command::new("setpriv");
        command
            .args(["--bounding-set=-all", "--inh-caps=-all"])
            .arg(plain.get_program())
            .args(plain.get_args())
            .env_clear()
            .envs(plain.get_envs().map(|(name, it)| (name, it.unwrap())));
        Run::of(command.current_dir(self.root()))
    }

    fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.root().join(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn findings(&self, arguments: &str) -> Vec<String> {
        self.findings_in(".", arguments)
    }

    fn findings_in(&self, folder: &str, arguments: &str) -> Vec<String> {
        Run::of(
            self.command(arguments)
                .arg("--format=json")
                .current_dir(self.root().join(folder)),
        )
        .findings()
    }
}

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let Output {
            status,
            stdout,
            stderr,
        } = command.output().unwrap();
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            status: status.code().unwrap(),
            stdout,
            stderr,
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Each as `FILE:LINE RULE`.
    fn findings(&self) -> Vec<String> {
        let brief = |found: &Value| {
            format!(
                "{}:{} {}",
                text(&found["file"]),
                found["line"],
                text(&found["rule"])
            )
        };
        self.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(brief)
            .collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// A module in each folder, with a `missing-dependency` at `policy.tf:2`.
fn faulty(folders: &[&str]) -> Project {
    let project = Project::with(&[]);
    for folder in folders {
        project.checkout.write(&[
            (&format!("{folder}/role.tf"), ROLE),
            (&format!("{folder}/policy.tf"), POLICY),
        ]);
    }
    project
}

fn fault_in(prefix: &str) -> String {
    format!("{prefix}policy.tf:2 missing-dependency")
}

const NOTHING: [&str; 0] = [];
