//! The Terraform that the tests send in.

/// Two secrets, made from a local.
pub const BASE: &str = r#"locals {
  secrets = toset(["session-key", "smtp-password"])
}

resource "google_secret_manager_secret" "app" {
  for_each  = local.secrets
  secret_id = each.key

  replication {
    auto {}
  }
}
"#;

pub const FAIL_ON_WARNING: (&str, &str) = (".firstapply.toml", "fail_on = \"warning\"\n");

/// Loops over the same local as the secrets of [`BASE`], so it does not wait for them: one `missing-dependency`.
pub fn binding(name: &str) -> String {
    binding_to(name, "each.key")
}

pub fn sound_binding(name: &str) -> String {
    binding_to(name, "google_secret_manager_secret.app[each.key].secret_id")
}

fn binding_to(name: &str, secret_id: &str) -> String {
    format!(
        r#"
resource "google_secret_manager_secret_iam_member" "{name}" {{
  for_each  = local.secrets
  secret_id = {secret_id}
  role      = "roles/secretmanager.secretAccessor"
  member    = "group:{name}@example.com"
}}
"#
    )
}

/// A grant that repeats the name of its own secret: one `missing-dependency`, which shares its
/// cause with no other. All bindings share theirs.
pub fn grant(name: &str) -> String {
    grant_on(name, &format!("\"own-{name}\""))
}

pub fn sound_grant(name: &str) -> String {
    grant_on(
        name,
        &format!("google_secret_manager_secret.{name}.secret_id"),
    )
}

fn grant_on(name: &str, secret_id: &str) -> String {
    format!(
        r#"
resource "google_secret_manager_secret_iam_member" "{name}" {{
  member    = "group:{name}@example.com"
  secret_id = {secret_id}
}}
resource "google_secret_manager_secret" "{name}" {{
  secret_id = "own-{name}"
}}
"#
    )
}
