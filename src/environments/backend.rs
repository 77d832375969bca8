//! Where a state is kept, and whether two sets of backend settings name the same one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::terraform::module::Module;
use crate::terraform::syntax::{Body, Expr, SourceFile};
use crate::terraform::tree::{FileTree, join};
use crate::terraform::values::{CHECKOUT, Val};

/// The settings that say where a state is. No other is kept, since they can be credentials.
const PLACE_SETTINGS: [&str; 19] = [
    "address",
    "bucket",
    "container_name",
    "hostname",
    "key",
    "namespace",
    "organization",
    "path",
    "prefix",
    "schema_name",
    "secret_suffix",
    "storage_account_name",
    "workspace_dir",
    "workspace_key_prefix",
    "workspaces",
    "workspaces.name",
    "workspaces.prefix",
    "workspaces.tags",
    ANY_OTHER,
];
/// It stands among the settings if there may be more than we can see.
const ANY_OTHER: &str = "*";
pub const DEFAULT_WORKSPACE: &str = "default";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Backend {
    /// Such as `s3`. A `cloud` block is `remote`. It is empty if the file cannot be read.
    pub kind: String,
    /// `None` for a value that we are unsure of. A nested name has a dot.
    settings: BTreeMap<String, Option<String>>,
}

/// The place of the states of all the workspaces of one backend.
#[derive(Debug, PartialEq)]
pub struct Location {
    /// Such as a bucket. `None` for a part that we do not know.
    pub store: Vec<Option<String>>,
    /// The path of the default workspace's state in the store.
    default: Option<String>,
    /// What stands before and after the name of any other workspace in its path.
    named: Option<(String, String)>,
}

impl Backend {
    pub fn of_kind(kind: &str) -> Self {
        Self {
            kind: if kind == "cloud" { "remote" } else { kind }.to_owned(),
            settings: BTreeMap::new(),
        }
    }

    pub fn in_module(module: &Module) -> Option<Self> {
        module.files.iter().find_map(|file| Self::in_file(file))
    }

    /// The `backend` or `cloud` block of a file.
    pub fn in_file(file: &SourceFile) -> Option<Self> {
        let mut blocks = (file.blocks.iter()).filter(|block| &*block.kind == "terraform");
        blocks.find_map(|block| Self::in_blocks(&block.body).or_else(|| Self::in_json(&block.body)))
    }

    fn in_blocks(terraform: &Body) -> Option<Self> {
        let block = (terraform
            .blocks_of("backend")
            .chain(terraform.blocks_of("cloud")))
        .next()?;
        let mut backend = Self::of_kind(block.labels.first().unwrap_or(&block.kind));
        for argument in &block.body.arguments {
            backend.set_written(&argument.name, &argument.value);
        }
        for workspaces in block.body.blocks_of("workspaces") {
            for argument in &workspaces.body.arguments {
                backend.set_written(&format!("workspaces.{}", argument.name), &argument.value);
            }
        }
        Some(backend)
    }

    fn in_json(terraform: &Body) -> Option<Self> {
        let (kind, settings) = match terraform.value("cloud") {
            Some(settings) => ("cloud", settings),
            None => {
                let (kind, settings) = json_entries(terraform.value("backend")?).first()?;
                (kind.as_str()?, settings)
            }
        };
        let mut backend = Self::of_kind(kind);
        for (name, value) in json_entries(settings) {
            backend.set_written(name.as_str().unwrap_or_default(), value);
        }
        Some(backend)
    }

    /// From the `config` of `terraform_remote_state` or of Terragrunt's `remote_state`.
    pub fn of_value(kind: &str, config: &Val) -> Self {
        let mut backend = Self::of_kind(kind);
        if config.as_attributes().is_none() && !config.is_null() {
            backend.set(ANY_OTHER, None);
        }
        for (name, value) in config.as_attributes().into_iter().flatten() {
            let nested = value
                .as_elements()
                .and_then(<[Val]>::first)
                .unwrap_or(value);
            match nested.as_attributes() {
                Some(nested) => nested.iter().for_each(|(inner, value)| {
                    backend.set_value(&format!("{name}.{inner}"), value);
                }),
                None => backend.set_value(name, value),
            }
        }
        backend
    }

    /// Whether the two surely keep their states in different places.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        let differs = |(name, value): (&String, &Option<String>)| {
            let both = value
                .as_ref()
                .zip(other.settings.get(name).and_then(Option::as_ref));
            both.is_some_and(|(value, other)| value != other)
        };
        self.kind == other.kind && self.settings.iter().any(differs)
    }

    /// Lays a file of `-backend-config` over the settings.
    pub fn configure(&mut self, file: &SourceFile) {
        for argument in &file.arguments {
            self.set_written(&argument.name, &argument.value);
        }
        let nested = (file.blocks.iter()).filter(|block| &*block.kind == "workspaces");
        for argument in nested.flat_map(|block| &block.body.arguments) {
            self.set_written(&format!("workspaces.{}", argument.name), &argument.value);
        }
    }

    pub fn set(&mut self, name: &str, value: Option<&str>) {
        if is_place_setting(name) {
            self.settings
                .insert(name.to_owned(), value.map(str::to_owned));
        }
    }

    fn set_value(&mut self, name: &str, value: &Val) {
        if !value.is_null() {
            self.set(name, value.as_text().as_deref());
        }
    }

    fn set_written(&mut self, name: &str, value: &Expr) {
        if name == "workspaces" && !json_entries(value).is_empty() {
            for (inner, value) in json_entries(value) {
                let inner = inner.as_str().unwrap_or_default();
                self.set(&format!("workspaces.{inner}"), value.as_str());
            }
        } else if value.as_str() != Some("") {
            // An empty string holds the place of what `-backend-config` gives.
            self.set(name, value.as_str());
        }
    }

    fn get(&self, name: &str) -> Option<String> {
        self.settings.get(name)?.clone()
    }

    fn get_or(&self, name: &str, default: &str) -> Option<String> {
        match self.settings.get(name) {
            None if !self.settings.contains_key(ANY_OTHER) => Some(default.to_owned()),
            _ => self.get(name),
        }
    }

    /// Whether HCP Terraform or Terraform Enterprise holds the state, and so the variables.
    pub fn is_hosted(&self) -> bool {
        self.kind == "remote"
    }

    /// Whether its settings are there only for the sake of workspaces.
    pub fn expects_workspaces(&self) -> bool {
        let names = [
            "workspace_key_prefix",
            "workspace_dir",
            "workspaces.prefix",
            "workspaces.tags",
        ];
        names.iter().any(|name| self.settings.contains_key(*name))
    }

    /// Whether `init` is told where the state is.
    pub fn is_partial(&self) -> bool {
        let is_whole = |location: Location| location.store.iter().all(Option::is_some);
        !self.kind.is_empty() && !self.location("").is_some_and(is_whole)
    }

    /// Makes a path under Terragrunt's idea of the checkout relative to a root's folder.
    pub fn relative_to(mut self, folder: &str, tree: &dyn FileTree) -> Self {
        if let Some(rest) = self
            .get("path")
            .as_deref()
            .and_then(|p| p.strip_prefix(CHECKOUT))
        {
            let up = "../".repeat(folder.split('/').filter(|part| !part.is_empty()).count());
            self.set("path", Some(&format!("{up}{}", join(&tree.top(), rest))));
        }
        self
    }

    /// `None` if we do not know the paths. `folder` is where Terraform runs.
    pub fn location(&self, folder: &str) -> Option<Location> {
        let store = |names: &[&str]| names.iter().map(|name| self.get(name)).collect();
        let within = |prefix: String| match prefix.trim_matches('/') {
            "" => String::new(),
            prefix => format!("{prefix}/"),
        };
        let at = |store, default: Option<String>, before: String, after: &str| {
            Some(Location {
                store,
                default,
                named: Some((before, after.to_owned())),
            })
        };
        match self.kind.as_str() {
            "s3" | "oci" => {
                let key = self.get("key")?;
                let usual = if self.kind == "s3" {
                    "env:"
                } else {
                    "tf-state-env"
                };
                let prefix = within(self.get_or("workspace_key_prefix", usual)?);
                at(
                    store(&["bucket"]),
                    Some(key.clone()),
                    prefix,
                    &format!("/{key}"),
                )
            }
            "gcs" => {
                self.get("bucket").or(self.get("prefix"))?;
                let prefix = within(self.get_or("prefix", "")?);
                let default = format!("{prefix}{DEFAULT_WORKSPACE}.tfstate");
                at(store(&["bucket"]), Some(default), prefix, ".tfstate")
            }
            "azurerm" => {
                let (key, store) = (
                    self.get("key")?,
                    store(&["storage_account_name", "container_name"]),
                );
                at(store, Some(key.clone()), format!("{key}env:"), "")
            }
            "oss" | "cos" => {
                let usual = if self.kind == "oss" { "env:" } else { "" };
                let prefix = within(self.get_or("prefix", usual)?);
                let key = self.get_or("key", "terraform.tfstate")?;
                at(
                    store(&["bucket"]),
                    Some(format!("{prefix}{key}")),
                    prefix,
                    &format!("/{key}"),
                )
            }
            "local" => {
                let path = self.get_or("path", "terraform.tfstate")?;
                let others = join(
                    folder,
                    &self.get_or("workspace_dir", "terraform.tfstate.d")?,
                );
                let path = if path.starts_with('/') {
                    path
                } else {
                    join(folder, &path)
                };
                at(Vec::new(), Some(path), within(others), "/terraform.tfstate")
            }
            "remote" => {
                let host = self.get_or("hostname", "app.terraform.io");
                let store = vec![host, self.get("organization")];
                match self.get("workspaces.name") {
                    Some(name) => Some(Location {
                        store,
                        default: Some(name),
                        named: None,
                    }),
                    None if self.settings.contains_key("workspaces.tags") => {
                        at(store, None, String::new(), "")
                    }
                    None => at(store, None, self.get("workspaces.prefix")?, ""),
                }
            }
            "consul" => {
                let path = self.get("path")?;
                at(
                    vec![self.get_or("address", "")],
                    Some(path.clone()),
                    format!("{path}-env:"),
                    "",
                )
            }
            "kubernetes" => {
                let suffix = format!("-{}", self.get("secret_suffix")?);
                let default = format!("{DEFAULT_WORKSPACE}{suffix}");
                at(
                    vec![self.get_or("namespace", "default")],
                    Some(default),
                    String::new(),
                    &suffix,
                )
            }
            "pg" => {
                let schema = self.get("schema_name")?;
                let default = format!("{schema}/{DEFAULT_WORKSPACE}");
                // The database is named in a connection string, which may hold a password.
                at(vec![None], Some(default), format!("{schema}/"), "")
            }
            "http" => {
                let default = Some(self.get("address")?);
                Some(Location {
                    store: Vec::new(),
                    default,
                    named: None,
                })
            }
            _ => None,
        }
    }
}

impl Location {
    /// The path of a workspace's state.
    pub fn path(&self, workspace: &str) -> Option<String> {
        match &self.named {
            Some((before, after)) if workspace != DEFAULT_WORKSPACE => {
                Some(format!("{before}{workspace}{after}"))
            }
            _ => self.default.clone(),
        }
    }

    /// The workspace whose state has this path.
    pub fn workspace_at<'p>(&self, path: &'p str) -> Option<&'p str> {
        if self.default.as_deref() == Some(path) {
            return Some(DEFAULT_WORKSPACE);
        }
        let (before, after) = self.named.as_ref()?;
        let name = path.strip_prefix(before)?.strip_suffix(after)?;
        (!name.is_empty() && !name.contains('/')).then_some(name)
    }

    /// Whether a workspace of any name but the default has the same path in both.
    pub fn has_paths_of(&self, other: &Self) -> bool {
        self.named == other.named && (self.named.is_some() || self.default == other.default)
    }

    /// Whether the paths say nothing of whose state it is, as with `terraform.tfstate`.
    pub fn is_generic(&self) -> bool {
        let (before, after) = self.named.clone().unwrap_or_default();
        let all = format!(
            "{} {before} {after}",
            self.default.as_deref().unwrap_or_default()
        );
        let is_generic = |word: &String| {
            ["terraform", "tfstate", "state", "tf", "env", "default"].contains(&word.as_str())
        };
        super::naming::words(&all).iter().all(is_generic)
    }

    /// Whether it fits a workspace of any name, as HCP Terraform's `tags` do.
    pub fn takes_any_name(&self) -> bool {
        self.default.is_none() && self.named == Some(Default::default())
    }
}

pub fn is_place_setting(name: &str) -> bool {
    PLACE_SETTINGS.contains(&name)
}

/// JSON may wrap a block's object in a list.
fn json_entries(value: &Expr) -> &[(Expr, Expr)] {
    value.elements().first().unwrap_or(value).entries()
}
