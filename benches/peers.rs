//! Sets `firstapply check` beside parsing alone, and beside tflint, trivy and checkov where they are on the PATH.
//!
//!     cargo bench --bench peers -- FOLDER...

mod measure;

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS_OF_PARSING: usize = 5;
const PARSER_STACK_BYTES: usize = 16 << 20;

/// Like `check`, each is told to download nothing.
const PEERS: [(&str, &[&str]); 3] = [
    (
        "tflint",
        &["--recursive", "--call-module-type=none", "--format=json"],
    ),
    (
        "trivy",
        &[
            "config",
            "--quiet",
            "--skip-check-update",
            "--misconfig-scanners=terraform",
            "--format=json",
            ".",
        ],
    ),
    (
        "checkov",
        &[
            "--directory=.",
            "--framework=terraform",
            "--skip-download",
            "--quiet",
            "--output=json",
        ],
    ),
];

struct Row {
    name: &'static str,
    seconds: f64,
    megabytes: Option<f64>,
}

fn main() -> Result<()> {
    let folders: Vec<PathBuf> = measure::arguments()?
        .into_iter()
        .map(PathBuf::from)
        .collect();
    if folders.is_empty() {
        println!(
            "usage: [PEERS=tflint,trivy,checkov] [FIRSTAPPLY=BINARY] cargo bench --bench peers -- FOLDER..."
        );
        return Ok(());
    }
    ensure!(
        !cfg!(debug_assertions),
        "an unoptimised parser would flatter firstapply: run this with `cargo bench`"
    );
    rayon::ThreadPoolBuilder::new()
        .stack_size(PARSER_STACK_BYTES)
        .build_global()?;

    let mut totals: Vec<Row> = Vec::new();
    for folder in &folders {
        let files = terraform_files(folder);
        let lines: usize = files
            .iter()
            .flat_map(fs::read)
            .map(|bytes| memchr::memchr_iter(b'\n', &bytes).count())
            .sum();
        let rows = compare(folder, &files)?;
        print(
            &format!("{}: {} files, {lines} lines", folder.display(), files.len()),
            &rows,
        );
        for row in rows {
            match totals.iter_mut().find(|total| total.name == row.name) {
                Some(total) => {
                    total.seconds += row.seconds;
                    total.megabytes = total.megabytes.zip(row.megabytes).map(|(a, b)| a.max(b));
                }
                None => totals.push(row),
            }
        }
    }
    print(
        &format!(
            "All, on {} threads: the sum of the times, and the highest peak",
            rayon::current_num_threads()
        ),
        &totals,
    );
    Ok(())
}

fn compare(folder: &Path, files: &[PathBuf]) -> Result<Vec<Row>> {
    let row = |name, run: measure::Run| Row {
        name,
        seconds: run.seconds,
        megabytes: Some(run.megabytes),
    };
    let ours = measure::firstapply(folder, &["check"])?;
    let report: serde_json::Value = serde_json::from_str(&ours.stdout)?;
    ensure!(
        report["modules"].as_u64() > Some(0),
        "no module was analysed in {}",
        folder.display()
    );

    let mut rows = vec![
        row("firstapply", ours),
        Row {
            name: "parsing",
            seconds: parse(files),
            megabytes: None,
        },
    ];
    for (name, arguments) in PEERS {
        if let Some(program) = chosen_and_installed(name) {
            rows.push(row(name, measure::run(folder, &program, arguments)?));
        }
    }
    Ok(rows)
}

/// The median time to read and parse the files, with no start-up and no walk.
fn parse(files: &[PathBuf]) -> f64 {
    let once = |_| {
        let start = Instant::now();
        let parses = |file: &&PathBuf| {
            fs::read_to_string(file).is_ok_and(|text| hcl::edit::parser::parse_body(&text).is_ok())
        };
        std::hint::black_box(files.par_iter().filter(parses).count());
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..RUNS_OF_PARSING).map(once).collect();
    times.sort_by(f64::total_cmp);
    times[RUNS_OF_PARSING / 2]
}

fn terraform_files(folder: &Path) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(folder)
        .flatten()
        .map(ignore::DirEntry::into_path);
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|end| end == "tf" || end == "tofu")
        })
        .collect()
}

fn chosen_and_installed(name: &str) -> Option<PathBuf> {
    let is_chosen =
        env::var("PEERS").map_or(true, |peers| peers.split(',').any(|peer| peer == name));
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|program| is_chosen && program.is_file())
}

fn print(title: &str, rows: &[Row]) {
    println!("{title}");
    for Row {
        name,
        seconds,
        megabytes,
    } in rows
    {
        let memory = megabytes.map_or(String::new(), |megabytes| format!("{megabytes:.0} MB"));
        let ratio = match seconds / rows[0].seconds {
            _ if *name == rows[0].name => String::new(),
            ratio if ratio < 1.0 => format!("firstapply takes {:.1} times as long", 1.0 / ratio),
            ratio => format!("firstapply is {ratio:.1} times as fast"),
        };
        println!("  {name:10} {seconds:9.3} s {memory:>8}  {ratio}");
    }
}
