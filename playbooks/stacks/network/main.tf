variable "range" {
  type = string
}

resource "terraform_data" "network" {
  input = cidrsubnet(var.range, 8, 1)
}

output "subnet" {
  value = terraform_data.network.input
}
