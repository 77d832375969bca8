//! A base that real Terraform has applied, and against which it plans any head.

use serde::Deserialize;
use serde_json::Value;

use super::change::{Change, Tree, files};
use super::outside;
use super::step::{Action, Step};
use crate::workspace::Workspace;

/// The AWS provider mostly sleeps, to let an object settle.
const PARALLELISM: &str = "-parallelism=100";

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Environment {
    pub root: String,
    pub var_files: Vec<String>,
}

impl Environment {
    /// One for each file of values that Terraform does not load by itself, or else one with none.
    pub fn all_of(root: &str, tree: &Tree) -> Vec<Self> {
        let is_named = |path: &&String| {
            (root == "." || path.starts_with(root))
                && path.ends_with(".tfvars")
                && !path.ends_with("terraform.tfvars")
                && !path.ends_with(".auto.tfvars")
        };
        let with = |var_files| Self {
            root: root.to_owned(),
            var_files,
        };
        let named = tree.keys().filter(is_named);
        let mut all: Vec<Self> = named.map(|path| with(vec![path.clone()])).collect();
        if all.is_empty() {
            all.push(with(Vec::new()));
        }
        all
    }
}

pub struct Deployment {
    workspace: Workspace,
    pub environment: Environment,
}

impl Deployment {
    pub fn apply(
        change: &Change,
        environment: Environment,
        variables: Vec<(&'static str, String)>,
    ) -> Result<Self, String> {
        let mut workspace = Workspace::new(&files(&change.base));
        workspace.variables = [outside::variables(), variables].concat();
        let deployment = Self {
            workspace,
            environment,
        };
        deployment.init()?;
        deployment.run_with_values(&["apply", "-auto-approve"])?;
        Ok(deployment)
    }

    /// A step for every managed instance, changed or not.
    pub fn plan(&mut self, head: &Tree) -> Result<Vec<Step>, String> {
        self.workspace.replace(&files(head));
        // `init` takes seconds to hash a large provider, and a head seldom needs a new one.
        let plan = || self.run_with_values(&["plan", "-out=head.tfplan"]);
        self.run(&["get"])?;
        plan().or_else(|_| self.init().and_then(|_| plan()))?;
        let plan: Value =
            serde_json::from_str(&self.run(&["show", "-json", "head.tfplan"])?).unwrap();
        let changes = plan["resource_changes"].as_array().into_iter().flatten();
        let managed = changes.filter(|change| change["mode"] == "managed");
        Ok(managed.map(step).collect())
    }

    fn init(&self) -> Result<String, String> {
        let providers = std::env::var("TERRAFORM_PROVIDERS").expect(
            "these tests need providers: run `scripts/test`, or name a mirror's folder in TERRAFORM_PROVIDERS",
        );
        self.run(&["init", &format!("-plugin-dir={providers}")])
    }

    fn run_with_values(&self, arguments: &[&str]) -> Result<String, String> {
        let top = self.workspace.path();
        let options: Vec<String> = (self.environment.var_files.iter())
            .map(|file| format!("-var-file={}", top.join(file).display()))
            .collect();
        let options: Vec<&str> = options.iter().map(String::as_str).collect();
        self.run(&[arguments, &[PARALLELISM], &options].concat())
    }

    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let folder = format!("-chdir={}", self.environment.root);
        (self.workspace)
            .try_terraform(&[&[folder.as_str()], arguments].concat())
            .map_err(|error| format!("terraform {}: {error}", arguments[0]))
    }
}

fn step(change: &Value) -> Step {
    let previous_address = change["previous_address"].as_str().map(str::to_owned);
    let actions = change["change"]["actions"].as_array().unwrap();
    let actions: Vec<&str> = actions.iter().filter_map(Value::as_str).collect();
    let action = match actions[..] {
        ["no-op"] if previous_address.is_some() => Action::Move,
        ["no-op"] => Action::Keep,
        ["create"] => Action::Create,
        ["update"] => Action::Update,
        ["delete", "create"] | ["create", "delete"] => Action::Replace,
        ["delete"] => Action::Destroy,
        ["forget"] => Action::Forget,
        _ => panic!("an unexpected action: {change}"),
    };
    Step {
        address: change["address"].as_str().unwrap().to_owned(),
        action,
        previous_address,
    }
}
