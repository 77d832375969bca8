//! A change as two commits, and what firstapply says of it. It sees no state and no provider.

use std::process::Command;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::change::{Change, files};
use super::deployment::Environment;
use super::step::Step;
use crate::workspace::Workspace;

pub struct Repository(Workspace);

#[derive(Deserialize)]
struct Planned {
    #[serde(flatten)]
    environment: Environment,
    changes: Vec<Step>,
}

impl Repository {
    pub fn new(change: &Change) -> Self {
        let mut repository = Self(Workspace::new(&files(&change.base)));
        repository.git("init --quiet");
        repository.commit();
        repository.0.replace(&files(&change.head));
        repository.commit();
        repository
    }

    /// The steps in one environment. Any other that is listed must be among those that exist.
    pub fn plan(&self, environment: &Environment, existing: &[Environment]) -> Vec<Step> {
        let mut steps = Vec::new();
        for planned in self.firstapply::<Planned>("plan", "environments") {
            // A module that one side does not call is planned as a library.
            let is_library = planned.environment.root.starts_with("modules/");
            assert!(
                planned.changes.is_empty() || is_library || existing.contains(&planned.environment),
                "{:?} does not exist",
                planned.environment
            );
            if planned.environment == *environment {
                steps.extend(planned.changes);
            }
        }
        steps
    }

    pub fn review<T: DeserializeOwned>(&self) -> Vec<T> {
        self.firstapply("review", "findings")
    }

    fn firstapply<T: DeserializeOwned>(&self, command: &str, list: &str) -> Vec<T> {
        let output = Command::new(env!("CARGO_BIN_EXE_firstapply"))
            .args([command, "--base", "HEAD~1", "--format", "json"])
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let mut report: Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        serde_json::from_value(report[list].take()).unwrap()
    }

    fn commit(&self) {
        self.git("add --all");
        self.git("-c user.name=test -c user.email=test@example.invalid commit --quiet --allow-empty --message=step");
    }

    fn git(&self, arguments: &str) {
        let output = Command::new("git")
            .args(arguments.split(' '))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(self.0.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
