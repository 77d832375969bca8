//! Follows an installation: its repositories, their first scans, suspension and removal.

use chrono::{DateTime, TimeDelta, Utc};

use super::upkeep::drop_orphaned_checkouts;
use super::{Bot, Result};
use crate::github::{App, InstallationInfo, RepositoryInfo};
use crate::store::Job;

pub async fn sync(bot: &Bot, app: &App, id: i64) -> Result<()> {
    let started = bot.store.now().await?;
    let Some(info) = app.installation_info(id).await? else {
        // Anything else that answers 404, such as a wrong GITHUB_URL, must not pass for an
        // uninstall.
        if app
            .installations()
            .await?
            .iter()
            .all(|installation| installation.id != id)
        {
            bot.store.delete_installation(id).await?;
            app.forget(id);
            tracing::info!(installation = id, "uninstalled: its data is deleted");
        }
        return drop_orphaned_checkouts(bot).await;
    };
    let is_allowed = bot.config.accounts.allow(&info.account.login);
    if !is_allowed {
        tracing::warn!(
            account = info.account.login,
            "the App is installed on an account that FIRSTAPPLY_ALLOWED_ACCOUNTS does not list, and does nothing there"
        );
        // What is stored of it stays, so that a slip in the list loses nothing.
        if bot.store.installation(id).await?.is_none() {
            return Ok(());
        }
    }
    if !is_allowed || info.suspended_at.is_some() {
        let mut tx = bot.store.begin().await?;
        tx.save_installation(&info).await?;
        return Ok(tx.commit().await?);
    }

    let repositories = app.installation(id).repositories().await?;
    match bot
        .store
        .installation(id)
        .await?
        .and_then(|stored| stored.suspended_at)
    {
        Some(since) => resume(bot, app, &info, &repositories, since).await?,
        None => save(bot, &info, &repositories).await?,
    }
    let gone = bot.store.repositories_not_seen(id, started).await?;
    for repository in &gone {
        match app.installation_of(&repository.full_name).await? {
            Some(other) if other.id != id => {
                follow_transfer(bot, app, &other, repository.id, id).await?
            }
            // A list of several pages can skip an entry when it changes meanwhile.
            Some(_) if app.installation(id).reaches(repository.id).await? => {}
            _ => bot.store.delete_repository(id, repository.id).await?,
        }
    }
    if gone.is_empty() {
        Ok(())
    } else {
        drop_orphaned_checkouts(bot).await
    }
}

/// One transaction for each repository, so that webhooks do not wait behind a long list.
async fn save(
    bot: &Bot,
    installation: &InstallationInfo,
    repositories: &[RepositoryInfo],
) -> Result<()> {
    let mut tx = bot.store.begin().await?;
    tx.save_installation(installation).await?;
    tx.commit().await?;
    for repository in repositories {
        let mut tx = bot.store.begin().await?;
        if tx.save_repository(installation.id, repository).await? {
            tx.enqueue_if_absent(Job::Scan {
                repository: repository.id,
            })
            .await?;
        }
        tx.commit().await?;
    }
    Ok(())
}

/// GitHub sends nothing during a suspension, so this looks for what happened meanwhile.
async fn resume(
    bot: &Bot,
    app: &App,
    installation: &InstallationInfo,
    repositories: &[RepositoryInfo],
    since: DateTime<Utc>,
) -> Result<()> {
    let mut touched = Vec::new();
    for repository in repositories {
        let mut pulls = app
            .installation(installation.id)
            .known_repository(repository.clone())
            .open_pulls()
            .await?;
        pulls.retain(|pull| pull.updated_at >= since - TimeDelta::minutes(10));
        touched.push((repository, pulls));
    }
    let mut tx = bot.store.begin().await?;
    tx.save_installation(installation).await?;
    for (repository, pulls) in touched {
        tx.save_repository(installation.id, repository).await?;
        for pull in pulls {
            tx.save_pull(repository.id, &pull).await?;
        }
        for number in tx.open_pull_numbers(repository.id).await? {
            tx.enqueue(Job::Pull {
                repository: repository.id,
                number,
            })
            .await?;
        }
        tx.enqueue(Job::Scan {
            repository: repository.id,
        })
        .await?;
    }
    Ok(tx.commit().await?)
}

/// A repository that moves to another owner with the App keeps its history.
async fn follow_transfer(
    bot: &Bot,
    app: &App,
    to: &InstallationInfo,
    repository: i64,
    from: i64,
) -> Result<()> {
    if !bot.config.accounts.allow(&to.account.login) {
        return Ok(bot.store.delete_repository(from, repository).await?);
    }
    match app.installation(to.id).repository(repository).await {
        Ok(moved) => save(bot, to, &[moved.info]).await,
        Err(error) if error.is_refusal() => {
            Ok(bot.store.delete_repository(from, repository).await?)
        }
        Err(error) => Err(error.into()),
    }
}
