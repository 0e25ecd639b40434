variable "database" {
  type = string
}

resource "terraform_data" "app" {
  input = "postgres://${var.database}/app"
}

output "url" {
  value = terraform_data.app.input
}
