locals {
  secrets = toset(["payment-key", "session-key", "smtp-password"])
}

resource "google_secret_manager_secret" "shop" {
  for_each  = local.secrets
  secret_id = each.key

  replication {
    auto {}
  }
}
