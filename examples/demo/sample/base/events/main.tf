module "dead_letters" {
  source = "./topic"

  project = "shop"
  name    = "dead-letters"
}
