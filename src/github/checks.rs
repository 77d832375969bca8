//! The check run.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::transport::Caller;
use super::{Repository, Result};

const NAME: &str = "firstapply";
const ANNOTATIONS_PER_CALL: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    Success,
    Neutral,
    Failure,
    Cancelled,
}

#[derive(Debug, Serialize)]
pub struct CheckOutput {
    pub conclusion: Conclusion,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Annotation>,
}

#[derive(Debug, Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    pub annotation_level: &'static str,
    pub title: String,
    /// Plain text.
    pub message: String,
}

#[derive(Deserialize)]
struct CheckRun {
    id: i64,
    external_id: Option<String>,
    output: Counted,
}

#[derive(Deserialize)]
struct Counted {
    annotations_count: usize,
}

impl Repository {
    pub async fn start_check_run(
        &self,
        commit: &str,
        external_id: &str,
        details_url: &str,
    ) -> Result<i64> {
        let run = json!({
            "name": NAME, "head_sha": commit, "status": "in_progress", "external_id": external_id, "details_url": details_url,
        });
        Ok(self
            .installation
            .write::<CheckRun>(Method::POST, &self.path("check-runs"), &run)
            .await?
            .id)
    }

    pub async fn find_check_run(&self, commit: &str, external_id: &str) -> Result<Option<i64>> {
        #[derive(Deserialize)]
        struct Page {
            check_runs: Vec<CheckRun>,
        }
        let path = self.path(&format!(
            "commits/{commit}/check-runs?check_name={NAME}&filter=all"
        ));
        let mut runs = self
            .installation
            .pages::<Page>(&path, |_| true)
            .await?
            .into_iter()
            .flat_map(|page| page.check_runs);
        Ok(runs
            .find(|run| run.external_id.as_deref() == Some(external_id))
            .map(|run| run.id))
    }

    pub async fn annotations_received(&self, run: i64) -> Result<usize> {
        Ok(self
            .installation
            .read::<CheckRun>(&self.path(&format!("check-runs/{run}")))
            .await?
            .output
            .annotations_count)
    }

    /// Annotations are appended, so those that GitHub has `received` are left out. The last call
    /// concludes.
    pub async fn finish_check_run(
        &self,
        run: i64,
        output: &CheckOutput,
        received: usize,
    ) -> Result<()> {
        let mut left = output.annotations.get(received..).unwrap_or_default();
        loop {
            let (batch, rest) = left.split_at(left.len().min(ANNOTATIONS_PER_CALL));
            let mut update = json!({ "output": { "title": output.title, "summary": output.summary, "annotations": batch } });
            if rest.is_empty() {
                update["conclusion"] = json!(output.conclusion);
                update["output"]["text"] = json!(output.text);
            }
            self.change(Method::PATCH, &format!("check-runs/{run}"), &update)
                .await?;
            if rest.is_empty() {
                return Ok(());
            }
            left = rest;
        }
    }
}
