variable "subnet" {
  type = string
}

resource "terraform_data" "database" {
  input = cidrhost(var.subnet, 10)
}

output "address" {
  value = terraform_data.database.input
}
