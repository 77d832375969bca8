terraform {
  backend "s3" {
    bucket = "shop-terraform-state"
    key    = "checkout.tfstate"
    region = "eu-west-1"
  }
}

data "terraform_remote_state" "database" {
  backend   = "s3"
  workspace = terraform.workspace

  config = {
    bucket = "shop-terraform-state"
    key    = "database.tfstate"
    region = "eu-west-1"
  }
}

resource "aws_ssm_parameter" "database" {
  name  = "/checkout/${terraform.workspace}/database"
  type  = "String"
  value = data.terraform_remote_state.database.outputs.endpoint
}
