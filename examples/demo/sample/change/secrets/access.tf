resource "google_service_account" "checkout" {
  account_id = "checkout"
}

resource "google_secret_manager_secret_iam_member" "checkout" {
  for_each  = local.secrets
  secret_id = each.key
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.checkout.member
}
