//! The projects of `atlantis.yaml`.

use std::collections::BTreeMap;

use super::{Discovery, Sketch};
use crate::environments::index::Index;
use crate::environments::index::scripts::{Script, var_files_in};
use crate::environments::naming::is_same_label;
use crate::environments::root::Root;
use crate::terraform::builtins::read_yaml;
use crate::terraform::loader::{Loader, Unreadable};
use crate::terraform::tree::{MAX_FILE_BYTES, Presence, file_name, folder_of, join};
use crate::terraform::values::Val;

/// By the folder of their root.
#[derive(Default)]
pub struct Projects {
    by_root: BTreeMap<String, Vec<Project>>,
    unreadable: Vec<Unreadable>,
}

struct Project {
    file: String,
    name: Option<String>,
    workspace: Option<String>,
    /// The words of its workflow's plan. `None` if the server defines the workflow.
    plan: Option<String>,
}

impl Projects {
    pub fn read(loader: &Loader, index: &Index) -> Self {
        let mut projects = Self::default();
        for path in &index.atlantis_files {
            let bytes = loader.tree.read(path).unwrap_or_default();
            if bytes.len() > MAX_FILE_BYTES {
                continue;
            }
            match read_yaml(&String::from_utf8_lossy(&bytes)) {
                Ok(settings) => projects.add(path, &settings),
                Err(error) => projects.unreadable.push(Unreadable {
                    path: path.clone(),
                    error,
                }),
            }
        }
        projects
    }

    fn add(&mut self, path: &str, settings: &Val) {
        let listed = settings.get("projects").unwrap_or_else(Val::null);
        for project in listed.as_elements().unwrap_or_default() {
            let text = |key| Some(project.get(key)?.as_text()?.into_owned());
            let plan = match text("workflow") {
                None => Some(String::new()),
                Some(name) => (settings.get("workflows").and_then(|all| all.get(&name)))
                    .map(|workflow| words_in(&workflow.get("plan").unwrap_or_else(Val::null))),
            };
            let Some(folder) = text("dir") else { continue };
            let of_root = self.by_root.entry(join(folder_of(path), &folder));
            of_root.or_default().push(Project {
                file: path.to_owned(),
                name: text("name"),
                workspace: text("workspace"),
                plan,
            });
        }
    }

    /// The folders of the roots that a file has projects for.
    pub fn roots_in<'p>(&'p self, path: &'p str) -> impl Iterator<Item = &'p String> {
        let is_in = move |projects: &[Project]| projects.iter().any(|it| it.file == path);
        (self.by_root.iter()).filter_map(move |(root, projects)| is_in(projects).then_some(root))
    }

    /// Whether a project of a root may be given a file of values.
    pub fn may_name(&self, root: &str, path: &str) -> bool {
        let mut plans = self
            .by_root
            .get(root)
            .into_iter()
            .flatten()
            .flat_map(|it| &it.plan);
        plans.any(|plan| plan.contains(file_name(path)) || plan.contains('$'))
    }

    /// Puts the root's projects in the place of the sketches whose files they use.
    pub(super) fn apply(&self, discovery: &Discovery, sketches: &mut Vec<Sketch>, root: &mut Root) {
        root.unreadable.extend(self.unreadable.iter().cloned());
        let projects = self
            .by_root
            .get(discovery.folder)
            .map_or(&[][..], Vec::as_slice);
        let mut found = Vec::new();
        for project in projects {
            root.read.insert(project.file.clone());
            found.push(project.sketch(discovery, sketches, projects.len() > 1));
        }
        sketches.retain(|sketch| {
            let own = sketch.var_files.last();
            !found
                .iter()
                .any(|it: &Sketch| own.is_some_and(|own| it.var_files.contains(own)))
        });
        sketches.splice(..0, found);
    }
}

impl Project {
    fn sketch(&self, discovery: &Discovery, known: &[Sketch], has_siblings: bool) -> Sketch {
        let (tree, root) = (discovery.loader.tree, discovery.folder);
        let workspace = self.workspace.as_deref().unwrap_or("default");
        let label = self.workspace.clone().filter(|name| name != "default");
        let label = label.or(self.name.clone().filter(|_| has_siblings));
        let mut sketch = Sketch {
            label: label.unwrap_or_default(),
            workspace: Some(workspace.to_owned()),
            why: format!("it is a project of `{}`", self.file),
            ..Sketch::default()
        };
        let mut plan = self.plan.clone().unwrap_or_default();
        for (name, value) in [
            ("WORKSPACE", Some(workspace)),
            ("PROJECT_NAME", self.name.as_deref()),
        ] {
            if let Some(value) = value {
                plan = plan
                    .replace(&format!("${{{name}}}"), value)
                    .replace(&format!("${name}"), value);
            }
        }
        // Atlantis passes this one by itself.
        let own = Some(join(root, &format!("env/{workspace}.tfvars")));
        sketch
            .var_files
            .extend(own.filter(|path| tree.presence(path) == Presence::File));
        for path in var_files_in(&plan).iter().map(|path| join(root, path)) {
            if tree.presence(&path) != Presence::File {
                sketch.unseen.over.anything = true;
            } else if !sketch.var_files.contains(&path) {
                sketch.var_files.push(path);
            }
        }
        let script = Script::scan(format!("terraform {plan}").as_bytes());
        sketch.unseen.under = script.environment;
        sketch.unseen.over.add(&script.flags);
        if self.plan.is_none() {
            sketch.unseen.under.anything = true;
            if let Some(like) = known
                .iter()
                .find(|it| is_same_label(&it.label, &sketch.label))
            {
                sketch.var_files.clone_from(&like.var_files);
            }
        }
        sketch
    }
}

/// All the strings within a value, with spaces between them.
fn words_in(value: &Val) -> String {
    match value.entries() {
        Some(entries) => Vec::from_iter(entries.iter().map(|(_, part)| words_in(part))).join(" "),
        None => value.as_text().unwrap_or_default().into_owned(),
    }
}
