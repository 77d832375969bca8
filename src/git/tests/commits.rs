use std::time::Duration;

use super::{Fixture, noise};
use crate::git::{Error, FetchCache, Limits, Repository};
use crate::terraform::tree::{FileTree, MAX_FILE_BYTES};

fn paths(tree: &dyn FileTree, folder: &str) -> Vec<String> {
    tree.list(folder)
        .into_iter()
        .map(|entry| entry.path)
        .collect()
}

fn numbered(lines: std::ops::RangeInclusive<u32>) -> String {
    lines.map(|line| format!("line {line}\n")).collect()
}

#[test]
fn lists_and_reads_files_of_any_name() {
    let fixture = Fixture::new();
    let odd = "a/ \"é\"\n\t*.tf";
    let files = [
        "main.tf",
        "a-b/x.tofu",
        odd,
        "a/b/deep.tf",
        "a/z.tf.json",
        "a/.hidden.tf",
        "a/README",
        ".terraform/m/x.tf",
    ];
    let commit = fixture.origin.commit(&files.map(|path| (path, path)));

    for repository in [
        fixture.fetch(&[&commit]),
        Repository::in_checkout(&fixture.origin.0.join("a")),
    ] {
        let tree = repository.tree(&commit).unwrap();
        assert_eq!(tree.module_folders(), ["", "a", "a-b", "a/b"]);
        assert_eq!(paths(&tree, "a"), [odd, "a/z.tf.json"]);
        assert_eq!(paths(&tree, ""), ["main.tf"]);
        for path in files {
            assert_eq!(tree.read(path).unwrap(), path.as_bytes());
        }
        assert_eq!(repository.read_file(&commit, "absent").unwrap(), None);
    }
}

#[test]
fn follows_links_only_inside_the_tree() {
    let fixture = Fixture::new();
    let commit = fixture.origin.commit(&[
        ("shared/common.txt", "common"),
        ("shared/real.tf", "real"),
        ("linked", "-> shared"),
        ("a/absolute.tf", "-> /shared/real.tf"),
        ("a/inside.tf", "-> ../linked/common.txt"),
        ("a/loop.tf", "-> loop.tf"),
        ("a/outside.tf", "-> ../../shared/real.tf"),
    ]);
    let tree = fixture.fetch(&[&commit]).tree(&commit).unwrap();

    assert_eq!(tree.read("a/inside.tf").unwrap(), b"common");
    assert_eq!(
        tree.list("a")[1].content_id,
        Some(fixture.origin.git(&["rev-parse", "HEAD:shared/common.txt"]))
    );
    assert_eq!(paths(&tree, "linked"), ["linked/real.tf"]);
    for path in [
        "a/absolute.tf",
        "a/loop.tf",
        "a/outside.tf",
        "../shared/real.tf",
        "/shared/real.tf",
    ] {
        assert_eq!(
            tree.read(path).unwrap_err().to_string(),
            "it leads outside the repository"
        );
    }
    assert!(tree.list("../shared").is_empty() && tree.list("/shared").is_empty());
}

#[test]
fn a_huge_file_is_cut_and_its_neighbour_is_whole() {
    let fixture = Fixture::new();
    let commit = fixture
        .origin
        .commit(&[("a.tf", &"#".repeat(MAX_FILE_BYTES + 100)), ("b.tf", "b")]);
    let tree = fixture.fetch(&[&commit]).tree(&commit).unwrap();
    assert_eq!(tree.read("a.tf").unwrap().len(), MAX_FILE_BYTES + 1);
    assert_eq!(tree.read("b.tf").unwrap(), b"b");
}

#[test]
fn a_diff_knows_which_lines_take_a_comment() {
    let fixture = Fixture::new();
    let moved = numbered(100..=120);
    let base = fixture.origin.commit(&[
        ("a.tf", &numbered(1..=40)),
        ("old.tf", &moved),
        ("gone.tf", "gone\n"),
        ("b.tf", "soon a link\n"),
        ("notes.md", "one"),
    ]);
    fixture.origin.git(&["rm", "old.tf", "gone.tf"]);
    let changed = numbered(1..=40)
        .replace("line 10\n", "diff --git a b\n@@ -1 +1 @@\n")
        .replace("line 30\n", "");
    let head = fixture.origin.commit(&[
        ("a.tf", &changed),
        ("m/new\n\"name\".tf", &(moved + "last")),
        ("b.tf", "-> a.tf"),
        ("huge.tf", &numbered(1..=20_001)),
        ("notes.md", "two"),
    ]);
    let diff = fixture
        .fetch(&[&base, &head])
        .diff(&base, &head, &[])
        .unwrap();

    let paths = Vec::from_iter(diff.files.iter().map(|file| file.path.as_str()));
    let renamed = "m/new\n\"name\".tf";
    assert_eq!(paths, ["a.tf", "b.tf", "gone.tf", "huge.tf", renamed]);
    let file = diff.file("a.tf").unwrap();
    let shown: Vec<u32> = (1..=41).filter(|line| file.shows(*line, *line)).collect();
    assert_eq!(shown, (7..=14).chain(28..=33).collect::<Vec<_>>());
    assert!(file.shows(9, 11) && !file.shows(14, 28));
    assert!(
        file.takes_suggestion(10, 12)
            && !file.takes_suggestion(9, 10)
            && !file.takes_suggestion(30, 31)
    );
    assert_eq!(
        [(1, 9), (1, 20), (12, 29), (25, 40)].map(|(a, b)| file.changed_line_within(a, b)),
        [Some(9), Some(10), None, Some(31)]
    );

    let renamed = diff.file("m/new\n\"name\".tf").unwrap();
    assert!(renamed.shows(19, 22) && !renamed.shows(18, 18) && !renamed.shows(23, 23));
    assert!(!diff.file("huge.tf").unwrap().shows(1, 1));
}

#[test]
fn a_path_past_the_limits_leads_nowhere() {
    let fixture = Fixture::new();
    let commit = fixture
        .origin
        .commit(&[("m/main.tf", ""), ("link", "-> m")]);
    let tree = fixture.fetch(&[&commit]).tree(&commit).unwrap();
    let detour = |steps| format!("{}link", "./".repeat(steps));

    assert_eq!(tree.real_path(&detour(1000)), "m");
    assert!(tree.list(&detour(1100)).is_empty());
}

#[test]
fn many_links_are_refused_only_if_they_lead_a_long_way() {
    let fixture = Fixture::new();
    let tree_of_links = |target: &str| {
        let commit = fixture.commit_copies(("main.tf", &format!("-> {target}")), 4);
        fixture.fetch(&[&commit]).tree(&commit)
    };
    let near = tree_of_links("../../shared/main.tf").unwrap();
    assert_eq!(near.module_folders().len(), 4096);
    let far = tree_of_links(&"far/".repeat(1000));
    assert!(matches!(far, Err(Error::TooLarge(words)) if words.contains("links")));
}

#[test]
fn a_diff_that_runs_out_of_time_is_too_large_and_no_outage() {
    let fixture = Fixture::new();
    // Git compares each of the 512 deleted files with each added one.
    let base = fixture.commit_copies(("old.tf", &noise(100_000)), 3);
    fixture.origin.git(&["rm", "old.tf"]);
    let head = fixture.commit_copies(("new.tf", &noise(100_001)), 3);
    fixture.fetch(&[&base]);
    fixture.fetch(&[&head]);

    let no_time = Limits {
        timeout: Duration::ZERO,
        ..Limits::default()
    };
    let cache = FetchCache::open(fixture.folder.path(), no_time).unwrap();
    let repository = cache.fetch(1, 1, &fixture.remote, &[&base, &head]).unwrap();
    assert!(matches!(
        repository.diff(&base, &head, &[]),
        Err(Error::TooLarge(_))
    ));
}

#[test]
fn a_revision_that_names_no_commit_spoils_no_later_answer() {
    let fixture = Fixture::new();
    let first = fixture.origin.commit(&[("main.tf", "one")]);
    let second = fixture.origin.commit(&[("main.tf", "two")]);
    fixture.origin.git(&["tag", "-m", "First", "v1", &first]);
    let repository = Repository::in_checkout(&fixture.origin.0);
    for revision in [
        "absent",
        "a b 12",
        "HEAD\nHEAD",
        "HEAD:main.tf",
        "@{upstream}",
        "",
    ] {
        let found = repository.commit(revision);
        assert!(matches!(found, Err(Error::NotFound(_))), "{revision}");
        assert_eq!(repository.commit("HEAD").unwrap(), second);
    }
    for revision in ["HEAD~1", "v1", &first[..10]] {
        assert_eq!(repository.commit(revision).unwrap(), first);
    }
}

#[test]
fn many_files_are_read_together() {
    let fixture = Fixture::new();
    // Their ids alone are more than a pipe holds.
    let names = Vec::from_iter((0..2000).map(|number| format!("{number}.tf")));
    let files = Vec::from_iter(names.iter().map(|name| (&**name, &**name)));
    let commit = fixture.origin.commit(&files);
    let tree = Repository::in_checkout(&fixture.origin.0).tree(&commit);

    let mut paths = vec!["absent.tf"];
    paths.extend(names.iter().map(String::as_str));
    let mut read = Vec::new();
    tree.unwrap().read_together(&paths, &mut |position, bytes| {
        assert_eq!(paths[position].as_bytes(), bytes);
        read.push(position);
    });
    assert_eq!(read, Vec::from_iter(1..=2000));
}
