variable "label" {
  type = string
}

module "pool-1" {
  source = "./pool"
}

module "pool-2" {
  source = "./pool"
}

module "pool-3" {
  source = "./pool"
}
