terraform {
  backend "s3" {}
}

variable "subnet" {
  type = string
}

# These stand in for machines. An aws_instance, say, would be a host without any output.
resource "terraform_data" "server" {
  for_each = { web1 = 11, web2 = 12 }
  input    = cidrhost(var.subnet, each.value)
}

output "servers" {
  value = { for name, server in terraform_data.server : name => { ansible_host = server.output, groups = ["web"] } }
}
