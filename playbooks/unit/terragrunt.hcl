terraform {
  source = "../teams"
}

inputs = {
  teams = ["core", get_env("WEB_TEAM", "web")]
}

# Without a backend, the state would live in Terragrunt's cache.
generate "backend" {
  path      = "backend.tf"
  if_exists = "overwrite"
  contents  = <<-HCL
    terraform {
      backend "local" {
        path = "${get_terragrunt_dir()}/../unit.tfstate"
      }
    }
  HCL
}

generate "moves" {
  path      = "moves.tf"
  if_exists = "overwrite"
  contents  = templatefile("moves.tftpl", { new_name = get_env("WEB_TEAM", "web") })
}
