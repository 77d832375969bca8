//! Runs the rules on each module as a root.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::placing::{self, Found};
use crate::finding::{SkipKind, Skipped};
use crate::rules::support::{Catalog, Context};
use crate::rules::{Check, RULES};
use crate::terraform::config::{Bounds, Config, Mount};
use crate::terraform::loader::{Loader, Shelf};
use crate::terraform::module::is_local_source;
use crate::terraform::term::PastLimit;
use crate::terraform::tree::{FileTree, join};

/// A module that others call is analysed under them to any depth, so on its own a few levels are enough.
/// That keeps a long chain of calls from costing its square.
const DEPTH_OF_CALLED_ROOTS: usize = 3;

/// Chains of locals and nested expressions recurse. The pages are only reserved until they are used.
pub fn on_large_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new()
            .stack_size(256 << 20)
            .build()
            .expect("threads can be started")
    });
    POOL.install(work)
}

pub struct Analyser<'a> {
    pub loader: Loader<'a>,
    pub options: Options<'a>,
    /// The folders that an analysed module calls.
    called: OnceLock<FxHashSet<String>>,
}

#[derive(Default)]
pub struct Outcome {
    /// Each fault once.
    pub found: Vec<Found>,
    pub skipped: Vec<Skipped>,
    pub roots: BTreeMap<String, Root>,
}

/// What proving a fix needs to remember of a root.
#[derive(Default)]
pub struct Root {
    pub fingerprints: FxHashSet<String>,
    /// The local modules in it, itself included.
    pub folders: FxHashSet<String>,
    pub cycles: usize,
}

pub struct Analysed {
    pub found: Vec<Found>,
    pub opaque: Vec<Skipped>,
    pub root: Root,
}

fn unreadable(file: &str, line: Option<u32>, reason: String) -> Skipped {
    Skipped {
        file: if file.is_empty() { "." } else { file }.to_owned(),
        line,
        reason,
        kind: SkipKind::Unreadable,
    }
}

/// Turns a limit or a panic within one module into a reason to skip it.
pub fn contained<T>(
    folder: &str,
    work: impl FnOnce() -> Result<T, Vec<Skipped>>,
) -> Result<T, Vec<Skipped>> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let reason = panic
            .downcast::<PastLimit>()
            .map(|limit| limit.0)
            .unwrap_or_else(|panic| {
                let text = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                format!(
                    "the analyser failed on it: {}",
                    text.unwrap_or("no reason given")
                )
            });
        Err(vec![unreadable(folder, None, reason)])
    })
}

impl<'a> Analyser<'a> {
    pub fn new(tree: &'a dyn FileTree, shelf: &'a Shelf, options: Options<'a>) -> Self {
        Self {
            loader: Loader::new(tree, options.settings.dialect, options.fetcher, shelf),
            options,
            called: OnceLock::new(),
        }
    }

    /// With a `base`, the rules about changes run too.
    pub fn run(&self, folders: &[String], base: Option<&Analyser>) -> Outcome {
        let folders: Vec<String> = folders
            .iter()
            .filter(|folder| !self.options.settings.excludes(folder))
            .cloned()
            .collect();
        self.loader.preload(&folders, self.options.deadline);
        let called = folders
            .par_iter()
            .flat_map_iter(|folder| self.calls_of(folder))
            .collect();
        self.called.get_or_init(|| called);
        let done = AtomicUsize::new(0);
        let analyse = |folder: &String| {
            let analysed = self.analyse(&self.loader, folder, base);
            self.options
                .progress
                .inspect(|tell| tell(done.fetch_add(1, Ordering::Relaxed) + 1, folders.len()));
            analysed
        };
        let results: Vec<_> = folders.par_iter().with_max_len(1).map(analyse).collect();

        let mut outcome = Outcome::default();
        let mut by_fingerprint = FxHashMap::<String, usize>::default();
        for (folder, result) in folders.into_iter().zip(results) {
            let Analysed {
                found,
                opaque,
                root,
            } = match result {
                Ok(analysed) => analysed,
                Err(skipped) => {
                    outcome.skipped.extend(skipped);
                    continue;
                }
            };
            for found in found {
                let at = *by_fingerprint
                    .entry(found.finding.fingerprint.clone())
                    .or_insert(outcome.found.len());
                // A module's own analysis speaks for all its callers.
                match outcome.found.get_mut(at) {
                    Some(earlier) if found.finding.module == folder => *earlier = found,
                    Some(_) => {}
                    None => outcome.found.push(found),
                }
            }
            outcome.skipped.extend(opaque);
            outcome.roots.insert(folder, root);
        }
        outcome
    }

    /// The addresses that are declared in each module that has one of these findings.
    pub fn declared(&self, found: &[Found]) -> BTreeMap<String, BTreeSet<String>> {
        let folders: BTreeSet<&String> = found.iter().map(|found| &found.finding.module).collect();
        let mut declared = BTreeMap::new();
        for folder in folders {
            if let Ok(module) = self.loader.module(folder) {
                let addresses = module.items.iter().map(|item| item.address.to_string());
                declared.insert(folder.clone(), addresses.collect());
            }
        }
        declared
    }

    fn is_late(&self) -> bool {
        self.options
            .deadline
            .is_some_and(|deadline| std::time::Instant::now() > deadline)
    }

    fn calls_of(&self, folder: &str) -> Vec<String> {
        let Some(Ok(module)) = (!self.is_late()).then(|| self.loader.module(folder)) else {
            return Vec::new();
        };
        module
            .local_calls()
            .filter(|called| called != folder)
            .collect()
    }

    /// `loader` is this analyser's own, or that with some files edited.
    pub fn configure(&self, loader: &Loader, folder: &str) -> Result<Config, Vec<Skipped>> {
        if self.is_late() {
            return Err(vec![unreadable(
                folder,
                None,
                "the time limit for a review ran out".into(),
            )]);
        }
        let module = loader.module(folder).map_err(|files| {
            files
                .into_iter()
                .map(|file| unreadable(&file.path, file.error.line, file.error.reason))
                .collect::<Vec<_>>()
        })?;
        let is_called = self
            .called
            .get()
            .is_some_and(|called| called.contains(folder));
        let bounds = Bounds {
            depth: if is_called {
                DEPTH_OF_CALLED_ROOTS
            } else {
                usize::MAX
            },
            deadline: self.options.deadline,
        };
        Config::new(module, loader, &Catalog, bounds)
            .map_err(|limit| vec![unreadable(folder, None, limit)])
    }

    pub fn analyse(
        &self,
        loader: &Loader,
        folder: &str,
        base: Option<&Analyser>,
    ) -> Result<Analysed, Vec<Skipped>> {
        contained(folder, || {
            Ok(self.apply_rules(&self.configure(loader, folder)?, base))
        })
    }

    pub fn apply_rules(&self, config: &Config, base: Option<&Analyser>) -> Analysed {
        let (settings, folder) = (self.options.settings, &config.module(Mount::ROOT).folder);
        let cx = Context {
            config,
            orders: &settings.orders,
        };
        let mut found = Vec::new();
        for rule in RULES.iter().filter(|rule| settings.is_on(rule.id)) {
            config.check_limits();
            let drafts = match rule.check {
                Check::Configuration(check) => check(&cx),
                Check::Change(check) => {
                    match base.and_then(|base| base.configure(&base.loader, folder).ok()) {
                        Some(before) => check(
                            &Context {
                                config: &before,
                                ..cx
                            },
                            &cx,
                        ),
                        None => Vec::new(),
                    }
                }
            };
            found.extend(
                drafts
                    .into_iter()
                    .filter_map(|draft| placing::place(config, rule, draft, settings)),
            );
        }
        placing::tell_twins_apart(&mut found);
        let local = config.mounts().filter(|mount| config.is_local(*mount));
        let root = Root {
            fingerprints: found
                .iter()
                .map(|found| found.finding.fingerprint.clone())
                .collect(),
            folders: local
                .map(|mount| config.module(mount).folder.clone())
                .collect(),
            cycles: config.nodes_in_cycles(),
        };
        Analysed {
            found,
            opaque: opaque_modules(config),
            root,
        }
    }
}

pub fn opaque_modules(config: &Config) -> Vec<Skipped> {
    let skipped = config.opaque.iter().map(|opaque| {
        let caller = &config.module(config.mount(opaque.call)).folder;
        let file = if is_local_source(&opaque.source) {
            join(caller, &opaque.source)
        } else {
            without_secrets(&opaque.source)
        };
        Skipped {
            file,
            line: None,
            reason: opaque.reason.clone(),
            kind: SkipKind::OpaqueModule,
        }
    });
    skipped.collect()
}

/// People do put tokens into sources, and a report travels further than the code.
fn without_secrets(source: &str) -> String {
    let Some((scheme, rest)) = source.split_once("://") else {
        return source.to_owned();
    };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let rest = rest[..host_end]
        .rfind('@')
        .filter(|at| &rest[..*at] != "git")
        .map_or(rest, |at| &rest[at + 1..]);
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let version = query
        .split('&')
        .find(|pair| pair.starts_with("ref="))
        .map_or(String::new(), |pair| format!("?{pair}"));
    format!("{scheme}://{path}{version}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_shown_without_its_secrets() {
        assert_eq!(
            without_secrets("git::https://me:token@host/a.git?sshkey=k&ref=v1"),
            "git::https://host/a.git?ref=v1"
        );
    }

    #[test]
    fn a_panic_skips_only_its_module() {
        let skipped = contained::<()>("prod", || panic!("out of range")).unwrap_err();
        assert_eq!(
            (&*skipped[0].file, &*skipped[0].reason),
            ("prod", "the analyser failed on it: out of range")
        );
    }
}
