variable "owner" {
  type = string
}

resource "terraform_data" "bucket" {
  input = { name = "logs", owner = var.owner }
}
