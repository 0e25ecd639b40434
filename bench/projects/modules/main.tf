variable "label" {
  type = string
}

module "service" {
  source   = "./service"
  for_each = toset([for number in range(12) : "service-${number}"])
  name     = each.key
  release  = each.key == "service-3" ? var.label : "stable"
}

output "passwords" {
  value     = { for name, service in module.service : name => service.password }
  sensitive = true
}
