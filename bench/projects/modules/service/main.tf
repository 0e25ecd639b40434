variable "name" {
  type = string
}

variable "release" {
  type = string
}

resource "random_password" "database" {
  length = 24
}

resource "terraform_data" "deployment" {
  input = { release = var.release, password = random_password.database.result }
}

resource "local_sensitive_file" "settings" {
  filename = "settings/${var.name}.json"
  content  = jsonencode({ name = var.name, password = random_password.database.result })
}

output "password" {
  value     = random_password.database.result
  sensitive = true
}
