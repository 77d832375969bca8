//! What the pages, the API and the export say.

use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;
use crate::web_helpers::*;

#[test]
fn totals_follow_each_findings_life() {
    let stage = Stage::start();
    let repo = stage.repo("infra", [("main.tf", faulty("old"))]);
    let [mended, merged, abandoned, _waiting] =
        ["a", "b", "c", "d"].map(|name| repo.open_pull([(format!("{name}.tf"), grant(name))]));
    stage.settle();
    mended.push([("a.tf", sound_grant("a"))]);
    abandoned.close();
    merged.merge();
    stage.settle();

    let admin = stage.sign_in("admin");
    let overview = admin.get("/api/v1/overview").json();
    let counts = json!({
        "errors": 0, "warnings": 3, "notes": 0, "caught_before_merge": 1, "merged_while_open": 1,
        "fixed": 1, "ignored": 0, "total": 5,
    });
    assert_eq!(overview["counts"], counts);
    let charted = |series| {
        overview["days"]
            .as_array()
            .unwrap()
            .iter()
            .map(|day| day[series].as_i64().unwrap())
            .sum::<i64>()
    };
    assert_eq!((charted("opened"), charted("fixed")), (5, 1));
    assert_eq!(findings(&admin, "status=open&source=current").len(), 3);
    assert!(
        admin
            .get("/findings?source=merged_pull")
            .body
            .contains("merged while open")
    );

    // Switching a rule off closes its findings, and mends none of them.
    repo.commit([(
        ".firstapply.toml",
        "[rules]\nmissing-dependency = \"off\"\n",
    )]);
    stage.settle();
    assert_eq!(
        findings(&admin, "status=fixed&source=default_branch").len(),
        2
    );
    assert_eq!(admin.get("/api/v1/overview").json()["counts"]["fixed"], 1);

    stage.github.uninstall("acme");
    stage.settle();
    assert_eq!(
        stage.sql("select repository_id from finding_counts union select repository_id from finding_totals union select repository_id from finding_days"),
        [Value::Null; 0]
    );
}

#[test]
fn a_finding_and_its_pull_request_tell_the_whole_story() {
    let stage = Stage::start();
    let repo = stage.repo("infra", [("main.tf", BASE)]);
    let pull = repo.open_pull([
        ("iam.tf", binding("readers").as_str()),
        ("old/main.tf", "locals {\n  a = {{ filled_in_later }}\n"),
    ]);
    stage.settle();
    let admin = stage.sign_in("admin");
    let finding = &findings(&admin, "")[0];
    let github = stage.github.url();
    assert_eq!(
        finding["line_url"],
        format!("{github}/acme/infra/blob/{}/iam.tf#L4", pull.head())
    );
    assert_eq!(
        finding["thread_url"],
        format!(
            "{github}/acme/infra/pull/1#discussion_r{}",
            pull.threads()[0].id
        )
    );

    let page = admin.get(finding["url"].as_str().unwrap()).body;
    let parts = [
        "<mark>each.key</mark>",
        "link missing",
        "line removed",
        "line added",
        "#discussion_r",
        "iam.tf#L4",
    ];
    assert_eq!(
        parts.into_iter().find(|part| !page.contains(part)),
        None,
        "{page}"
    );

    let path = format!("/repositories/{}/pulls/1", repo.id);
    let review = &admin.get(&format!("/api/v1{path}/reviews")).json()["reviews"][0];
    assert!(
        review["analysis_ms"].is_u64()
            && review["warnings"] == 1
            && review["skipped"][0]["file"] == "old/main.tf",
        "{review}"
    );
    assert!(admin.get(&path).body.contains("old/main.tf:"));
}

#[test]
fn the_first_scan_shows_its_progress() {
    let stage = Stage::start();
    let admin = stage.sign_in("admin");
    assert_eq!(attribute(&admin.get("/"), "primary\" href"), "/install");
    assert!(
        admin
            .get("/install")
            .url
            .path()
            .ends_with("/installations/new")
    );
    for name in ["one", "two", "three"] {
        stage.repo(name, [("main.tf", BASE)]);
    }
    stage.settle();
    assert!(admin.get("/").body.contains("No faults found"));
    stage.execute(
        "update repositories set scan_state =
             case full_name when 'acme/one' then 'waiting' when 'acme/two' then 'failed' else 'done' end",
    );
    let home = admin.get("/");
    assert!(home.body.contains("2 of 3 done") && home.headers.contains_key("refresh"));
    let failed = admin.get("/repositories?scan=failed").body;
    assert!(failed.contains("acme/two") && !failed.contains("acme/one"));
    let next = admin.get("/api/v1/repositories?per_page=2").json()["next"].clone();
    assert_eq!(
        admin.get(next.as_str().unwrap()).json()["repositories"][0]["name"],
        "acme/two"
    );
}

#[test]
fn what_people_wrote_stays_text() {
    let stage = Stage::start();
    let repo = stage.repo("infra", [("main.tf", BASE)]);
    let source = binding("readers").replace("= each.key", "= each.key # </code><b id=source>");
    let pull = repo.open_pull([("=1+1<b id=file>\",.tf", source)]);
    pull.retitle("<b id=title>");
    stage.settle();
    stage.execute(r#"update findings set detail = jsonb_set(detail, '{chain,0,from}', '"</text><b id=chain>"')"#);
    let admin = stage.sign_in("admin");
    let url = findings(&admin, "")[0]["url"].as_str().unwrap().to_owned();

    let repository = format!("/repositories/{}", repo.id);
    let mut pages = [
        &url,
        "/findings?q=%22%3E%3Cb+id=query%3E",
        "/findings",
        &repository,
        &format!("{repository}/pulls/1"),
    ]
    .map(|path| admin.get(path).body)
    .concat();
    pages += &admin
        .post_form(
            &format!("{url}/ignore"),
            &[("token", &form_token(&admin)), ("reason", "<b id=reason>")],
        )
        .body;
    for place in ["source", "file", "title", "chain", "query", "reason"] {
        assert!(pages.contains(&format!("&lt;b id={place}&gt;")), "{place}");
    }
    assert!(!pages.contains("<b id"));

    let export = admin.get("/findings.csv").body;
    let row = csv::Reader::from_reader(export.as_bytes())
        .records()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(&row[7], "'=1+1<b id=file>\",.tf");
}

#[test]
fn a_bad_request_is_told_what_is_wrong() {
    let stage = Stage::start();
    stage.repo("infra", [("main.tf", faulty("readers"))]);
    stage.settle();
    let admin = stage.sign_in("admin");
    for bad in [
        "severity=fatal",
        "status=%00",
        "rule=x'",
        "source=x",
        "per_page=0",
        "per_page=501",
        "cursor=x",
        "pull_request=1",
    ] {
        let (page, api) = (
            admin.get(&format!("/findings?{bad}")),
            admin.get(&format!("/api/v1/findings?{bad}")),
        );
        assert_eq!((page.status, api.status), (400, 400), "{bad}");
        assert!(
            page.body.contains("<h1>")
                && api.json()["error"]
                    .as_str()
                    .unwrap()
                    .contains(bad.split('=').next().unwrap())
        );
    }
    for odd in [
        "q=%00",
        "q='%5C:*%26!(",
        "q=%C2%A0%F0%9F%98%80",
        &format!("q={}", "é".repeat(3000)),
        "cursor=-5",
    ] {
        assert_eq!(findings(&admin, odd), [Value::Null; 0], "{odd}");
    }
    assert_eq!(findings(&admin, "q=&rule=&cursor=&pull_request=").len(), 1);
    assert_eq!(
        admin.get("/api/v1/findings/999").json()["error"],
        admin.get("/api/v1/missing").json()["error"]
    );
}

/// Lists have a query for common matches, one for rare ones and one for words, and totals have a table of their own.
#[test]
fn lists_and_totals_agree_with_a_plain_reading_of_the_table() {
    let stage = Stage::start();
    for name in ["one", "two", "three"] {
        stage
            .repo(name, [("main.tf", faulty("readers"))])
            .open_pull([("README.md", "")]);
    }
    stage.settle();
    stage.execute(
        "select setseed(0.1);
         insert into findings (id, repository_id, pull_number, fingerprint, rule, severity, status, file, line,
                               message, detail, commit_sha)
         overriding system value
         select n * 61, repository_id, case when random() < 0.5 then 1 end, n,
                (array['nested-splat', 'unguarded-index'])[1 + n % 2],
                (array['error', 'warning', 'note'])[1 + floor(3 * random() ^ 3)],
                (array['open', 'fixed'])[1 + floor(2 * random())],
                'Größe/part' || n % 40 || '.tf', 1, message, detail, commit_sha
         from findings, generate_series(1, 700) n where n % 3 = id % 3;
         update findings set status = 'ignored' where id % 17 = 0;
         update findings set pull_end = 'merged', merged_as = nullif(status, 'fixed') where pull_number = 1 and id < 6000;
         delete from findings where id % 13 = 0",
    );
    let admin = stage.sign_in("admin");
    let filters = [
        ("repository=ACME/two", "full_name = 'acme/two'"),
        (
            "repository=acme/two&pull_request=1",
            "full_name = 'acme/two' and pull_number = 1",
        ),
        ("rule=nested-splat", "rule = 'nested-splat'"),
        ("severity=note", "severity = 'note'"),
        ("status=ignored", "status = 'ignored'"),
        ("source=merged_pull", "pull_end = 'merged'"),
        ("source=current", "pull_end is null"),
        ("q=PART3*", "file like '%part3%'"),
        ("q=part3", "file like '%part3.%'"),
        ("q=größe/part17.tf+secret_manager", "file like '%part17%'"),
    ];
    let name = |filter: &str| filter.split('=').next().unwrap().to_owned();
    for (n, (first, condition)) in filters.iter().enumerate() {
        for (second, other) in filters[..n]
            .iter()
            .filter(|(second, _)| name(second) != name(first))
            .chain([&("", "true")])
        {
            let plain = stage.sql(&format!(
                "select f.id from findings f join repositories r on r.id = repository_id
                 where {condition} and {other} order by f.id desc"
            ));
            let query = format!("{first}&{second}&per_page={}", 1 + plain.len() / 4);
            let ids = |rows: &[Value]| rows.iter().map(|row| row["id"].clone()).collect::<Vec<_>>();
            assert_eq!(ids(&findings(&admin, &query)), ids(&plain), "{query}");
            if !query.contains("q=") && !query.contains("pull_request") {
                assert!(
                    admin
                        .get(&format!("/findings?{query}"))
                        .body
                        .contains(&format!("<span>{} finding", plain.len())),
                    "{query}"
                );
            }
        }
    }
    let counts = stage.sql(
        "select count(*) filter (where live and severity = 'error') as errors,
                count(*) filter (where live and severity = 'warning') as warnings,
                count(*) filter (where live and severity = 'note') as notes,
                count(*) filter (where grave and status = 'fixed' and pull_number = 1) as caught_before_merge,
                count(*) filter (where grave and status = 'open' and pull_end = 'merged') as merged_while_open,
                count(*) filter (where status = 'fixed') as fixed,
                count(*) filter (where status = 'ignored') as ignored, count(*) as total
         from findings, lateral (select status = 'open' and pull_end is null as live, severity <> 'note' as grave) is_",
    );
    assert_eq!(admin.get("/api/v1/overview").json()["counts"], counts[0]);
    assert_eq!(
        admin.get("/findings.csv").body.lines().count(),
        1 + stage.sql("select id from findings").len()
    );
}
