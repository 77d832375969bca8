//! These fetch from hosts on loopback.

use flate2::write::GzEncoder;
use tempfile::TempDir;
use url::Url;

use super::*;
use crate::git::Limits;
use crate::git::testing::{Host, TOKEN};
use crate::terraform::tree::join;

struct Fixture {
    host: Host,
    cache: FetchCache,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            host: Host::start(),
            cache: FetchCache::open(folder.path(), Limits::default()).unwrap(),
            _folder: folder,
        }
    }

    /// Its token is for our own host.
    fn fetcher(&self, installation: i64, token: Option<&'static str>, others: &[&Host]) -> Fetcher {
        let own = self.host.address.clone();
        let hosts = others
            .iter()
            .map(|host| host.address.clone())
            .chain([own.clone()])
            .collect();
        let access = move |url: &Url| match token {
            Some(token) if authority(url) == own => Access::Token(token.into()),
            _ => Access::Anonymous,
        };
        Fetcher::new(
            &self.cache,
            Policy {
                installation,
                hosts,
                access: Box::new(access),
            },
        )
    }

    /// Publishes `acme/vpc/aws`, and returns its source.
    fn registry(&self, downloads: &[(&str, &str, &str)]) -> String {
        self.host.page(
            ".well-known/terraform.json",
            "200 OK",
            r#"{"modules.v1": "/v1/modules"}"#,
        );
        let versions: Vec<_> = downloads
            .iter()
            .map(|(version, ..)| serde_json::json!({ "version": version }))
            .collect();
        let listing = serde_json::json!({ "modules": [{ "versions": versions }] });
        self.host.page(
            "v1/modules/acme/vpc/aws/versions",
            "200 OK",
            listing.to_string(),
        );
        for (version, head, body) in downloads {
            self.host.page(
                &format!("v1/modules/acme/vpc/aws/{version}/download"),
                head,
                *body,
            );
        }
        format!("{}/acme/vpc/aws", self.host.address)
    }
}

/// The text of the module's `main.tf`, or the reason that there is none.
fn main_tf(fetcher: &Fetcher, source: &str, version: Option<&str>) -> Result<String, String> {
    let module = fetcher.fetch(source, version)?;
    Ok(String::from_utf8(module.tree.read(&join(&module.folder, "main.tf")).unwrap()).unwrap())
}

fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn fetches_git_sources_by_any_kind_of_ref() {
    let fixture = Fixture::new();
    let origin = fixture.host.repository("acme/vpc.git");
    let first = origin.commit(&[("main.tf", "one"), ("inner/main.tf", "inner")]);
    let second = origin.commit(&[("main.tf", "two")]);
    origin.git(&["tag", "v2"]);
    origin.commit(&[("main.tf", "three")]);
    let fetcher = fixture.fetcher(1, None, &[]);
    let fetch = |rest: &str| {
        main_tf(
            &fetcher,
            &format!("git::{}{rest}", fixture.host.url("acme/vpc.git")),
            None,
        )
    };

    assert_eq!(fetch(&format!("?ref={}", &first[..8])).unwrap(), "one");
    for rest in [&format!("?ref={second}"), "?ref=v2", "?ref=tags/v2"] {
        assert_eq!(fetch(rest).unwrap(), "two");
    }
    assert_eq!(fetch("").unwrap(), "three");
    assert_eq!(fetch("//inner?ref=main").unwrap(), "inner");
    assert_eq!(
        main_tf(&fetcher, "git@127.0.0.1:acme/vpc.git//inner?ref=v2", None).unwrap(),
        "inner"
    );
    assert_eq!(
        fetch("?ref=v9").unwrap_err(),
        "the repository has no tag, branch or commit v9"
    );
    assert!(
        fetch("//absent")
            .unwrap_err()
            .ends_with("has no Terraform file in /absent")
    );
    assert_eq!(
        fetch("//inner/../..").unwrap_err(),
        "its folder lies outside its package"
    );

    fixture.host.take_log();
    let pinned = format!("git::{}?ref={second}", fixture.host.url("acme/vpc.git"));
    assert_eq!(
        main_tf(&fixture.fetcher(2, None, &[]), &pinned, None).unwrap(),
        "two"
    );
    assert!(fixture.host.take_log().is_empty());
}

#[test]
fn follows_a_registry_to_the_newest_version_allowed() {
    let fixture = Fixture::new();
    let commit = fixture
        .host
        .repository("vpc.git")
        .commit(&[("root/main.tf", "git"), ("root/a/main.tf", "git a")]);
    fixture.host.page(
        "vpc.tar.gz",
        "200 OK",
        archive(&[("top/main.tf", "archive"), ("top/a/main.tf", "archive a")]),
    );
    let in_header = format!(
        "204 No Content\nX-Terraform-Get: git::{}//root?ref={commit}",
        fixture.host.url("vpc.git")
    );
    let source = fixture.registry(&[
        ("1.1.0", &in_header, ""),
        ("2.0.0", "200 OK", r#"{"location": "/vpc.tar.gz//*"}"#),
    ]);
    let fetcher = fixture.fetcher(1, None, &[]);

    assert_eq!(main_tf(&fetcher, &source, Some("~> 1.0")).unwrap(), "git");
    assert_eq!(main_tf(&fetcher, &source, None).unwrap(), "archive");
    fixture.host.take_log();
    assert_eq!(
        main_tf(&fetcher, &format!("{source}//a"), Some("~> 1.0")).unwrap(),
        "git a"
    );
    assert_eq!(
        main_tf(&fetcher, &format!("{source}//a"), None).unwrap(),
        "archive a"
    );
    assert_eq!(
        fetcher.fetch(&source, None).unwrap().label,
        format!("{source}@2.0.0")
    );
    assert!(fixture.host.take_log().is_empty());
    assert!(
        main_tf(&fetcher, &source, Some("> 2"))
            .unwrap_err()
            .contains("no version")
    );
}

#[test]
fn contacts_only_allowed_hosts_wherever_it_is_sent() {
    let (fixture, other) = (Fixture::new(), Host::start());
    let entrance = other.url("vpc.git/info/refs?service=git-upload-pack");
    other.repository("vpc.git").commit(&[("main.tf", "other")]);
    other.page("vpc.tar.gz", "200 OK", archive(&[("main.tf", "other")]));
    fixture.host.page(
        "moved.git/info/refs",
        &format!("301 Moved\nLocation: {entrance}"),
        "",
    );
    fixture.host.page(
        "moved.tar.gz",
        &format!("302 Found\nLocation: {}", other.url("vpc.tar.gz")),
        "",
    );
    let elsewhere = format!(
        "204 No Content\nX-Terraform-Get: git::{}",
        other.url("vpc.git")
    );
    let sources = [
        format!("git::{}", other.url("vpc.git")),
        format!("git::{}", fixture.host.url("moved.git")),
        fixture.host.url("moved.tar.gz"),
        fixture.registry(&[("1.0.0", &elsewhere, "")]),
    ];

    for source in sources
        .iter()
        .chain([&format!("{}/acme/vpc/aws", other.address)])
    {
        let refusal = main_tf(&fixture.fetcher(1, Some(TOKEN), &[]), source, None).unwrap_err();
        assert_eq!(
            refusal,
            format!("{} is not an allowed host for modules", other.address)
        );
    }
    assert!(other.take_log().is_empty());

    for source in &sources {
        assert_eq!(
            main_tf(&fixture.fetcher(1, Some(TOKEN), &[&other]), source, None).unwrap(),
            "other"
        );
    }
    assert!(
        other
            .take_log()
            .iter()
            .all(|exchange| exchange.authorization.is_none())
    );
}

#[test]
fn only_a_module_that_needs_a_token_is_private_and_must_be_cleared() {
    let fixture = Fixture::new();
    let fetcher = fixture.fetcher(1, Some(TOKEN), &[]);
    let [open, closed] = ["open.git", "private.git"].map(|name| {
        fixture.host.repository(name).commit(&[("main.tf", "")]);
        format!("git::{}", fixture.host.url(name))
    });
    let uncleared = |source| fetcher.fetch_if_cleared(source, None, |_| Err("not cleared".into()));

    assert!(!uncleared(&open).unwrap().private);
    assert!(uncleared(&closed).err().unwrap().ends_with("not cleared"));
    let log = fixture.host.take_log();
    assert!(
        log.iter()
            .any(|exchange| exchange.path.starts_with("/private"))
    );
    assert!(log.iter().all(|exchange| exchange.authorization.is_none()));

    assert!(fetcher.fetch(&closed, None).unwrap().private);
    assert!(uncleared(&closed).is_err(), "not from memory either");
}

#[test]
fn unpacks_a_zip_whatever_its_url_says() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, text) in [
        ("top/main.tf", "zipped"),
        ("top\\inner\\main.tf", "inner"),
        ("../main.tf", "outside"),
    ] {
        zip.start_file(path, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
    }
    let zip = zip.finish().unwrap().into_inner();
    let fixture = Fixture::new();
    fixture
        .host
        .page("cut.zip", "200 OK", &zip[..zip.len() / 2]);
    fixture.host.page("vpc.zip", "200 OK", zip.clone());
    fixture.host.page("blob", "200 OK", zip);
    let fetcher = fixture.fetcher(1, None, &[]);
    let fetch = |name| main_tf(&fetcher, &fixture.host.url(name), None);

    assert_eq!(fetch("vpc.zip//*").unwrap(), "zipped");
    assert_eq!(fetch("blob//top/inner?archive=zip").unwrap(), "inner");
    assert!(fetch("vpc.zip").unwrap_err().contains("no Terraform file"));
    assert!(fetch("cut.zip").unwrap_err().contains("not a whole"));
}

#[test]
fn githubs_archive_hosts_come_with_github() {
    let admits = |github: &str, url: &str| {
        let policy = Policy {
            installation: 1,
            hosts: github_hosts(github),
            access: Box::new(|_| Access::Anonymous),
        };
        policy.token_for(&Url::parse(url).unwrap()).is_ok()
    };
    for url in [
        "https://codeload.github.com/acme/vpc/zip/refs/tags/v1",
        "https://api.github.com/repos/acme/vpc/tarball/v1",
        "https://release-assets.githubusercontent.com/asset",
    ] {
        assert!(
            admits("github.com", url) && !admits("git.example", url),
            "{url}"
        );
    }
    assert!(admits("git.example", "https://codeload.git.example/a"));
    assert_eq!(github_hosts("127.0.0.1:8080"), ["127.0.0.1:8080"]);
}

#[test]
fn a_private_module_is_not_read_from_the_cache_without_its_token() {
    let fixture = Fixture::new();
    let commit = fixture
        .host
        .repository("private.git")
        .commit(&[("main.tf", "secret")]);
    let source = format!("git::{}?ref={commit}", fixture.host.url("private.git"));
    assert_eq!(
        main_tf(&fixture.fetcher(1, Some(TOKEN), &[]), &source, None).unwrap(),
        "secret"
    );

    for (installation, token) in [(1, None), (2, Some("another"))] {
        assert!(
            main_tf(&fixture.fetcher(installation, token, &[]), &source, None)
                .unwrap_err()
                .contains("refuses access")
        );
    }
}

#[cfg(feature = "server")]
#[test]
fn a_private_module_goes_with_its_installation() {
    let fixture = Fixture::new();
    let commit = fixture
        .host
        .repository("private.git")
        .commit(&[("main.tf", "secret")]);
    let source = format!("git::{}?ref={commit}", fixture.host.url("private.git"));
    assert!(main_tf(&fixture.fetcher(1, Some(TOKEN), &[]), &source, None).is_ok());
    fixture.cache.remove_installation(1).unwrap();
    assert!(main_tf(&fixture.fetcher(1, Some("revoked"), &[]), &source, None).is_err());
}

#[test]
fn plain_http_is_only_for_loopback() {
    let policy = Policy {
        installation: 1,
        hosts: vec!["Git.example".into()],
        access: Box::new(|_| Access::Anonymous),
    };
    let admits = |url| policy.token_for(&Url::parse(url).unwrap()).is_ok();
    assert!(admits("https://git.example/a") && admits("https://GIT.example:443/a"));
    for url in [
        "http://git.example/a",
        "https://git.example:444/a",
        "https://git.example@b.example/",
        "https://git.example.b/",
    ] {
        assert!(!admits(url), "{url}");
    }
}

#[test]
fn refuses_a_broken_archive_and_endless_redirects() {
    let fixture = Fixture::new();
    fixture.host.page("broken.tar.gz", "200 OK", "<html>");
    fixture
        .host
        .page("loop.tar.gz", "302 Found\nLocation: /loop.tar.gz", "");
    let fetch = |name: &str| {
        main_tf(
            &fixture.fetcher(1, None, &[]),
            &fixture.host.url(name),
            None,
        )
        .unwrap_err()
    };
    assert_eq!(
        fetch("broken.tar.gz"),
        "it is not a whole .tar.gz or .zip archive"
    );
    let endless = "a/".repeat(5000);
    assert!(fetch(&endless).ends_with("limit of 8192 bytes"));
    assert!(fetch("loop.tar.gz").ends_with("redirects more than 5 times"));
}

#[cfg(feature = "server")]
#[test]
fn tells_an_outage_from_a_lasting_failure() {
    let fixture = Fixture::new();
    for (status, is_outage) in [
        ("404 Not Found", false),
        ("403 Forbidden", false),
        ("429 Slow Down", true),
        ("503 Busy", true),
    ] {
        fixture.host.page("vpc.git/info/refs", status, "");
        fixture.host.page(".well-known/terraform.json", status, "");
        for source in [
            format!("git::{}", fixture.host.url("vpc.git")),
            format!("{}/acme/vpc/aws", fixture.host.address),
        ] {
            let fetcher = fixture.fetcher(1, None, &[]);
            assert!(fetcher.fetch(&source, None).is_err());
            assert_eq!(
                fetcher.outage().is_some(),
                is_outage,
                "{status} from {source}"
            );
        }
    }
}
