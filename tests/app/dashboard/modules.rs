//! Whole modules with one fault each, and the same mended. `name` is that of the faulty block.

use crate::samples::{BASE, binding, sound_binding};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Error,
    Warning,
    Note,
    /// An error that only a review sees, in a change from the sound module to the faulty one.
    MissingMoved,
}

impl Kind {
    pub fn rule(self) -> &'static str {
        match self {
            Self::Error => "unguarded-index",
            Self::Warning => "missing-dependency",
            Self::Note => "redundant-depends-on",
            Self::MissingMoved => "missing-moved",
        }
    }

    pub fn faulty(self, name: &str) -> String {
        match self {
            Self::Error => optional(name, "terraform_data.a[0].id"),
            Self::Warning => BASE.to_owned() + &binding(name),
            Self::Note => follower(name, "depends_on = [terraform_data.a]"),
            Self::MissingMoved => subscriptions(name, "for_each = toset(var.names)", "each.key"),
        }
    }

    pub fn sound(self, name: &str) -> String {
        match self {
            Self::Error => optional(name, "one(terraform_data.a[*].id)"),
            Self::Warning => BASE.to_owned() + &sound_binding(name),
            Self::Note => follower(name, ""),
            Self::MissingMoved => {
                subscriptions(name, "count = length(var.names)", "var.names[count.index]")
            }
        }
    }
}

fn optional(name: &str, value: &str) -> String {
    format!(
        r#"variable "on" {{
  type = bool
}}

resource "terraform_data" "a" {{
  count = var.on ? 1 : 0
}}

output "{name}" {{
  value = {value}
}}
"#
    )
}

fn follower(name: &str, order: &str) -> String {
    format!(
        r#"resource "terraform_data" "a" {{}}

resource "terraform_data" "{name}" {{
  input = terraform_data.a.id
  {order}
}}
"#
    )
}

fn subscriptions(name: &str, repetition: &str, key: &str) -> String {
    format!(
        r#"variable "names" {{
  type    = list(string)
  default = ["mailer", "ledger"]
}}

resource "google_pubsub_subscription" "{name}" {{
  {repetition}
  name  = {key}
  topic = "order-events"
}}
"#
    )
}

/// A `hidden-dependency`, whose fingerprint is no longer the first release's.
pub const UNORDERED_ACL: &str = r#"resource "aws_s3_bucket" "audit" {
  bucket = "acme-audit"
}

resource "aws_s3_bucket_ownership_controls" "audit" {
  bucket = aws_s3_bucket.audit.id

  rule {
    object_ownership = "BucketOwnerPreferred"
  }
}

resource "aws_s3_bucket_acl" "audit" {
  bucket = aws_s3_bucket.audit.id
  acl    = "log-delivery-write"
}
"#;
