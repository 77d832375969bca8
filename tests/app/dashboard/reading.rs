//! What a signed-in person reads and does on the dashboard.

use serde_json::Value;

use crate::support::*;
use crate::web_helpers::form_token;

impl Session {
    /// The named totals of the overview.
    pub fn totals<const N: usize>(&self, names: [&str; N]) -> [i64; N] {
        let overview = self.get("/api/v1/overview").json();
        names.map(|name| overview["counts"][name].as_i64().unwrap())
    }

    pub fn finding(&self, id: &Value) -> Value {
        self.get(&format!("/api/v1/findings/{id}")).json()
    }

    pub fn history(&self, id: &Value) -> Vec<String> {
        let finding = self.finding(id);
        let events = finding["history"].as_array().unwrap().iter();
        events
            .map(|event| event["kind"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn ignore(&self, id: &Value, reason: &str) {
        self.submit(&format!("/findings/{id}/ignore"), reason);
    }

    #[track_caller]
    pub fn reopen(&self, id: &Value) {
        self.submit(&format!("/findings/{id}/reopen"), "");
    }

    #[track_caller]
    pub fn submit(&self, action: &str, reason: &str) {
        let page = self.post_form(action, &[("token", &form_token(self)), ("reason", reason)]);
        assert_eq!(page.status, 200, "{}", page.body);
    }

    /// The words of a page, without its markup.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        let page = self.get(path);
        assert_eq!(page.status, 200, "{path}: {}", page.body);
        without_tags(&page.body)
    }
}

pub fn without_tags(html: &str) -> String {
    let pieces = html
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_tag, text)| text));
    pieces.collect::<Vec<_>>().concat()
}

pub fn page_of(pull: &Pull) -> String {
    format!("/repositories/{}/pulls/{}", pull.repo.id, pull.number())
}
