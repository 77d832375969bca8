//! The git cache and its disk.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scene::*;
use crate::support::*;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

#[test]
fn the_cache_refills_whatever_has_become_of_it() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let cache = stage.servers[0].data_dir().join("git");
    let spoil = |ending: &str, spoiled: fn(Vec<u8>) -> Vec<u8>| {
        let mut files = files_under(&cache);
        files.retain(|file| file.to_string_lossy().ends_with(ending));
        assert!(!files.is_empty(), "no file ends in {ending}");
        for file in files {
            let content = spoiled(fs::read(&file).unwrap());
            // Packs are read-only.
            fs::remove_file(&file).unwrap();
            fs::write(file, content).unwrap();
        }
    };
    // It leaves a pack's header and checksum, so git notices only when it unpacks an object.
    let overwrite_the_middle = |mut pack: Vec<u8>| {
        let end = pack.len() - 20;
        pack[20..end].fill(0);
        pack
    };
    let accidents: [&dyn Fn(); 6] = [
        &|| fs::remove_dir_all(&cache).unwrap(),
        &|| spoil(".pack", overwrite_the_middle),
        &|| spoil(".pack", |_| Vec::new()),
        &|| spoil(".idx", |_| Vec::new()),
        &|| spoil("HEAD", |_| b"nonsense".into()),
        &|| spoil(".json", |_| b"{".into()),
    ];
    for accident in accidents {
        accident();
        stage.assert_reviewed_once(&repo.open_faulty_pull());
    }
}

#[test]
fn files_that_are_lost_from_a_cached_commit_are_fetched_again() {
    let stage = Stage::start();
    let pull = stage.sound_repo("infra").open_faulty_pull();
    stage.assert_reviewed_once(&pull);

    // A review of the same commits fetches nothing, so each pack is missed by another step of it.
    let packs = || {
        let mut files = files_under(&stage.servers[0].data_dir().join("git"));
        files.retain(|file| file.extension().is_some_and(|ending| ending == "pack"));
        files.sort();
        files
    };
    for position in 0..4 {
        let packs = packs();
        fs::remove_file(&packs[position % packs.len()]).unwrap();
        pull.rerun();
        stage.assert_reviewed_once(&pull);
    }
}

#[test]
fn a_server_whose_disk_is_full_lives_but_is_not_ready() {
    let stage = Stage::with(Setup {
        // Without an App, the stage waits only for the server to live.
        registered: false,
        env: vec![("FIRSTAPPLY_MIN_FREE_MB", "1000000000")],
        ..Setup::default()
    });
    let answer = stage.visitor().get("/readyz");
    assert_eq!(answer.status, 503);
    assert_mentions(&answer.body, &["disk is full"]);
}
