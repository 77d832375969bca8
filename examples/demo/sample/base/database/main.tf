terraform {
  backend "s3" {
    bucket = "shop-terraform-state"
    key    = "database.tfstate"
    region = "eu-west-1"
  }
}

variable "instance_class" {
  type = string
}

variable "encrypted" {
  type = bool
}

resource "aws_db_instance" "orders" {
  identifier        = "orders-${terraform.workspace}"
  engine            = "postgres"
  instance_class    = var.instance_class
  allocated_storage = 100
  storage_encrypted = var.encrypted

  username                    = "shop"
  manage_master_user_password = true
  skip_final_snapshot         = true
}
