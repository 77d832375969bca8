//! What the server can ask of an analysis, and what it gets back. Each `perform` runs in the child.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::protocol::Bytes;
use crate::analysis::{self, Focus, Options, OrderGraph};
use crate::finding::{Finding, Skipped};
use crate::report::patch;
use crate::report::plan::{Digest, Limits};
use crate::settings::{FILE_NAME, Mistake, Settings};
use crate::terraform::tree::{FileEntry, FileTree, Presence};

/// How much of a plan the server is given. A change can create any number of instances.
pub const PLAN_LIMITS: Limits = Limits {
    tables: 50,
    rows: 200,
    minor_rows: 20,
};

#[derive(Clone, Copy)]
pub struct Trees<'a> {
    /// None if the whole of `head` is analysed.
    pub base: Option<&'a dyn FileTree>,
    pub head: &'a dyn FileTree,
}

pub trait Task: Clone + Send + 'static {
    type Answer: Serialize + DeserializeOwned + Send + 'static;

    fn into_any(self) -> AnyTask;

    fn perform(self, trees: Trees, options: Options) -> Self::Answer;
}

#[derive(Serialize, Deserialize)]
pub enum AnyTask {
    Examine(Examine),
    Fix(Wanted),
    Draw(Draw),
    Plan(MakePlan),
    LoadBase(LoadBase),
}

/// A review, or with no base a scan.
#[derive(Clone, Serialize, Deserialize)]
pub struct Examine {
    /// The settings file, if the change writes one.
    pub new_settings: Option<Bytes>,
}

#[derive(Serialize, Deserialize)]
pub struct Examined {
    /// Its own plan is empty.
    pub review: analysis::Review,
    pub plan: Digest,
    /// They would otherwise show only after the merge.
    pub new_mistakes: Vec<Mistake>,
}

impl Task for Examine {
    type Answer = Examined;

    fn into_any(self) -> AnyTask {
        AnyTask::Examine(self)
    }

    fn perform(self, trees: Trees, options: Options) -> Examined {
        let mut review = match trees.base {
            Some(base) => analysis::review(base, trees.head, options),
            None => analysis::Review {
                introduced: analysis::check(trees.head, options),
                ..Default::default()
            },
        };
        let new_mistakes = match self.new_settings {
            Some(Bytes(file)) => Settings::load(&[(FILE_NAME, &file)]).1,
            None => Vec::new(),
        };
        Examined {
            plan: Digest::new(std::mem::take(&mut review.plan), PLAN_LIMITS),
            review,
            new_mistakes,
        }
    }
}

/// The findings to fix, by fingerprint.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wanted {
    pub only: Option<String>,
    pub ignored: HashSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Fixed {
    pub files: BTreeMap<String, Bytes>,
    pub rules: BTreeSet<String>,
    pub patch: String,
}

impl Wanted {
    fn includes(&self, finding: &Finding) -> bool {
        let names = || std::iter::once(&finding.fingerprint).chain(&finding.former_fingerprints);
        if names().any(|name| self.ignored.contains(name)) {
            return false;
        }
        match &self.only {
            Some(only) => names().any(|name| name == only),
            None => true,
        }
    }
}

impl Task for Wanted {
    type Answer = Fixed;

    fn into_any(self) -> AnyTask {
        AnyTask::Fix(self)
    }

    fn perform(self, trees: Trees, options: Options) -> Fixed {
        let is_wanted = |finding: &Finding| self.includes(finding);
        let fixed = analysis::fix(trees.base, trees.head, options, &is_wanted);
        let patch = patch::of_files(trees.head, &fixed.files);
        let files = fixed.files.into_iter();
        Fixed {
            files: files.map(|(path, file)| (path, Bytes(file))).collect(),
            rules: fixed.applied.into_iter().map(|fixed| fixed.rule).collect(),
            patch,
        }
    }
}

/// The order of the resources in some modules of the head.
#[derive(Clone, Serialize, Deserialize)]
pub struct Draw {
    pub folders: Vec<String>,
    /// With none, the drawings are about the changed resources.
    pub address: Option<String>,
}

impl Task for Draw {
    type Answer = Vec<(String, Result<OrderGraph, Vec<Skipped>>)>;

    fn into_any(self) -> AnyTask {
        AnyTask::Draw(self)
    }

    fn perform(self, trees: Trees, options: Options) -> Self::Answer {
        let focus = match (&self.address, trees.base) {
            (None, Some(base)) => Focus::ChangedSince(base),
            _ => Focus::Addresses {
                addresses: self.address.as_slice(),
                depth: 1,
            },
        };
        let draw = |folder: String| {
            let graph = analysis::graph(trees.head, &folder, focus, options);
            (folder, graph)
        };
        self.folders.into_iter().map(draw).collect()
    }
}

/// The plan alone, with no rules.
#[derive(Clone, Serialize, Deserialize)]
pub struct MakePlan;

impl Task for MakePlan {
    type Answer = (Digest, Vec<Skipped>);

    fn into_any(self) -> AnyTask {
        AnyTask::Plan(self)
    }

    fn perform(self, trees: Trees, options: Options) -> Self::Answer {
        let Some(base) = trees.base else {
            return Default::default();
        };
        let planned = analysis::plan(base, trees.head, options);
        (Digest::new(planned.plan, PLAN_LIMITS), planned.skipped)
    }
}

/// Goes through the base for the remote modules that it calls, which the server notes as they are
/// asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoadBase {
    /// None means every module.
    pub folders: Option<BTreeSet<String>>,
}

impl Task for LoadBase {
    type Answer = ();

    fn into_any(self) -> AnyTask {
        AnyTask::LoadBase(self)
    }

    fn perform(self, trees: Trees, options: Options) {
        let Some(base) = trees.base else { return };
        let mut folders = base.module_folders();
        if let Some(chosen) = &self.folders {
            folders.retain(|folder| chosen.contains(folder));
        }
        analysis::check(&SomeModules { base, folders }, options);
    }
}

struct SomeModules<'a> {
    base: &'a dyn FileTree,
    folders: Vec<String>,
}

impl FileTree for SomeModules<'_> {
    fn module_folders(&self) -> Vec<String> {
        self.folders.clone()
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        self.base.list(folder)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.base.read(path)
    }

    fn real_path(&self, path: &str) -> String {
        self.base.real_path(path)
    }

    fn files(&self) -> Arc<[FileEntry]> {
        self.base.files()
    }

    fn presence(&self, path: &str) -> Presence {
        self.base.presence(path)
    }
}
