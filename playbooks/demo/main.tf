variable "servers" {
  type = list(string)
}

resource "random_pet" "server" {
  for_each = toset(var.servers)
  prefix   = each.key
}

output "names" {
  value = { for role, server in random_pet.server : role => server.id }
}
