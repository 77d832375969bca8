//! Whom a fix concerns beside the root that found it, and what it can do to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::analyser::{Analyser, RootSummary};
use crate::analysis::editing::edited;
use crate::environments::Kind;
use crate::finding::Fix;
use crate::terraform::module::{self, Declaration, Module};
use crate::terraform::tree::{FileEntry, Links, folder_of, is_input_file, is_terraform_file};

pub struct Reach<'a> {
    analyser: &'a Analyser<'a>,
    links: &'a Links<'a>,
    roots: &'a BTreeMap<String, RootSummary>,
}

pub struct Effect {
    /// It adds entries to `depends_on`, and does nothing else.
    pub only_adds_order: bool,
    /// The folders of the modules in which it declares a variable.
    pub with_new_input: Vec<String>,
}

impl<'a> Reach<'a> {
    pub fn new(
        analyser: &'a Analyser<'a>,
        links: &'a Links<'a>,
        roots: &'a BTreeMap<String, RootSummary>,
    ) -> Self {
        Self {
            analyser,
            links,
            roots,
        }
    }

    fn real_folder_of(&self, path: &str) -> String {
        self.analyser.loader.tree.real_path(folder_of(path))
    }

    /// The other folders that have an edited file as one of their own, through a link.
    pub fn sharers(&self, written: &Fix) -> BTreeSet<String> {
        let mut sharers = BTreeSet::new();
        for edit in &written.edits {
            let mut names = self.links.names(&edit.file);
            names.retain(|name| is_terraform_file(name) || is_input_file(name));
            let own = self.real_folder_of(&edit.file);
            let folders = names.iter().map(|name| self.real_folder_of(name));
            sharers.extend(folders.filter(|folder| *folder != own));
        }
        sharers.retain(|folder| !self.only_stores_files(folder));
        sharers
    }

    /// Whether a folder is never run, and only keeps files for others to link to.
    fn only_stores_files(&self, folder: &str) -> bool {
        let tree = self.analyser.loader.tree;
        let is_linked_to = |file: &FileEntry| {
            let names = self.links.names(&file.path);
            tree.real_path(&file.path) == file.path
                && names.iter().any(|name| self.real_folder_of(name) != folder)
        };
        let root = self.analyser.root(folder);
        root.is_some_and(|root| root.environments.is_empty() && root.callers.is_empty())
            && tree.list(folder).iter().all(is_linked_to)
    }

    /// The modules and units that have an edited file, themselves or through calls. `fix` is with
    /// its links.
    pub fn callers(&self, fix: &Fix, sharers: &BTreeSet<String>) -> BTreeSet<String> {
        let Analyser { loader, survey, .. } = self.analyser;
        let files = BTreeSet::from_iter(fix.edits.iter().map(|edit| &*edit.file));
        let mut holders = BTreeSet::from_iter(files.iter().map(|file| self.real_folder_of(file)));
        if holders.len() > 1 {
            holders.retain(|folder| sharers.contains(folder) || !self.only_stores_files(folder));
        }
        let mut all = self.analyser.with_users(holders);
        // The index takes any path for a call, and an analysis knows better.
        all.retain(|folder| {
            self.roots.get(folder).is_none_or(|root| {
                let has_file = |file: &&str| root.folders.contains(folder_of(file));
                files.iter().any(has_file)
            })
        });
        for file in files.iter().filter(|file| !is_terraform_file(file)) {
            all.extend(survey.roots_configured_by(loader, file));
            let reads_it = |folder: &&String| {
                let unit = survey.units.unit(loader, folder);
                unit.is_some_and(|unit| unit.read.contains(*file))
            };
            all.extend(self.analyser.index().units().filter(reads_it).cloned());
        }
        all
    }

    /// Whether a module serves more than one call: a second one, a deployment of its own, or the
    /// strangers for whom it is published.
    pub fn is_shared(&self, folder: &str) -> bool {
        let loader = &self.analyser.loader;
        let folder = loader.tree.real_path(folder);
        let Some(root) = self.analyser.root(&folder) else {
            return true;
        };
        let calls_twice = |caller: &Module| {
            let calls = caller.local_calls();
            calls
                .filter(|it| loader.tree.real_path(it) == folder)
                .count()
                > 1
        };
        match &root.callers[..] {
            [] => false,
            [only] => {
                root.kind != Kind::Called || loader.module(only).is_ok_and(|it| calls_twice(&it))
            }
            _ => true,
        }
    }

    /// Whether a module gets inputs in some other way than the one in which `root` gives them.
    pub fn has_users_beside(&self, module: &str, root: &str) -> bool {
        let users_of = |folder: &str| {
            let folder = self.analyser.loader.tree.real_path(folder);
            self.analyser.with_users([folder])
        };
        let (of_module, of_root) = (users_of(module), users_of(root));
        of_module.difference(&of_root).any(|it| self.is_shared(it))
    }

    /// `None` if it does not apply.
    pub fn effect(&self, written: &Fix) -> Option<Effect> {
        let original = &self.analyser.loader;
        let loader = edited(original, [written])?;
        let files = || written.edits.iter().map(|edit| &*edit.file);
        let mut effect = Effect {
            only_adds_order: files().all(is_terraform_file),
            with_new_input: Vec::new(),
        };
        for folder in BTreeSet::from_iter(files().map(folder_of)) {
            let (before, after) = (original.module(folder).ok()?, loader.module(folder).ok()?);
            effect.only_adds_order &= only_adds_order(&before, &after);
            let is_new = |variable: &Declaration| before.find(&variable.address).is_none();
            if after.of_kind(module::Kind::Variable).any(is_new) {
                effect.with_new_input.push(folder.to_owned());
            }
        }
        Some(effect)
    }
}

/// A declaration with its module.
type Declared<'m> = (&'m Module, &'m Declaration);

fn only_adds_order(before: &Module, after: &Module) -> bool {
    each_declaration(before, after, only_waits_for_more)
}

/// Whether two versions of a module are the same but for `depends_on`.
pub fn differ_only_in_order(before: &Module, after: &Module) -> bool {
    each_declaration(before, after, are_alike_but_for_order)
}

fn each_declaration(before: &Module, after: &Module, test: fn(Declared, Declared) -> bool) -> bool {
    let mut pairs = before.declarations.iter().zip(&after.declarations);
    before.declarations.len() == after.declarations.len()
        && pairs.all(|(old, new)| test((before, old), (after, new)))
}

/// Whether a declaration is the same but for further entries in `depends_on`.
pub fn only_waits_for_more(old: Declared, new: Declared) -> bool {
    let ((_, before), (_, after)) = (old, new);
    let is_kept = |target| after.depends_on_entries().any(|it| it.target == target);
    are_alike_but_for_order(old, new) && before.depends_on_entries().all(|it| is_kept(it.target))
}

fn are_alike_but_for_order((before, old): Declared, (after, new): Declared) -> bool {
    Arc::ptr_eq(&old.block, &new.block)
        || (old.address == new.address
            && before.source_beside_depends_on(old) == after.source_beside_depends_on(new))
}
