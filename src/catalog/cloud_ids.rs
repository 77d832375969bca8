//! How clouds spell an object's name within a longer id: an ARN, a URL, a path or an email address.

use crate::terraform::terms::{Terms, Value};

const SEPARATORS: [char; 3] = ['/', ':', '@'];
/// A text with more segments is no id.
const MAX_SEGMENTS: usize = 24;
const SERVICE_ACCOUNT_DOMAIN: &str = ".iam.gserviceaccount.com";
/// The argument that puts a Google Cloud resource in a project.
pub const PROJECT_ARGUMENT: &str = "project";

// The segments of `arn:partition:service:region:account:resource`.
const ARN_SERVICE: usize = 2;
const ARN_ACCOUNT: usize = 4;
const ARN_RESOURCE: usize = 5;
// The segments of `scheme://host/path`. Each slash after the scheme ends an empty one.
const URL_HOST: usize = 3;
const URL_PATH: usize = 4;

/// A text, which may have unknown parts, split at its separators.
pub struct CloudId<'a> {
    terms: &'a Terms,
    segments: Vec<Segment>,
}

#[derive(Default)]
struct Segment {
    parts: Vec<Value>,
    /// Its literal text, in lower case.
    text: String,
    /// The separator that ends it. The last segment has none.
    separator: Option<char>,
}

/// A name that stands within an id.
pub struct EmbeddedName {
    pub name: Value,
    /// The Google Cloud project that the id puts the object in.
    pub project: Option<Value>,
}

impl<'a> CloudId<'a> {
    pub fn parse(terms: &'a Terms, value: Value) -> Self {
        let (mut segments, mut open) = (Vec::new(), Segment::default());
        for part in terms.text_parts(value) {
            let Some(text) = terms.as_text(part) else {
                open.parts.push(part);
                continue;
            };
            for piece in text.split_inclusive(SEPARATORS) {
                let word = piece.strip_suffix(SEPARATORS).unwrap_or(piece);
                if !word.is_empty() {
                    open.parts.push(terms.string(word));
                    open.text.push_str(&word.to_lowercase());
                }
                open.separator = piece[word.len()..].chars().next();
                if open.separator.is_some() {
                    segments.push(std::mem::take(&mut open));
                }
            }
        }
        segments.push(open);
        if segments.len() > MAX_SEGMENTS {
            segments.clear();
        }
        Self { terms, segments }
    }

    /// The account, if the id is an ARN.
    pub fn account(&self) -> Option<Value> {
        let account = self.segments.get(ARN_ACCOUNT)?;
        if self.segments[0].text != "arn" {
            return None;
        }
        Some(self.terms.template(account.parts.iter().copied()))
    }

    /// Each run of segments that the text around it marks as the name of an object of this type.
    pub fn names_of(&self, type_name: &str) -> Vec<EmbeddedName> {
        let mut names = Vec::new();
        for first in 0..self.segments.len() {
            for last in first..self.segments.len() {
                if self.is_name_of(type_name, first, last) {
                    names.push(EmbeddedName {
                        name: self.join(first, last),
                        project: self.project(first, last),
                    });
                }
            }
        }
        let other_spellings = self.other_names_in_arn(type_name).into_iter();
        names.extend(other_spellings.map(|name| EmbeddedName {
            name,
            project: None,
        }));
        names
    }

    /// The name in `role/PATH/NAME`, and one that starts sooner: `alias/NAME`, or `/NAME` in
    /// `parameter/NAME`.
    fn other_names_in_arn(&self, type_name: &str) -> Vec<Value> {
        let last = self.segments.len().saturating_sub(1);
        if last <= ARN_RESOURCE
            || self.segments[0].text != "arn"
            || !is_word_for(type_name, &self.segments[ARN_RESOURCE].text)
        {
            return Vec::new();
        }
        let after_word = self.join(ARN_RESOURCE + 1, last);
        match self.segments[ARN_SERVICE].text.as_str() {
            "iam" if last > ARN_RESOURCE + 1 => vec![self.join(last, last)],
            "kms" => vec![self.join(ARN_RESOURCE, last)],
            "ssm" => vec![self.terms.template([self.terms.string("/"), after_word])],
            _ => Vec::new(),
        }
    }

    fn is_name_of(&self, type_name: &str, first: usize, last: usize) -> bool {
        let segments = &self.segments;
        let (is_one_segment, ends_the_id) = (first == last, last + 1 == segments.len());
        if segments[last].separator == Some('@') {
            return is_one_segment
                && type_name.ends_with("service_account")
                && segments[last + 1].text.ends_with(SERVICE_ACCOUNT_DOMAIN);
        }
        if first == 0 {
            return false;
        }
        match segments[0].text.as_str() {
            "gs" | "s3" if type_name.ends_with("_bucket") => first == URL_HOST && is_one_segment,
            "gs" | "s3" if type_name.ends_with("_object") => first == URL_PATH && ends_the_id,
            "https" if type_name == "aws_sqs_queue" => {
                // The path is `ACCOUNT/NAME`.
                first == URL_PATH + 1 && ends_the_id && segments[URL_HOST].text.starts_with("sqs")
            }
            // Buckets, queues and topics follow the account directly.
            "arn" if first == ARN_RESOURCE => {
                is_one_segment
                    && type_name.split('_').nth(1) == Some(&segments[ARN_SERVICE].text)
                    && ["_bucket", "_queue", "_topic"]
                        .iter()
                        .any(|ending| type_name.ends_with(ending))
            }
            // Everything else follows a word for its type, as in `role/NAME` and `secrets/NAME`.
            _ => {
                let ends_a_name =
                    is_one_segment || ends_the_id || segments[last].separator == Some(':');
                ends_a_name && is_word_for(type_name, &segments[first - 1].text)
            }
        }
    }

    fn join(&self, first: usize, last: usize) -> Value {
        let mut parts = Vec::new();
        for segment in &self.segments[first..last] {
            parts.extend(&segment.parts);
            parts.extend(
                segment
                    .separator
                    .map(|separator| self.terms.string(&separator.to_string())),
            );
        }
        parts.extend(&self.segments[last].parts);
        self.terms.template(parts)
    }

    /// The project in `projects/PROJECT/…/NAME` or in `NAME@PROJECT.iam.gserviceaccount.com`.
    fn project(&self, first: usize, last: usize) -> Option<Value> {
        let terms = self.terms;
        if let Some(pair) = self.segments[..first]
            .windows(2)
            .find(|pair| pair[0].text == "projects")
        {
            return Some(terms.template(pair[1].parts.iter().copied()));
        }
        let domain = self
            .segments
            .get(last + 1)
            .filter(|domain| domain.text.ends_with(SERVICE_ACCOUNT_DOMAIN))?;
        Some(
            terms.template(domain.parts.iter().map(|part| match terms.as_text(*part) {
                Some(text) => terms.string(text.trim_end_matches(SERVICE_ACCOUNT_DOMAIN)),
                None => *part,
            })),
        )
    }
}

/// Whether a word such as `log-group` or `secrets` is what a type's name ends in.
fn is_word_for(type_name: &str, word: &str) -> bool {
    let letters = |text, skipped| str::bytes(text).rev().filter(move |it| *it != skipped);
    let type_name = type_name.trim_end_matches("v1");
    let is_singular = |(plural, ending): &(&str, &'static str)| {
        word.strip_suffix(plural).is_some_and(|stem| {
            let mut of_type = letters(type_name, b'_');
            (ending.bytes().chain(letters(stem, b'-'))).all(|letter| of_type.next() == Some(letter))
        })
    };
    letters(word, b'-').count() > 1
        && [("", ""), ("s", ""), ("es", ""), ("ies", "y")]
            .iter()
            .any(is_singular)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each name with its project.
    fn names(type_name: &str, id: &str) -> Vec<String> {
        let terms = Terms::new(Default::default());
        let names = CloudId::parse(&terms, terms.string(id))
            .names_of(type_name)
            .into_iter();
        let text = |value| terms.as_text(value).unwrap();
        names
            .map(|found| {
                format!(
                    "{} {}",
                    text(found.name),
                    found.project.map_or("-".into(), text)
                )
            })
            .collect()
    }

    #[test]
    fn finds_a_name_only_where_the_id_marks_it_as_of_the_type() {
        assert_eq!(names("aws_iam_role", "arn:aws:iam::1:role/app"), ["app -"]);
        assert_eq!(names("aws_iam_role", "arn:aws:iam::1:user/app"), [""; 0]);
        assert_eq!(names("aws_s3_bucket", "arn:aws:s3:::logs/*"), ["logs -"]);
        let queue = "https://sqs.eu-west-1.amazonaws.com/1/jobs";
        assert_eq!(names("aws_sqs_queue", queue), ["jobs -"]);
        assert_eq!(
            names("aws_sqs_queue", &queue.replace("sqs", "sns")),
            [""; 0]
        );
        assert_eq!(names("aws_s3_bucket", "s3://logs/today"), ["logs -"]);
        for (type_name, id, name) in [
            ("aws_iam_role", "arn:aws:iam::1:role/team/a/app", "app -"),
            ("aws_kms_alias", "arn:aws:kms:r:1:alias/app", "alias/app -"),
            (
                "aws_ssm_parameter",
                "arn:aws:ssm:r:1:parameter/a/b",
                "/a/b -",
            ),
            (
                "azurerm_user_assigned_identity",
                "/x/userAssignedIdentities/app",
                "app -",
            ),
        ] {
            assert!(
                names(type_name, id).iter().any(|found| found == name),
                "{id}"
            );
        }
        assert_eq!(
            names("google_pubsub_topic", "projects/shop/topics/orders"),
            ["orders shop"]
        );
        assert_eq!(
            names(
                "google_service_account",
                "serviceAccount:app@shop.iam.gserviceaccount.com"
            ),
            ["app shop", "app@shop.iam.gserviceaccount.com -"]
        );
    }
}
