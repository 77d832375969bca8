resource "google_project_service" "pubsub" {
  project = "shop"
  service = "pubsub.googleapis.com"
}

module "dead_letters" {
  source = "./topic"

  project = "shop"
  name    = "dead-letters"

  depends_on = [google_project_service.pubsub]
}
