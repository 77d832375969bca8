//! The work that no event asks for: missed deliveries, retention, and this replica's cache.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use tokio::time::{MissedTickBehavior, interval};

use super::{Bot, Failure, Result};
use crate::github::App;
use crate::store::Job;

const TIDY_PERIOD: Duration = Duration::from_secs(6 * 3600);
/// GitHub keeps deliveries for three days, and for seven on Enterprise Server.
const DELIVERY_LIFETIME: TimeDelta = TimeDelta::days(7);
/// A delivery is listed only once it has ended, and GitHub's clock is not ours.
const CATCH_UP_OVERLAP: TimeDelta = TimeDelta::minutes(10);

/// Never returns. Each period's first turn is at once.
pub async fn keep_time(bot: &Bot) {
    let [mut often, mut seldom] = [bot.config.catch_up_period, TIDY_PERIOD].map(interval);
    often.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let job = tokio::select! {
            _ = often.tick() => Job::CatchUp,
            _ = seldom.tick() => Job::Upkeep,
        };
        let turn = async {
            let mut tx = bot.store.begin().await?;
            tx.enqueue_if_absent(job).await?;
            tx.commit().await?;
            drop_orphaned_checkouts(bot).await
        };
        if let Err(failure) = turn.await {
            tracing::warn!("periodic work failed: {}", failure.for_log());
        }
    }
}

/// Takes the payloads from GitHub's list, which works even while GitHub cannot reach the webhook.
pub async fn catch_up(bot: &Bot, app: &App) -> Result<()> {
    let started = Utc::now();
    let since = bot
        .store
        .caught_up_until()
        .await?
        .map(|until| until - CATCH_UP_OVERLAP);
    for delivery in app
        .failed_deliveries(since.unwrap_or_default().max(started - DELIVERY_LIFETIME))
        .await?
    {
        if !bot.store.has_delivery(&delivery.guid).await?
            && let Some(event) = app.delivered_event(&delivery).await?
            && bot.accept(Some(&delivery.guid), &event).await?
        {
            tracing::info!(delivery = delivery.guid, "caught up on a missed delivery");
            bot.metrics.count_webhook("caught_up");
        }
    }
    Ok(bot.store.set_caught_up(started).await?)
}

pub async fn tidy(bot: &Bot, app: &App) -> Result<()> {
    bot.store.forgive_failed_scans().await?;
    let mut installations: BTreeSet<i64> =
        bot.store.installation_ids().await?.into_iter().collect();
    installations.extend(
        app.installations()
            .await?
            .iter()
            .map(|installation| installation.id),
    );
    for installation in installations {
        bot.store.enqueue(Job::Sync { installation }).await?;
    }
    bot.store.delete_expired(bot.config.retention_days).await?;
    if let Err(error) = bot.store.tidy_queue().await {
        tracing::info!(%error, "the queue is too busy to be tidied now");
    }
    Ok(())
}

/// Each replica has its own cache, and only one of them runs the job that deletes an installation.
pub async fn drop_orphaned_checkouts(bot: &Bot) -> Result<()> {
    // The cache is listed first, so that all it holds was in the database before the database is
    // read.
    let (cache, held) = (bot.checkouts.clone(), bot.checkouts.held());
    let installations: HashSet<i64> = bot.store.installation_ids().await?.into_iter().collect();
    let repositories: HashSet<i64> = bot.store.repository_ids().await?.into_iter().collect();
    let removal = tokio::task::spawn_blocking(move || {
        for (installation, checkouts) in held {
            if !installations.contains(&installation) {
                cache.remove_installation(installation)?;
            }
            for repository in checkouts
                .into_iter()
                .filter(|id| !repositories.contains(id))
            {
                cache.remove_repository(repository)?;
            }
        }
        Ok(())
    });
    removal
        .await
        .map_err(|error| Failure::Passing(error.to_string()))?
}
