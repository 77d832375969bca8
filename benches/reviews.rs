//! Sets `firstapply review` beside that of another build, on the merged changes of real repositories.
//!
//!     cargo bench --bench reviews -- OTHER_BINARY REPOSITORY REVISIONS [REPOSITORY REVISIONS]...
//!
//! `REVISIONS` is a range as git takes it, such as `v1.0..main`. `EVERY=10` takes each tenth change.

mod measure;

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

const TERRAFORM_FILES: [&str; 3] = ["*.tf", "*.tfvars", "*terragrunt.hcl"];

fn main() -> Result<()> {
    let arguments = measure::arguments()?;
    let Some((other, histories)) = arguments.split_first() else {
        println!(
            "usage: [EVERY=N] [FIRSTAPPLY=BINARY] cargo bench --bench reviews -- OTHER_BINARY REPOSITORY REVISIONS..."
        );
        return Ok(());
    };
    let (histories, []) = histories.as_chunks::<2>() else {
        anyhow::bail!("each repository needs its range of revisions");
    };
    let other = Path::new(other).canonicalize()?;
    let every: usize = env::var("EVERY").map_or(Ok(1), |every| every.parse())?;

    println!("| repository | changes | this build | the other | ratio |\n|---|--:|--:|--:|--:|");
    let (mut all, mut peaks) = (Vec::new(), [0.0; 2]);
    for [repository, revisions] in histories {
        let (repository, mut times) = (Path::new(repository), Vec::new());
        for commit in changes(repository, revisions)?.iter().step_by(every.max(1)) {
            let review = ["review", "--base", &format!("{commit}^"), "--head", commit];
            let as_json = [&review[..], &["--format", "json"]].concat();
            // The first run brings git's files into memory, and is not counted.
            measure::run(repository, &other, &as_json)?;
            let theirs = measure::run(repository, &other, &as_json)?;
            let ours = measure::firstapply(repository, &review)?;
            let report: serde_json::Value = serde_json::from_str(&ours.stdout)?;
            ensure!(report["findings"].is_array(), "no report on {commit}");
            times.push([ours.seconds, theirs.seconds]);
            peaks = [ours.megabytes.max(peaks[0]), theirs.megabytes.max(peaks[1])];
        }
        print_medians(&repository.display().to_string(), &times)?;
        all.append(&mut times);
    }
    print_medians("all", &all)?;
    println!(
        "\nPeak memory: {:.0} MB against {:.0} MB.",
        peaks[0], peaks[1]
    );
    Ok(())
}

/// The commits of the main line that change a Terraform file.
fn changes(repository: &Path, revisions: &OsStr) -> Result<Vec<String>> {
    let output = Command::new("git")
        .args(["rev-list", "--first-parent", "--min-parents=1"])
        .arg(revisions)
        .arg("--")
        .args(TERRAFORM_FILES)
        .current_dir(repository)
        .output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git failed: {complaint}");
    let commits = String::from_utf8(output.stdout)?;
    Ok(commits.lines().map(str::to_owned).collect())
}

fn print_medians(name: &str, times: &[[f64; 2]]) -> Result<()> {
    ensure!(!times.is_empty(), "{name} has no such change");
    let [ours, theirs] = [0, 1].map(|side| {
        let mut seconds = Vec::from_iter(times.iter().map(|both| both[side]));
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    });
    let (count, ratio) = (times.len(), ours / theirs);
    println!("| {name} | {count} | {ours:.3} s | {theirs:.3} s | {ratio:.2} |");
    Ok(())
}
