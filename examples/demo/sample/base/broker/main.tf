variable "enabled" {
  type    = bool
  default = true
}

variable "password" {
  type      = string
  sensitive = true
}

resource "aws_mq_broker" "orders" {
  count = var.enabled ? 1 : 0

  broker_name        = "orders"
  engine_type        = "ActiveMQ"
  engine_version     = "5.18"
  host_instance_type = "mq.t3.micro"

  user {
    username = "shop"
    password = var.password
  }
}
