variable "project" {
  type = string
}

variable "name" {
  type = string
}

data "google_project" "this" {
  project_id = var.project
}

resource "google_pubsub_topic" "this" {
  project = var.project
  name    = var.name
}

resource "google_pubsub_topic_iam_member" "agent" {
  project = var.project
  topic   = google_pubsub_topic.this.name
  role    = "roles/pubsub.publisher"
  member  = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}
