//! Plays random lives of faults. After each step every total must equal a plain count of the faults in this test's
//! own record, and every number on a page must lead to a list of just the faults that it counts.
//!
//! `MODEL_SEEDS=100..120` plays other seeds.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::modules::Kind;
use super::reading::without_tags;
use crate::model::play_seeds;
use crate::scene::*;
use crate::support::github::NewPull;
use crate::support::*;
use crate::web_helpers::findings;

const STEPS: usize = 40;
const KINDS: [Kind; 4] = [Kind::Error, Kind::Warning, Kind::Note, Kind::MissingMoved];
const TILES: [(&str, &str); 5] = [
    ("errors", "Open errors"),
    ("warnings", "Open warnings"),
    ("notes", "Open notes"),
    ("caught_before_merge", "Caught before merge"),
    ("merged_while_open", "Merged while open"),
];
/// Following every link takes many requests.
const STEPS_BETWEEN_CRAWLS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    OpenPull,
    ClosedPull,
    /// It was gone by the time that its pull request was merged.
    MergedPull,
    DefaultBranch,
    /// It was merged into a branch that is not scanned.
    OtherBranch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Code {
    Faulty,
    Mended,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Mend,
    MendByPull,
    BringBack,
    Rename,
    DeleteModule,
    Ignore,
    Reopen,
    Merge,
    Close,
    ReopenPull,
    ReviewAll,
}

/// Each has a module of its own.
struct Fault {
    kind: Kind,
    repo: Repo,
    folder: String,
    block: String,
    pull: Option<Pull>,
    /// Where a merge of its pull request takes it.
    base: Place,
    place: Place,
    code: Code,
    has_ignore: bool,
    merged_while_open: bool,
}

impl Fault {
    fn steps(&self) -> Vec<Step> {
        use Step::*;
        let mut steps = match self.place {
            Place::OpenPull => vec![Merge, Merge, Merge, Close],
            Place::ClosedPull => vec![ReopenPull],
            Place::DefaultBranch if self.code == Code::Faulty => vec![ReviewAll],
            Place::DefaultBranch | Place::MergedPull | Place::OtherBranch => Vec::new(),
        };
        if steps.contains(&ReviewAll) && self.kind != Kind::MissingMoved {
            steps.push(MendByPull);
        }
        if self.code == Code::Faulty {
            steps.push(if self.has_ignore { Reopen } else { Ignore });
        }
        if matches!(self.place, Place::OpenPull | Place::DefaultBranch) {
            match (self.code, self.kind) {
                (Code::Faulty, Kind::MissingMoved) => steps.push(DeleteModule),
                (Code::Faulty, _) => steps.extend([Mend, Mend, Rename, DeleteModule]),
                (Code::Mended, _) => steps.push(BringBack),
                (Code::Deleted, _) => {}
            }
        }
        steps
    }

    fn file(&self) -> String {
        format!("{}/main.tf", self.folder)
    }

    fn write(&mut self, code: Code) {
        self.code = code;
        let change = match code {
            Code::Faulty => Change::write(&self.file(), self.kind.faulty(&self.block)),
            Code::Mended => Change::write(&self.file(), self.kind.sound(&self.block)),
            Code::Deleted => Change::delete(&self.folder),
        };
        match &self.pull {
            Some(pull) if self.place == Place::OpenPull => pull.push([change]),
            _ => self.repo.commit([change]),
        };
    }

    fn is_open(&self) -> bool {
        self.code == Code::Faulty && !self.has_ignore
    }

    fn counts_in(&self, total: &str) -> bool {
        let is_current = matches!(self.place, Place::OpenPull | Place::DefaultBranch);
        let is_open = self.is_open() && is_current;
        let (is_mended, is_note) = (self.code == Code::Mended, self.kind == Kind::Note);
        match total {
            "open" => is_open,
            "errors" => is_open && matches!(self.kind, Kind::Error | Kind::MissingMoved),
            "warnings" => is_open && self.kind == Kind::Warning,
            "notes" => is_open && is_note,
            "caught_before_merge" => !is_note && is_mended && self.place != Place::DefaultBranch,
            "merged_while_open" => !is_note && self.merged_while_open,
            "fixed" => is_mended,
            "ignored" => self.code == Code::Faulty && self.has_ignore,
            "total" => true,
            _ => panic!("there is no total `{total}`"),
        }
    }

    /// Whether it belongs in the list that a page links to with this query.
    fn belongs_in(&self, query: &str) -> bool {
        let mut filters = url::form_urlencoded::parse(query.as_bytes());
        filters.all(|(name, value)| match (&*name, &*value) {
            ("repository", name) => self.repo.full_name() == name,
            ("rule", rule) => self.kind.rule() == rule,
            ("status", "open") | ("source", "current") => self.counts_in("open"),
            ("severity", severity) => self.counts_in(&format!("{severity}s")),
            ("status", "mended") => self.counts_in("fixed"),
            ("status" | "outcome", total) => self.counts_in(total),
            _ => panic!("no total is listed by `{query}`"),
        })
    }
}

fn plain_count<'a>(faults: impl Iterator<Item = &'a Fault> + Clone) -> Value {
    let count = |total| {
        faults
            .clone()
            .filter(|fault| fault.counts_in(total))
            .count()
    };
    let totals = TILES
        .iter()
        .map(|(total, _)| *total)
        .chain(["fixed", "ignored", "total"]);
    totals.map(|total| (total, count(total))).collect()
}

struct Game<'a> {
    stage: &'a Stage,
    admin: Session,
    repos: [Repo; 2],
    random: Rng,
    faults: Vec<Fault>,
    story: Vec<String>,
}

#[test]
fn every_total_is_a_plain_count_and_leads_to_its_list() {
    play_seeds("0..2", play);
}

fn play(seed: u64) {
    let stage = Stage::start();
    let mut game = Game {
        repos: ["one", "two"].map(|name| stage.sound_repo(name)),
        admin: stage.sign_in("admin"),
        stage: &stage,
        random: Rng::with_seed(seed),
        faults: Vec::new(),
        story: vec![format!("seed {seed}")],
    };
    for turn in 1..=STEPS {
        game.step();
        stage.settle();
        game.check_totals();
        if turn % STEPS_BETWEEN_CRAWLS == 0 {
            game.check_links();
        }
    }
}

impl Game<'_> {
    fn step(&mut self) {
        let choices = self.faults.iter().enumerate();
        let choices: Vec<(usize, Step)> = choices
            .flat_map(|(index, fault)| fault.steps().into_iter().map(move |step| (index, step)))
            .collect();
        match self.random.choice(choices) {
            Some((index, step)) if self.random.u8(..4) > 0 => self.take(index, step),
            _ => self.raise(),
        }
    }

    fn raise(&mut self) {
        let kind = self.random.choice(KINDS).unwrap();
        let mut fault = Fault {
            kind,
            repo: self.random.choice(&self.repos).unwrap().clone(),
            folder: format!("module{}", self.faults.len()),
            block: "first".to_owned(),
            pull: None,
            base: Place::DefaultBranch,
            place: Place::DefaultBranch,
            code: Code::Faulty,
            has_ignore: false,
            merged_while_open: false,
        };
        if kind == Kind::MissingMoved {
            fault.write(Code::Mended);
        }
        if kind == Kind::MissingMoved || self.random.u8(..4) > 0 {
            let (mut new, branch) = (NewPull::default(), format!("release-{}", fault.folder));
            if self.random.u8(..4) == 0 {
                fault.repo.commit_to(&branch, [("RELEASE", "")]);
                (new.base, fault.base) = (&branch, Place::OtherBranch);
            }
            let readme = [(format!("{}.md", fault.folder), "")];
            fault.pull = Some(fault.repo.open_pull_as(new, readme));
            fault.place = Place::OpenPull;
        }
        fault.write(Code::Faulty);
        self.story.push(format!(
            "{}: {kind:?} in {:?}, for {:?}",
            fault.folder, fault.place, fault.base
        ));
        self.faults.push(fault);
    }

    fn take(&mut self, index: usize, step: Step) {
        let (stage, fault) = (self.stage, &mut self.faults[index]);
        self.story.push(format!("{}: {step:?}", fault.folder));
        let id = || only(findings(&self.admin, &format!("q={}", fault.folder)))["id"].clone();
        let pull = || fault.pull.as_ref().unwrap();
        let show_as_older = || {
            let remark = format!("{}/remark{}.tf", fault.folder, self.story.len());
            let harmless = fault.repo.open_pull([(remark, "# A remark.\n")]);
            stage.say(&harmless, LEAD, "/firstapply review all");
            harmless
        };
        match step {
            Step::Mend => fault.write(Code::Mended),
            Step::MendByPull => {
                let mending = show_as_older();
                mending.push([(fault.file(), fault.kind.sound(&fault.block))]);
                stage.settle();
                mending.merge();
                fault.code = Code::Mended;
            }
            Step::BringBack => fault.write(Code::Faulty),
            Step::DeleteModule => fault.write(Code::Deleted),
            Step::Rename => {
                fault.block = format!("name{}", self.story.len());
                fault.write(Code::Faulty);
            }
            Step::Ignore => {
                self.admin.ignore(&id(), "known");
                fault.has_ignore = true;
            }
            Step::Reopen => {
                self.admin.reopen(&id());
                fault.has_ignore = false;
            }
            Step::Close => {
                pull().close();
                fault.place = Place::ClosedPull;
            }
            Step::ReopenPull => {
                pull().reopen();
                fault.place = Place::OpenPull;
            }
            Step::Merge => {
                // The scan of the merge commit and the news of the merge come in either order.
                let (_, mut events) = stage.github.holding_webhooks(|| pull().merge());
                self.random.shuffle(&mut events);
                for event in &events {
                    stage.github.deliver(event);
                    stage.settle();
                }
                fault.merged_while_open = fault.is_open();
                fault.place = match fault.code {
                    Code::Faulty => fault.base,
                    Code::Mended | Code::Deleted => Place::MergedPull,
                };
            }
            Step::ReviewAll => {
                let harmless = show_as_older();
                if self.random.bool() {
                    harmless.merge();
                }
            }
        }
    }

    fn check_totals(&self) {
        let (story, faults) = (self.story.join("\n"), self.faults.iter());
        let api = |path: &str| self.admin.get(&format!("/api/v1/{path}")).json();
        let (overview, all) = (api("overview"), plain_count(faults.clone()));
        assert_eq!(overview["counts"], all, "{story}");
        self.check_tiles("/", &all);
        for (series, total) in [("opened", "total"), ("fixed", "fixed")] {
            let days = overview["days"].as_array().unwrap().iter();
            let charted: i64 = days.map(|day| day[series].as_i64().unwrap()).sum();
            assert_eq!(charted, all[total], "the chart's {series}\n{story}");
        }
        for repo in &self.repos {
            let own = faults.clone().filter(|fault| fault.repo.id == repo.id);
            let (path, counts) = (format!("repositories/{}", repo.id), plain_count(own));
            assert_eq!(api(&path)["counts"], counts, "{story}");
            self.check_tiles(&format!("/{path}"), &counts);
        }
        for rule in api("rules")["rules"].as_array().unwrap() {
            let own = faults
                .clone()
                .filter(|fault| rule["id"] == fault.kind.rule());
            assert_eq!(rule["counts"], plain_count(own), "{}\n{story}", rule["id"]);
        }
    }

    fn check_links(&self) {
        let mut pages = ["/", "/repositories", "/rules"].map(String::from).to_vec();
        pages.extend(
            self.repos
                .iter()
                .map(|repo| format!("/repositories/{}", repo.id)),
        );
        pages.extend(KINDS.map(|kind| format!("/rules/{}", kind.rule())));
        let links: BTreeSet<(String, usize)> = pages
            .iter()
            .flat_map(|page| numbered_links(&self.admin.get(page).body))
            .collect();
        assert!(
            links.len() > 15,
            "the three pages with tiles have five each: {links:?}"
        );
        for (query, number) in links {
            let story = format!("{query}\n{}", self.story.join("\n"));
            let faults = self.faults.iter().filter(|fault| fault.belongs_in(&query));
            let mut expected: Vec<String> = faults.map(Fault::file).collect();
            let listed = findings(&self.admin, &query);
            let mut listed = column(&listed, "file");
            expected.sort();
            listed.sort();
            assert_eq!(listed, expected, "{story}");
            assert_eq!(number, expected.len(), "{story}");
            let page = self.admin.read(&format!("/findings?{query}"));
            assert!(
                page.contains(&format!("Findings{number} finding")),
                "{story}"
            );
            let export = self.admin.get(&format!("/findings.csv?{query}")).body;
            assert_eq!(export.lines().count(), 1 + number, "{story}");
        }
    }

    fn check_tiles(&self, path: &str, counts: &Value) {
        let page = self.admin.read(path);
        for (total, label) in TILES {
            let (_, after) = page.split_once(label).unwrap();
            let shown: String = after.chars().take_while(char::is_ascii_digit).collect();
            assert_eq!(
                shown,
                counts[total].to_string(),
                "{label} of {path}\n{}",
                self.story.join("\n")
            );
        }
    }
}

/// Each link to a list of findings whose text holds a number: its query, and that number.
fn numbered_links(html: &str) -> Vec<(String, usize)> {
    let link = |rest: &str| {
        let (query, rest) = rest.split_once("\">")?;
        let text = without_tags(rest.split_once("</a>")?.0);
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        Some((query.replace("&amp;", "&"), digits.parse().ok()?))
    };
    html.split("href=\"/findings?")
        .skip(1)
        .filter_map(link)
        .collect()
}
