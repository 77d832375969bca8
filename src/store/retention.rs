//! Deleting what is past its time. What is open, and every ignore of a repository, stays.

use super::Store;

/// Each deletes a batch, so that none holds its locks for long.
const EXPIRED: [&str; 3] = [
    "delete from pull_requests where (repository_id, number) in (
         select repository_id, number from pull_requests p
         where closed_at < now() - make_interval(days => $1) and not exists (
             select from findings
             where (repository_id, pull_number, status) = (p.repository_id, p.number, 'open')
               and standing in ('unscanned', 'unscanned_merged_open'))
         limit 200)",
    "delete from findings where id in (
         select id from findings
         where pull_number is null and status = 'fixed' and closed_at < now() - make_interval(days => $1) limit 5000)",
    "delete from reviews where id in (
         select id from reviews r
         where pull_number is null and finished_at < now() - make_interval(days => $1)
           and (kind <> 'scan' or exists (
               select from reviews later
               where later.repository_id = r.repository_id and later.pull_number is null and later.kind = 'scan'
                 and later.id > r.id))
         limit 5000)",
];

impl Store {
    /// With no `days`, only deliveries expire.
    pub async fn delete_expired(&self, days: Option<u32>) -> sqlx::Result<()> {
        // GitHub can repeat a delivery for a week at most.
        sqlx::query("delete from deliveries where received_at < now() - interval '8 days'")
            .execute(&self.pool)
            .await?;
        let Some(days) = days else { return Ok(()) };
        for statement in EXPIRED {
            while sqlx::query(statement)
                .bind(days as i32)
                .execute(&self.pool)
                .await?
                .rows_affected()
                > 0
            {}
        }
        Ok(())
    }
}
