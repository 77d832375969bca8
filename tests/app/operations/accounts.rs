//! A public App works only for the accounts that its operator lists.

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

fn stage() -> Stage {
    with_settings(&[("FIRSTAPPLY_ALLOWED_ACCOUNTS", "acme, Globex")])
}

fn installed_repo(stage: &Stage, account: &str) -> Repo {
    stage.github.install(account);
    let name = format!("{account}/infra");
    stage.github.create_repo(&name, [("main.tf", BASE)])
}

#[test]
fn a_listed_account_is_served_and_another_is_neither_called_nor_stored() {
    let stage = stage();
    let listed = installed_repo(&stage, "globex").open_faulty_pull();
    let stranger = installed_repo(&stage, "initech").open_faulty_pull();
    stage.assert_reviewed_once(&listed);

    assert_eq!(stage.say(&stranger, LEAD, "/firstapply help"), []);
    assert!(stranger.check_runs().is_empty());
    let calls = stage.github.calls("*", "*");
    assert!(
        !calls
            .iter()
            .any(|call| call.account.as_deref() == Some("initech"))
    );
    let stored = stage.sql("select account from installations order by account");
    assert_eq!(column(&stored, "account"), ["acme", "globex"]);
}

#[test]
fn a_repository_that_moves_to_an_unlisted_account_is_let_go() {
    let stage = stage();
    stage.github.install("initech");
    stage.sound_repo("infra").transfer("initech");
    stage.settle();
    assert!(stage.sql("select id from repositories").is_empty());
}
