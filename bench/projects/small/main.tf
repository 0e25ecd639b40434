variable "label" {
  type = string
}

resource "random_id" "id" {
  count       = 5
  byte_length = 8
}

resource "null_resource" "step" {
  count    = 5
  triggers = { id = random_id.id[count.index].hex }
}

resource "local_file" "label" {
  filename = "label.txt"
  content  = var.label
}

output "ids" {
  value = random_id.id[*].hex
}
