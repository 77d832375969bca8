//! Plays random lives of faults. After each step every total must equal a plain count of the faults in this test's
//! own record, and every number on a page must lead to a list of that length.
//!
//! `MODEL_SEEDS=100..120` plays other seeds.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::modules::Kind;
use super::reading::without_tags;
use crate::model::play_seeds;
use crate::scene::*;
use crate::support::*;
use crate::web_helpers::findings;

const STEPS: usize = 40;
const KINDS: [Kind; 4] = [Kind::Error, Kind::Warning, Kind::Note, Kind::MissingMoved];
/// Following every link takes many requests.
const STEPS_BETWEEN_CRAWLS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    OpenPull,
    ClosedPull,
    /// It was gone by the time that its pull request was merged.
    MergedPull,
    DefaultBranch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Code {
    Faulty,
    Mended,
    Deleted,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Mend,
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
            Place::DefaultBranch | Place::MergedPull => Vec::new(),
        };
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
}

fn plain_count<'a>(faults: impl Iterator<Item = &'a Fault> + Clone) -> Value {
    let count = |is_counted: &dyn Fn(&Fault) -> bool| {
        faults.clone().filter(|fault| is_counted(fault)).count()
    };
    let open = |kinds: &[Kind]| {
        count(&|f| {
            f.is_open()
                && kinds.contains(&f.kind)
                && matches!(f.place, Place::OpenPull | Place::DefaultBranch)
        })
    };
    json!({
        "errors": open(&[Kind::Error, Kind::MissingMoved]),
        "warnings": open(&[Kind::Warning]),
        "notes": open(&[Kind::Note]),
        "caught_before_merge": count(&|f| f.kind != Kind::Note && f.code == Code::Mended && f.place != Place::DefaultBranch),
        "merged_while_open": count(&|f| f.kind != Kind::Note && f.merged_while_open),
        "fixed": count(&|f| f.code == Code::Mended),
        "ignored": count(&|f| f.code == Code::Faulty && f.has_ignore),
        "total": count(&|_| true),
    })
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
            place: Place::DefaultBranch,
            code: Code::Faulty,
            has_ignore: false,
            merged_while_open: false,
        };
        if kind == Kind::MissingMoved {
            fault.write(Code::Mended);
        }
        if kind == Kind::MissingMoved || self.random.u8(..4) > 0 {
            fault.pull = Some(fault.repo.open_pull([(format!("{}.md", fault.folder), "")]));
            fault.place = Place::OpenPull;
        }
        fault.write(Code::Faulty);
        self.story
            .push(format!("{}: {kind:?} in {:?}", fault.folder, fault.place));
        self.faults.push(fault);
    }

    fn take(&mut self, index: usize, step: Step) {
        let (stage, fault) = (self.stage, &mut self.faults[index]);
        self.story.push(format!("{}: {step:?}", fault.folder));
        let id = || only(findings(&self.admin, &format!("q={}", fault.folder)))["id"].clone();
        let pull = || fault.pull.as_ref().unwrap();
        match step {
            Step::Mend => fault.write(Code::Mended),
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
                    Code::Faulty => Place::DefaultBranch,
                    Code::Mended | Code::Deleted => Place::MergedPull,
                };
            }
            Step::ReviewAll => {
                let remark = format!("{}/remark{}.tf", fault.folder, self.story.len());
                let harmless = fault.repo.open_pull([(remark, "# A remark.\n")]);
                stage.say(&harmless, LEAD, "/firstapply review all");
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
        for (series, total) in [("opened", "total"), ("fixed", "fixed")] {
            let days = overview["days"].as_array().unwrap().iter();
            let charted: i64 = days.map(|day| day[series].as_i64().unwrap()).sum();
            assert_eq!(charted, all[total], "the chart's {series}\n{story}");
        }
        for repo in &self.repos {
            let own = faults.clone().filter(|fault| fault.repo.id == repo.id);
            assert_eq!(
                api(&format!("repositories/{}", repo.id))["counts"],
                plain_count(own),
                "{story}"
            );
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
        for (list, number) in links {
            let story = format!("{list}\n{}", self.story.join("\n"));
            let listed = findings(&self.admin, list.split_once('?').unwrap().1);
            let faults: BTreeSet<&str> = column(&listed, "file").into_iter().collect();
            assert_eq!((listed.len(), faults.len()), (number, number), "{story}");
            assert!(
                self.admin
                    .read(&list)
                    .contains(&format!("Findings{number} finding")),
                "{story}"
            );
        }
    }
}

/// The links to a list of findings whose text holds a number.
fn numbered_links(html: &str) -> Vec<(String, usize)> {
    let link = |rest: &str| {
        let (query, rest) = rest.split_once("\">")?;
        let text = without_tags(rest.split_once("</a>")?.0);
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        Some((
            format!("/findings?{}", query.replace("&amp;", "&")),
            digits.parse().ok()?,
        ))
    };
    html.split("href=\"/findings?")
        .skip(1)
        .filter_map(link)
        .collect()
}
