variable "label" {
  type = string
}

module "pool" {
  source = "./pool"
  count  = 3
}
