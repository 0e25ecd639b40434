terraform {
  backend "local" {}
}

variable "release" {
  type = string
}

resource "random_pet" "server" {
  keepers = { release = var.release }
}

output "release" {
  value = random_pet.server.keepers.release
}
