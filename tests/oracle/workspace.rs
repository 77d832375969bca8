//! A configuration in a temporary folder, and the two programs that judge it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde::Deserialize;
use serde_json::Value;

/// Each file's top-level blocks, by path.
pub type Files = BTreeMap<String, Vec<String>>;

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: String,
    pub message: String,
    pub fingerprint: String,
    pub fixable: bool,
    pub environments: Vec<String>,
}

pub struct Workspace {
    folder: tempfile::TempDir,
    paths: Vec<String>,
    /// Environment variables for Terraform.
    pub variables: Vec<(&'static str, String)>,
}

impl Workspace {
    pub fn new(files: &Files) -> Self {
        let mut workspace = Self {
            folder: tempfile::tempdir().unwrap(),
            paths: Vec::new(),
            variables: Vec::new(),
        };
        workspace.replace(files);
        workspace
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Swaps the configuration for another. The state stays, and so does whatever an apply wrote.
    pub fn replace(&mut self, files: &Files) {
        for path in &self.paths {
            fs::remove_file(self.path().join(path)).unwrap();
        }
        for (path, blocks) in files {
            let file = self.path().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, blocks.join("\n\n") + "\n").unwrap();
        }
        self.paths = files.keys().cloned().collect();
    }

    /// All the files as they are now, to compare them or to show a failing case.
    pub fn text(&self) -> String {
        let read = |path| fs::read_to_string(self.folder.path().join(path)).unwrap();
        self.paths
            .iter()
            .map(|path| format!("## {path}\n{}", read(path)))
            .collect()
    }

    /// Standard output, or Terraform's errors on one line.
    pub fn try_terraform(&self, arguments: &[&str]) -> Result<String, String> {
        let mut command = Command::new(std::env::var("TERRAFORM").unwrap_or("terraform".into()));
        // The developer's own account and endpoints must never reach a provider.
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().contains("AWS_") {
                command.env_remove(name);
            }
        }
        let Output {
            status,
            stdout,
            stderr,
        } = command
            .args(arguments)
            .envs(self.variables.iter().cloned())
            .envs([
                ("CHECKPOINT_DISABLE", "1"),
                ("TF_INPUT", "0"),
                ("TF_CLI_ARGS", "-no-color"),
            ])
            .current_dir(&self.folder)
            .output()
            .expect(
                "these tests need Terraform: put `terraform` on the path, or name it in TERRAFORM",
            );
        if status.success() {
            Ok(String::from_utf8(stdout).unwrap())
        } else {
            Err(String::from_utf8_lossy(&stderr)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "))
        }
    }

    pub fn terraform(&self, arguments: &[&str]) -> String {
        self.try_terraform(arguments)
            .unwrap_or_else(|error| panic!("terraform {arguments:?}: {error}\n{}", self.text()))
    }

    pub fn firstapply(&self, arguments: &[&str]) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_firstapply"));
        let output = command
            .args(arguments)
            .args(["--format", "json"])
            .current_dir(&self.folder)
            .output()
            .unwrap();
        assert!(
            matches!(output.status.code(), Some(0 | 1)),
            "{output:?}\n{}",
            self.text()
        );
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["skipped"], serde_json::json!([]), "{}", self.text());
        report
    }

    pub fn findings(&self) -> Vec<Finding> {
        serde_json::from_value(self.firstapply(&["check"])["findings"].take()).unwrap()
    }

    pub fn findings_of(&self, rule: &str) -> Vec<Finding> {
        self.findings()
            .into_iter()
            .filter(|finding| finding.rule == rule)
            .collect()
    }

    pub fn fix(&self) {
        self.firstapply(&["check", "--fix"]);
    }
}
