variable "label" {
  type = string
}

resource "terraform_data" "only" {
  input = var.label
}

output "id" {
  value = terraform_data.only.id
}
