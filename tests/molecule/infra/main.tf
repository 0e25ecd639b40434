variable "instances" {
  type = set(string)
}

resource "random_pet" "instance" {
  for_each = var.instances
}

output "names" {
  value = [for instance in random_pet.instance : instance.id]
}
