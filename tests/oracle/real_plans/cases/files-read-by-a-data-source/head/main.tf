data "local_file" "motd" {
  filename = "${path.module}/motd.txt"
}

resource "terraform_data" "banner" {
  input = data.local_file.motd.content
}
