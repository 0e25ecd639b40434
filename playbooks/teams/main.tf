variable "teams" {
  type = set(string)
}

resource "terraform_data" "team" {
  for_each = var.teams
}
