//! A look into the server's database, from synchronous code.

use std::time::Duration;

use serde_json::Value;
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, PgPool};
use tokio::runtime::{Handle, Runtime};

pub struct Sql {
    runtime: Handle,
    pool: PgPool,
}

impl Sql {
    pub fn new(runtime: &Runtime, url: &str) -> Self {
        let _inside = runtime.enter();
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(Duration::from_secs(60));
        Self {
            runtime: runtime.handle().clone(),
            pool: pool.connect_lazy(url).unwrap(),
        }
    }

    /// Each row is an object.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<Value> {
        let wrapped = AssertSqlSafe(format!("select to_jsonb(found) from ({query}) found"));
        self.runtime
            .block_on(sqlx::query_scalar(wrapped).fetch_all(&self.pool))
            .expect(query)
    }

    #[track_caller]
    pub fn execute(&self, statements: &str) {
        self.runtime
            .block_on(sqlx::raw_sql(AssertSqlSafe(statements.to_owned())).execute(&self.pool))
            .expect(statements);
    }

    pub fn close(&self) {
        self.runtime.block_on(self.pool.close());
    }
}
