//! Plays random pushes, commands, repeated deliveries and failed calls. Whenever the App is at rest, the threads,
//! the check run and the database must agree with `firstapply review` on the head.
//!
//! `MODEL_SEEDS=100..120` plays other seeds. A seed fixes the steps, though not how they interleave with the App.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use fastrand::Rng;
use serde_json::Value;

use crate::samples::*;
use crate::scene::*;
use crate::support::github::git;
use crate::support::*;

const ROUNDS: usize = 8;
const NAMES: [&str; 4] = ["north", "east", "south", "west"];
const FILES: [&str; 2] = ["iam.tf", "access.tf"];
const CALLS: [(&str, &str); 11] = [
    ("POST", "*/reviews"),
    ("POST", "*/check-runs"),
    ("PATCH", "*/check-runs/*"),
    ("PATCH", "*/pulls/comments/*"),
    ("POST", "*/replies"),
    ("POST", "*/issues/*/comments"),
    ("POST", "/api/graphql"),
    ("POST", "*/git-upload-pack"),
    ("GET", "*/pulls/1"),
    ("GET", "*/comments"),
    ("GET", "*/permission"),
];

#[derive(Clone, Copy, Debug)]
enum Step {
    Edit,
    AskForReview,
    MoveTheBase,
    DraftOrReady,
    CloseAndReopen,
    PauseOrResume,
    Redeliver,
}

/// What a step is drawn from.
const STEPS: [Step; 12] = {
    use Step::*;
    [
        Edit,
        Edit,
        Edit,
        Edit,
        Edit,
        AskForReview,
        MoveTheBase,
        DraftOrReady,
        CloseAndReopen,
        PauseOrResume,
        Redeliver,
        Redeliver,
    ]
};

#[derive(Clone, Copy)]
struct Grant {
    file: usize,
    faulty: bool,
    remarks: usize,
}

struct Game<'a> {
    stage: &'a Stage,
    pull: Pull,
    random: Rng,
    grants: BTreeMap<&'static str, Grant>,
    /// By fingerprint. `None` where a command raced with the push that took its finding away.
    ignored: BTreeMap<String, Option<bool>>,
    paused: bool,
    steps: Vec<String>,
}

#[test]
fn at_rest_everything_agrees_with_the_command_line() {
    play_seeds("0..4", play);
}

/// Four at a time. `MODEL_SEEDS` replaces the `usual` range.
pub fn play_seeds(usual: &str, play: fn(u64)) {
    let seeds = std::env::var("MODEL_SEEDS").unwrap_or(usual.to_owned());
    let (first, end) = seeds.split_once("..").expect("MODEL_SEEDS is a range");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    for batch in seeds.chunks(4) {
        std::thread::scope(|scope| {
            batch
                .iter()
                .for_each(|&seed| drop(scope.spawn(move || play(seed))))
        });
    }
}

fn play(seed: u64) {
    let env = vec![("FIRSTAPPLY_RETRY_SECONDS", "0.02")];
    let stage = Stage::with(Setup {
        write_access: seed.is_multiple_of(2),
        replicas: 1 + usize::from(seed % 4 == 2),
        env,
        ..Setup::default()
    });
    let mut game = Game {
        stage: &stage,
        pull: stage
            .repo_with("infra", &[FAIL_ON_WARNING])
            .open_pull([("README.md", "")]),
        random: Rng::with_seed(seed),
        grants: BTreeMap::new(),
        ignored: BTreeMap::new(),
        paused: false,
        steps: vec![format!("seed {seed}")],
    };
    for _ in 0..ROUNDS {
        game.round();
        game.check();
    }
}

impl Game<'_> {
    fn round(&mut self) {
        let github = &self.stage.github;
        for _ in 0..self.random.usize(..3) {
            self.inject();
        }
        let triaged = self.triage();
        let mut mended = BTreeSet::new();
        for _ in 0..self.random.usize(1..5) {
            if self.random.u8(..4) > 0 {
                mended.extend(self.step());
                continue;
            }
            let (names, mut events) = github.holding_webhooks(|| [self.edit(), self.edit()]);
            mended.extend(names.into_iter().flatten());
            self.random.shuffle(&mut events);
            events.iter().for_each(|event| drop(github.deliver(event)));
            self.steps
                .push("those two were delivered in any order".to_owned());
        }
        if let Some(thread) =
            triaged.filter(|thread| mended.iter().any(|name| thread.body.contains(name)))
        {
            self.ignored.insert(thread.marker().1, None);
        }
        self.stage.settle();
        github.recover();
    }

    fn inject(&mut self) {
        let (method, path) = self.random.choice(CALLS).unwrap();
        let (refused, done) = (self.random.bool(), self.random.bool());
        let fault = if refused {
            Fault::on(method, path).refuse(502)
        } else {
            Fault::on(method, path)
        };
        self.stage
            .github
            .inject(if done { fault.after_doing_it() } else { fault });
        self.steps.push(format!(
            "fault on {method} {path}: refused {refused}, done {done}"
        ));
    }

    fn triage(&mut self) -> Option<Comment> {
        let live: Vec<_> = self
            .pull
            .threads()
            .into_iter()
            .filter(|thread| thread.marker().0 != "fixed")
            .collect();
        let thread = self.random.choice(live).filter(|_| self.random.bool())?;
        let (state, fingerprint) = thread.marker();
        let command = if state == "open" {
            "ignore"
        } else {
            "unignore"
        };
        self.pull
            .reply(&thread, LEAD, &format!("/firstapply {command}"));
        self.steps.push(format!("{command} {fingerprint}"));
        self.ignored.insert(fingerprint, Some(state == "open"));
        Some(thread)
    }

    /// Returns the name of a grant that it leaves without a fault.
    fn step(&mut self) -> Option<&'static str> {
        let (pull, github) = (&self.pull, &self.stage.github);
        let step = self.random.choice(STEPS).unwrap();
        self.steps.push(format!("{step:?}"));
        match step {
            Step::Edit => return self.edit(),
            Step::AskForReview => _ = pull.comment(LEAD, "/firstapply review"),
            Step::MoveTheBase => {
                _ = pull
                    .repo
                    .commit([("base.txt", self.random.u64(..).to_string())])
            }
            Step::DraftOrReady => pull.set_draft(!pull.state().draft),
            Step::CloseAndReopen => {
                pull.close();
                pull.reopen();
            }
            Step::PauseOrResume => {
                self.paused = !self.paused;
                pull.comment(
                    LEAD,
                    if self.paused {
                        "/firstapply pause"
                    } else {
                        "/firstapply resume"
                    },
                );
            }
            Step::Redeliver => {
                let deliveries = github.world().mail.deliveries.clone();
                // From a generator of its own, since the number of deliveries is up to the App.
                github.deliver(&self.random.fork().choice(deliveries).unwrap().event);
            }
        }
        None
    }

    fn edit(&mut self) -> Option<&'static str> {
        let name = self.random.choice(NAMES).unwrap();
        let new = Grant {
            file: self.random.usize(..2),
            faulty: self.random.u8(..3) > 0,
            remarks: self.random.usize(..3),
        };
        let new = (self.random.u8(..6) > 0).then_some(new);
        match new {
            Some(new) => self.grants.insert(name, new),
            None => self.grants.remove(name),
        };
        let text = |file: usize| -> String {
            let here = self.grants.iter().filter(|(_, each)| each.file == file);
            let block = |name: &str, each: &Grant| {
                if each.faulty {
                    // Each has words of its own on the faulty line, so that no two are taken for one renamed block.
                    let remark = format!("-{name}\" # {}", name.to_uppercase());
                    grant(name).replacen(&format!("-{name}\""), &remark, 1)
                } else {
                    sound_grant(name)
                }
            };
            here.map(|(name, each)| "# A remark.\n".repeat(each.remarks) + &block(name, each))
                .collect()
        };
        let (files, forced) = (
            [0, 1].map(|file| (FILES[file], text(file))),
            self.random.u8(..4) == 0,
        );
        let head = if forced {
            self.pull.force_push(files)
        } else {
            self.pull.push(files)
        };
        let faulty = new.is_some_and(|new| new.faulty);
        self.steps.push(format!(
            "push {head}: {name} faulty {faulty}, forced {forced}"
        ));
        (!faulty).then_some(name)
    }

    /// The place of each finding, by fingerprint.
    fn oracle(&self) -> BTreeMap<String, (Value, Value)> {
        let clone = tempfile::tempdir_in(self.stage.folder()).unwrap();
        let cloned = git()
            .args(["clone", "--quiet", "--shared"])
            .arg(self.pull.repo.git_dir())
            .arg(clone.path())
            .status();
        assert!(cloned.unwrap().success());
        let range = ["--base", &self.pull.base_tip(), "--head", &self.pull.head()];
        let output = Command::new(binary())
            .args(["review", "--format", "json"])
            .args(range)
            .current_dir(&clone)
            .output();
        let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(place)
            .collect()
    }

    fn check(&mut self) {
        let (story, expected) = (self.steps.join("\n"), self.oracle());
        assert_eq!(
            expected.len(),
            self.grants.values().filter(|each| each.faulty).count(),
            "the oracle\n{story}"
        );

        let stored: Vec<_> = self
            .stage
            .findings_of(&self.pull)
            .into_iter()
            .filter(|row| row["status"] != "fixed")
            .collect();
        assert_eq!(
            stored.iter().map(place).collect::<BTreeMap<_, _>>(),
            expected,
            "the database\n{story}"
        );
        let mut open = expected.clone();
        for row in &stored {
            let (fingerprint, is_ignored) = (place(row).0, row["status"] == "ignored");
            let should_be = self
                .ignored
                .entry(fingerprint.clone())
                .or_insert(Some(false))
                .get_or_insert(is_ignored);
            assert_eq!(
                is_ignored, *should_be,
                "whether {fingerprint} is ignored\n{story}"
            );
            open.retain(|each, _| !is_ignored || *each != fingerprint);
        }

        let check = self.stage.verdict(&self.pull);
        assert_eq!(
            check.conclusion,
            if open.is_empty() {
                "success"
            } else {
                "failure"
            },
            "the check\n{story}"
        );
        let marked: Vec<_> = check
            .annotations
            .iter()
            .map(|each| (each["path"].clone(), each["start_line"].clone()))
            .collect();
        assert!(
            marked.len() == open.len() && open.values().all(|at| marked.contains(at)),
            "annotations {marked:?}\n{story}"
        );

        let resolves = self
            .stage
            .github
            .world()
            .app
            .manifest
            .default_permissions
            .allow("contents", github::Level::Write);
        let mut told = BTreeSet::new();
        for thread in self.pull.threads() {
            let (state, fingerprint) = thread.marker();
            assert_eq!(
                thread.resolved,
                resolves && state != "open",
                "whether {fingerprint} is resolved\n{story}"
            );
            if state != "fixed" {
                assert!(
                    expected.contains_key(&fingerprint),
                    "the thread of {fingerprint} is stale\n{story}"
                );
                assert_eq!(
                    state == "open",
                    open.contains_key(&fingerprint),
                    "the thread of {fingerprint}\n{story}"
                );
                assert!(
                    told.insert(fingerprint.clone()),
                    "{fingerprint} has two threads\n{story}"
                );
            }
        }
        let quiet = self.paused || self.pull.state().draft;
        assert!(
            quiet || open.keys().all(|each| told.contains(each)),
            "a finding has no thread\n{story}"
        );
        self.steps.push("at rest".to_owned());
    }
}

fn place(finding: &Value) -> (String, (Value, Value)) {
    (
        finding["fingerprint"].as_str().unwrap().to_owned(),
        (finding["file"].clone(), finding["line"].clone()),
    )
}
