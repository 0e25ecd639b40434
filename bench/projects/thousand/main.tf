variable "label" {
  type = string
}

variable "size" {
  default = 1000
}

resource "terraform_data" "node" {
  count = var.size
  input = count.index == 0 ? var.label : "node-${count.index}"
}

output "first" {
  value = terraform_data.node[0].id
}
