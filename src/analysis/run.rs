//! Runs the rules on each module as a root.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::placing::{self, Placed};
use crate::catalog::Catalog;
use crate::finding::{SkipKind, Skipped};
use crate::rules::{Check, Context, RULES};
use crate::terraform::budget::{self, Budget, OUT_OF_TIME, PastLimit};
use crate::terraform::evaluation::Evaluation;
use crate::terraform::loader::{Loader, Origin, ParseCache};
use crate::terraform::module::is_local_source;
use crate::terraform::program::{self, ModuleInstance, OpaqueCall, Program};
use crate::terraform::terms::Terms;
use crate::terraform::tree::{FileTree, join};

/// A module that others call is analysed under them to any depth, so on its own a few levels are
/// enough. That keeps a long chain of calls from costing its square.
const DEPTH_OF_CALLED_ROOTS: usize = 3;

/// Chains of locals and nested expressions recurse. A stack takes memory only as far as it is used.
pub fn on_large_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new()
            .stack_size(256 << 20)
            .build()
            .expect("threads can be started")
    });
    POOL.install(work)
}

/// Analyses the modules of one tree.
pub struct Analyser<'a> {
    pub loader: Loader<'a>,
    pub options: Options<'a>,
    /// The folders that an analysed module calls.
    called: OnceLock<FxHashSet<String>>,
}

/// What the analysis of several roots gives.
#[derive(Default)]
pub struct Run {
    /// Each fault once, though several roots may show it.
    pub placed: Vec<Placed>,
    pub skipped: Vec<Skipped>,
    /// The roots that could be analysed, by their folders.
    pub roots: BTreeMap<String, RootSummary>,
}

/// What the analysis of one root gives.
pub struct RootAnalysis {
    pub placed: Vec<Placed>,
    pub opaque_modules: Vec<Skipped>,
    pub summary: RootSummary,
}

/// What proving a fix needs to remember of a root.
pub struct RootSummary {
    pub fingerprints: FxHashSet<String>,
    /// The folders of the local modules in it, its own included.
    pub folders: FxHashSet<String>,
    pub nodes_in_cycles: usize,
    /// What its analysis cost.
    pub steps: u64,
}

/// Turns a limit or a panic within one root into a reason to skip it.
pub fn contained<T>(
    folder: &str,
    work: impl FnOnce() -> Result<T, Vec<Skipped>>,
) -> Result<T, Vec<Skipped>> {
    let panic = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => return result,
        Err(panic) => panic,
    };
    let reason = if let Some(PastLimit(limit)) = panic.downcast_ref() {
        limit.clone()
    } else {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        format!(
            "the analyser failed on it: {}",
            text.unwrap_or("no reason given")
        )
    };
    Err(vec![unreadable(folder, None, reason)])
}

fn unreadable(path: &str, line: Option<u32>, reason: String) -> Skipped {
    let file = if path.is_empty() { "." } else { path };
    Skipped {
        file: file.to_owned(),
        line,
        reason,
        kind: SkipKind::Unreadable,
    }
}

impl<'a> Analyser<'a> {
    pub fn new(tree: &'a dyn FileTree, parsed: &'a ParseCache, options: Options<'a>) -> Self {
        let mut loader = Loader::new(tree, options.settings.dialect, options.fetcher, parsed);
        loader.deadline = options.deadline;
        Self {
            loader,
            options,
            called: OnceLock::new(),
        }
    }

    /// With a `base`, the rules about changes run too.
    pub fn run(&self, folders: &[String], base: Option<&Analyser>) -> Run {
        let mut folders = folders.to_vec();
        folders.retain(|folder| !self.options.settings.excludes(folder));
        self.loader.preload(&folders);
        let called = folders
            .par_iter()
            .flat_map_iter(|folder| self.calls_of(folder))
            .collect();
        self.called.get_or_init(|| called);

        let done = AtomicUsize::new(0);
        let analyse = |folder: &String| {
            let analysis = contained(folder, || {
                Ok(self.apply_rules(&self.program(&self.loader, folder)?, base))
            });
            if let Some(progress) = self.options.progress {
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, folders.len());
            }
            analysis
        };
        let analyses: Vec<_> = folders.par_iter().with_max_len(1).map(analyse).collect();
        Run::of(folders.into_iter().zip(analyses))
    }

    pub fn is_late(&self) -> bool {
        budget::is_past(self.options.deadline)
    }

    fn calls_of(&self, folder: &str) -> Vec<String> {
        if !self.is_late()
            && let Ok(module) = self.loader.module(folder)
        {
            return module
                .local_calls()
                .filter(|called| called != folder)
                .collect();
        }
        Vec::new()
    }

    /// The program with its root in `folder`. `loader` is this analyser's own, or that one with
    /// some files edited.
    pub fn program(&self, loader: &Loader, folder: &str) -> Result<Program, Vec<Skipped>> {
        if self.is_late() {
            return Err(vec![unreadable(folder, None, OUT_OF_TIME.into())]);
        }
        let root = loader.module(folder).map_err(|files| {
            files
                .into_iter()
                .map(|file| unreadable(&file.path, file.error.line, file.error.reason))
                .collect::<Vec<_>>()
        })?;
        let is_called = self
            .called
            .get()
            .is_some_and(|called| called.contains(folder));
        let depth = is_called.then_some(DEPTH_OF_CALLED_ROOTS);
        let budget = Budget::until(self.options.deadline);
        program::load((root, Origin::Local), loader, depth, budget)
            .map_err(|limit| vec![unreadable(folder, None, limit)])
    }

    pub fn apply_rules(&self, program: &Program, base: Option<&Analyser>) -> RootAnalysis {
        let settings = self.options.settings;
        let folder = &program.module(ModuleInstance::ROOT).folder;
        let terms = Terms::new(program.budget.clone());
        let eval = Evaluation::new(program, &terms, &Catalog);
        let cx = Context::new(&eval, &settings.orders);

        let mut placed = Vec::new();
        for rule in RULES.iter().filter(|rule| settings.is_on(rule.id)) {
            let drafts = match rule.check {
                Check::Program(check) => check(&cx),
                Check::Change(check) => match base.map(|base| base.program(&base.loader, folder)) {
                    Some(Ok(before)) => check(&Evaluation::new(&before, &terms, &Catalog), &cx),
                    _ => Vec::new(),
                },
                Check::ChangedFile | Check::Environment => Vec::new(),
            };
            placed.extend(
                drafts
                    .into_iter()
                    .filter_map(|draft| placing::place(program, rule, draft, settings)),
            );
        }
        let placed = placing::tell_twins_apart(placed);

        let local = program
            .module_instances()
            .filter(|instance| program.is_local(*instance));
        let summary = RootSummary {
            fingerprints: placed
                .iter()
                .map(|placed| placed.finding.fingerprint.clone())
                .collect(),
            folders: local
                .map(|instance| program.module(instance).folder.clone())
                .collect(),
            nodes_in_cycles: program.graph().nodes_in_cycles(),
            steps: program.budget.steps_spent(),
        };
        let opaque_modules = program
            .opaque_calls
            .iter()
            .map(|call| opaque_module(program, call))
            .collect();
        RootAnalysis {
            placed,
            opaque_modules,
            summary,
        }
    }
}

impl Run {
    fn of(analyses: impl Iterator<Item = (String, Result<RootAnalysis, Vec<Skipped>>)>) -> Self {
        let mut run = Self::default();
        let mut position_by_fingerprint = FxHashMap::<String, usize>::default();
        for (folder, analysis) in analyses {
            let analysis = match analysis {
                Ok(analysis) => analysis,
                Err(skipped) => {
                    run.skipped.extend(skipped);
                    continue;
                }
            };
            for placed in analysis.placed {
                match position_by_fingerprint.entry(placed.finding.fingerprint.clone()) {
                    Entry::Occupied(position) => {
                        // A module's own analysis speaks for its callers, unless one sees more.
                        let kept = &mut run.placed[*position.get()];
                        let is_own = placed.finding.module == folder;
                        if placed.says_more_than(kept) || (is_own && !kept.says_more_than(&placed))
                        {
                            *kept = placed;
                        }
                    }
                    Entry::Vacant(position) => {
                        position.insert(run.placed.len());
                        run.placed.push(placed);
                    }
                }
            }
            run.skipped.extend(analysis.opaque_modules);
            run.roots.insert(folder, analysis.summary);
        }
        run
    }
}

fn opaque_module(
    program: &Program,
    OpaqueCall {
        call,
        source,
        reason,
    }: &OpaqueCall,
) -> Skipped {
    let (file, reason) = if program.is_private(*call) {
        // The source is a value of the private module, and the reason may repeat it.
        let reason = "a private module calls it, and it could not be read";
        (program.address(*call), reason.to_owned())
    } else if is_local_source(source) {
        (
            join(&program.module_of(*call).folder, source),
            reason.clone(),
        )
    } else {
        (without_secrets(source), reason.clone())
    };
    Skipped {
        file,
        line: None,
        reason,
        kind: SkipKind::OpaqueModule,
    }
}

/// People do put tokens into sources, and a report travels further than the code. So the user goes,
/// unless it is `git`, and so does all of the query but `ref`.
fn without_secrets(source: &str) -> String {
    let (scheme, mut rest) = source.split_at(source.find("://").map_or(0, |start| start + 3));
    let authority = rest.split('/').next().unwrap_or_default();
    if let Some((user, _)) = authority.rsplit_once('@')
        && !matches!(user, "git" | "git::git")
    {
        rest = &rest[user.len() + 1..];
    }
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    match query.split('&').find(|pair| pair.starts_with("ref=")) {
        Some(version) => format!("{scheme}{path}?{version}"),
        None => format!("{scheme}{path}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_shown_without_its_secrets() {
        for (source, shown) in [
            (
                "git::https://me:token@host/a.git?sshkey=k&ref=v1",
                "git::https://host/a.git?ref=v1",
            ),
            ("git::git@host:a/m.git?sshkey=k", "git::git@host:a/m.git"),
            ("github.com/a/m?ref=v1&sshkey=k", "github.com/a/m?ref=v1"),
            ("acme/m/aws", "acme/m/aws"),
        ] {
            assert_eq!(without_secrets(source), shown);
        }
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
