# The policy repeats the role's name, so Terraform creates both at once.
variable "enabled" {
  type = bool
}

resource "aws_iam_role" "app" {
  name = "app"
}

resource "aws_iam_role_policy" "app" {
  role   = "app"
  policy = <<-EOT
    {}
  EOT
}

resource "terraform_data" "optional" {
  count = var.enabled ? 1 : 0
}

output "optional" {
  value = terraform_data.optional[0].id
}
