//! Sets `firstapply plan` beside `terraform init` and `terraform plan`, on the same changes.
//!
//!     cargo bench --bench plans -- [CASE...]
//!
//! A case holds `base/`, `head/` and, unless its top is the only root, `roots`: one folder a line.

mod measure;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const USUAL_CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracle/real_plans/cases");

#[derive(Default)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl Cost {
    fn add(&mut self, run: &measure::Run) {
        self.seconds += run.seconds;
        self.megabytes = self.megabytes.max(run.megabytes);
    }
}

fn main() -> Result<()> {
    let mut cases = Vec::from_iter(measure::arguments()?.into_iter().map(PathBuf::from));
    let Ok(providers) = env::var("TERRAFORM_PROVIDERS") else {
        println!(
            "usage: TERRAFORM_PROVIDERS=FOLDER [TERRAFORM=BINARY] [FIRSTAPPLY=BINARY] cargo bench --bench plans -- [CASE...]"
        );
        return Ok(());
    };
    if cases.is_empty() {
        cases = entries(Path::new(USUAL_CASES))?;
    }

    println!("| case | firstapply | Terraform | ratio |\n|---|--:|--:|--:|");
    let (mut ours, mut theirs) = (Cost::default(), Cost::default());
    for case in &cases {
        let failure = || format!("in {}", case.display());
        let our_run = with_firstapply(case).with_context(failure)?;
        let their_runs = with_terraform(case, &providers).with_context(failure)?;
        let name = case.file_name().unwrap_or_default().to_string_lossy();
        print_row(
            &name,
            our_run.seconds,
            their_runs.iter().map(|run| run.seconds).sum(),
        );
        ours.add(&our_run);
        their_runs.iter().for_each(|run| theirs.add(run));
    }
    print_row("all", ours.seconds, theirs.seconds);
    println!(
        "\nPeak memory: {:.0} MB against {:.0} MB.",
        ours.megabytes, theirs.megabytes
    );
    Ok(())
}

fn print_row(name: &str, ours: f64, theirs: f64) {
    println!(
        "| {name} | {ours:.3} s | {theirs:.3} s | ×{:.1} |",
        theirs / ours
    );
}

fn with_firstapply(case: &Path) -> Result<measure::Run> {
    let repository = tempfile::tempdir()?;
    let git = |arguments: &str| {
        let settings = "GIT_CONFIG_GLOBAL=/dev/null git -c user.name=bench -c user.email=bench@example.invalid";
        let words = settings.split(' ').chain(arguments.split(' '));
        run_untimed(repository.path(), &Vec::from_iter(words))
    };
    git("init --quiet")?;
    for side in ["base", "head"] {
        git("rm -r --quiet --ignore-unmatch .")?;
        copy(&case.join(side), repository.path())?;
        git("add --all")?;
        git("commit --quiet --message=step")?;
    }
    let run = measure::firstapply(repository.path(), &["plan", "--base", "HEAD~1"])?;
    let plan: serde_json::Value = serde_json::from_str(&run.stdout)?;
    ensure!(
        plan["environments"][0].is_object(),
        "no environment was planned"
    );
    Ok(run)
}

/// An `init` and a `plan` for each environment, as a pipeline runs them in a fresh checkout.
fn with_terraform(case: &Path, providers: &str) -> Result<Vec<measure::Run>> {
    let program = env::var("TERRAFORM").unwrap_or("terraform".into());
    let terraform = ["CHECKPOINT_DISABLE=1", "TF_INPUT=0", &program];
    let plugins = format!("-plugin-dir={providers}");
    let init = [&terraform[..], &["init", "-json", &plugins]].concat();
    let roots = fs::read_to_string(case.join("roots")).unwrap_or(".".into());
    let mut runs = Vec::new();
    for root in roots.lines() {
        for option in options_of_environments(&case.join("head").join(root))? {
            let with_values = |command: &[&'static str]| {
                let words = terraform.iter().chain(command).copied();
                Vec::from_iter(words.chain(option.as_deref()))
            };
            let (base, head) = (tempfile::tempdir()?, tempfile::tempdir()?);
            copy(&case.join("base"), base.path())?;
            copy(&case.join("head"), head.path())?;
            let (base, head) = (base.path().join(root), head.path().join(root));
            run_untimed(&base, &init)?;
            run_untimed(&base, &with_values(&["apply", "-auto-approve"]))?;
            fs::copy(
                base.join("terraform.tfstate"),
                head.join("terraform.tfstate"),
            )?;

            runs.push(measure::run(&head, Path::new("env"), &init)?);
            let plan = measure::run(&head, Path::new("env"), &with_values(&["plan", "-json"]))?;
            ensure!(
                plan.stdout.contains("change_summary"),
                "Terraform made no plan: {}",
                plan.stdout
            );
            runs.push(plan);
        }
    }
    Ok(runs)
}

/// One for each file of values that Terraform does not load by itself, or else one with none.
fn options_of_environments(root: &Path) -> Result<Vec<Option<String>>> {
    let mut options = Vec::new();
    for path in entries(root)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".tfvars")
            && name != "terraform.tfvars"
            && !name.ends_with(".auto.tfvars")
        {
            options.push(Some(format!("-var-file={name}")));
        }
    }
    if options.is_empty() {
        options.push(None);
    }
    Ok(options)
}

/// The words are those of `env`: variables, and then a command.
fn run_untimed(folder: &Path, words: &[&str]) -> Result<()> {
    let output = Command::new("env")
        .args(words)
        .current_dir(folder)
        .output()?;
    ensure!(output.status.success(), "{words:?}: {output:?}");
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for path in entries(from)? {
        let target = to.join(path.strip_prefix(from)?);
        if path.is_dir() {
            copy(&path, &target)?;
        } else {
            fs::copy(&path, &target)?;
        }
    }
    Ok(())
}
