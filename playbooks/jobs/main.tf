# The state's address and login come from TF_HTTP_ variables, which a credential of the job sets.
terraform {
  backend "http" {}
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
