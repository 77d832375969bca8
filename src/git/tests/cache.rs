use std::fs;
use std::net::TcpListener;
use std::time::Duration;

use super::{Fixture, noise};
use crate::git::testing::{Host, TOKEN};
use crate::git::{Error, FetchCache, Limits, Remote, disk_usage};
use crate::terraform::tree::FileTree;

impl Fixture {
    fn holds(&self, installation: i64, repository: i64) -> bool {
        self.cache.held().iter().any(|(owner, repositories)| {
            *owner == installation && repositories.contains(&repository)
        })
    }
}

#[test]
fn fetches_only_terraform_files_and_only_what_changed() {
    let fixture = Fixture::new();
    for number in 0..300 {
        fixture
            .origin
            .write(&[(&format!("m{number}/main.tf"), &noise(500 + number))]);
    }
    let base = fixture.origin.commit(&[("video", &noise(2 << 20))]);
    fixture.fetch(&[&base]);
    let cold = fixture.bytes_sent();
    assert!(cold < 300 << 10, "{cold}");

    let head = fixture.origin.commit(&[("m7/main.tf", "changed")]);
    let repository = fixture.fetch(&[&base, &head]);
    let warm = fixture.bytes_sent();
    assert!(warm < cold / 10, "{warm} against {cold}");

    assert_eq!(
        repository.tree(&head).unwrap().read("m7/main.tf").unwrap(),
        b"changed"
    );
    assert_eq!(
        fixture
            .fetch(&[&head])
            .tree(&head)
            .unwrap()
            .read("m8/main.tf")
            .unwrap()
            .len(),
        508
    );
    assert_eq!(fixture.bytes_sent(), 0);
}

#[test]
fn fetches_an_ancestor_of_a_cached_commit() {
    let fixture = Fixture::new();
    let [old, new] = ["old", "new"].map(|text| fixture.origin.commit(&[("m/main.tf", text)]));
    fixture.fetch(&[&new]);
    assert_eq!(
        fixture
            .fetch(&[&old])
            .read_file(&old, "m/main.tf")
            .unwrap()
            .unwrap(),
        b"old"
    );
}

#[test]
fn jobs_share_a_repository_at_once() {
    let fixture = Fixture::new();
    let commits: Vec<String> = (0..6)
        .map(|number| fixture.origin.commit(&[("main.tf", &number.to_string())]))
        .collect();
    std::thread::scope(|scope| {
        for (number, commit) in commits.iter().enumerate() {
            let (fixture, base) = (&fixture, &commits[0]);
            scope.spawn(move || {
                let file = fixture
                    .fetch(&[base, commit])
                    .read_file(commit, "main.tf")
                    .unwrap();
                assert_eq!(file.unwrap(), number.to_string().as_bytes());
            });
        }
    });
}

#[test]
fn recovers_from_leftovers_and_from_damage() {
    let fixture = Fixture::new();
    let commit = fixture.origin.commit(&[("main.tf", "text")]);
    fixture.fetch(&[&commit]);
    let folder = fixture.folder.path().join("owners/1/1");
    fs::write(folder.join("scratch/shallow.lock"), "").unwrap();
    for pack in fs::read_dir(folder.join("objects/pack")).unwrap() {
        fs::remove_file(pack.unwrap().path()).unwrap();
    }

    assert!(fixture.fetch(&[&commit]).tree(&commit).is_err());
    assert!(!folder.join("scratch/shallow.lock").exists());
    assert_eq!(
        fixture
            .fetch(&[&commit])
            .read_file(&commit, "main.tf")
            .unwrap()
            .unwrap(),
        b"text"
    );
}

#[test]
fn evicts_the_least_recently_used_but_none_in_use() {
    let fixture = Fixture::with(Limits {
        cache_bytes: 420_000,
        ..Limits::default()
    });
    let commit = fixture.origin.commit(&[("main.tf", &noise(200_000))]);
    let fetch = |repository| {
        fixture
            .cache
            .fetch(1, repository, &fixture.remote, &[&commit])
            .unwrap()
    };
    let in_use = fetch(1);
    (2..=4).for_each(|repository| drop(fetch(repository)));

    assert_eq!(
        [1, 2, 4].map(|repository| fixture.holds(1, repository)),
        [true, false, true]
    );
    assert!(disk_usage(fixture.folder.path()) <= 420_000);
    assert!(in_use.read_file(&commit, "main.tf").unwrap().is_some());
}

#[test]
fn deletes_an_installation_or_a_repository() {
    let fixture = Fixture::new();
    let commit = fixture.origin.commit(&[("main.tf", "")]);
    let keys = [(1, 10), (2, 20), (2, 21)];
    let _in_use = keys.map(|(installation, repository)| {
        fixture
            .cache
            .fetch(installation, repository, &fixture.remote, &[&commit])
    });
    fixture.cache.remove_installation(1).unwrap();
    fixture.cache.remove_repository(20).unwrap();
    fixture.cache.remove_installation(3).unwrap();
    assert_eq!(fixture.cache.held(), [(2, vec![21])]);
    assert_eq!(disk_usage(&fixture.folder.path().join("trash")), 0);
}

#[test]
fn refuses_a_checkout_past_the_limit() {
    // The first is large on the wire, the second only when unpacked.
    for text in [noise(400_000), "#".repeat(400_000)] {
        let fixture = Fixture::with(Limits {
            checkout_bytes: 100 << 10,
            ..Limits::default()
        });
        let commit = fixture.origin.commit(&[("main.tf", &text)]);
        let error = fixture
            .cache
            .fetch(1, 1, &fixture.remote, &[&commit])
            .err()
            .unwrap();
        assert!(
            matches!(&error, Error::TooLarge(words) if words.contains("100.00 KiB")),
            "{error}"
        );
        assert!(disk_usage(fixture.folder.path()) < 1000);
    }
}

#[test]
fn refuses_a_few_trees_that_describe_too_many_files() {
    let fixture = Fixture::new();
    let commit = fixture.commit_copies(("main.tf", ""), 6);
    let refusal = fixture.cache.fetch(1, 1, &fixture.remote, &[&commit]);
    assert!(matches!(refusal, Err(Error::TooLarge(words)) if words.contains("200000")));
}

#[test]
fn gives_up_on_a_silent_host() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = Remote::new(
        &format!("http://{}/infra.git", silent.local_addr().unwrap()),
        None,
    );
    let folder = tempfile::tempdir().unwrap();
    let cache = FetchCache::open(
        folder.path(),
        Limits {
            timeout: Duration::from_millis(200),
            ..Limits::default()
        },
    );
    assert!(matches!(
        cache.unwrap().fetch(1, 1, &remote, &[&"a".repeat(40)]),
        Err(Error::Timeout(_))
    ));
}

#[test]
fn tells_what_is_missing_from_what_is_refused() {
    let fixture = Fixture::new();
    fixture.origin.commit(&[]);
    let commit = fixture
        .host
        .repository("private.git")
        .commit(&[("main.tf", "")]);
    let fetch = |name, token, commit: &str| {
        fixture.cache.fetch(
            1,
            1,
            &Remote::new(&fixture.host.url(name), token),
            &[commit],
        )
    };

    assert!(matches!(
        fetch("private.git", None, &commit),
        Err(Error::Denied(_))
    ));
    assert!(matches!(
        fetch("private.git", Some("wrong"), &commit),
        Err(Error::Denied(_))
    ));
    assert!(matches!(
        fetch("absent.git", None, &commit),
        Err(Error::NotFound(_))
    ));
    assert!(matches!(
        fetch("infra.git", None, &commit),
        Err(Error::NotFound(_))
    ));
    assert!(matches!(
        fetch("infra.git", None, "--upload-pack=x"),
        Err(Error::NotFound(_))
    ));
    assert!(fetch("private.git", Some(TOKEN), &commit).is_ok());
}

#[test]
fn follows_no_redirect() {
    let (fixture, elsewhere) = (Fixture::new(), Host::start());
    let location = elsewhere.url("infra.git/info/refs?service=git-upload-pack");
    fixture.host.page(
        "moved.git/info/refs",
        &format!("302 Found\nLocation: {location}"),
        "",
    );
    let error = Remote::new(&fixture.host.url("moved.git"), Some(TOKEN))
        .resolve("HEAD")
        .unwrap_err();
    assert!(error.to_string().contains("302"), "{error}");
    assert!(elsewhere.take_log().is_empty());
}

#[test]
fn resolves_a_tag_before_a_branch() {
    let fixture = Fixture::new();
    let tagged = fixture.origin.commit(&[]);
    fixture
        .origin
        .git(&["tag", "--annotate", "--message=One", "v1"]);
    let tip = fixture.origin.commit(&[]);
    fixture.origin.git(&["branch", "v1"]);
    let resolved = ["v1", "refs/heads/v1", "main", "HEAD", "v*"]
        .map(|name| fixture.remote.resolve(name).unwrap());
    assert_eq!(
        resolved,
        [
            Some(tagged),
            Some(tip.clone()),
            Some(tip.clone()),
            Some(tip),
            None
        ]
    );
}
