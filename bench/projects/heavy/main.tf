variable "label" {
  type = string
}

variable "size" {
  default = 1000
}

locals {
  settings = { for number in range(50) : "setting_${number}" => sha512(number) }
}

resource "terraform_data" "node" {
  count = var.size
  input = local.settings
}

resource "terraform_data" "label" {
  input = var.label
}
