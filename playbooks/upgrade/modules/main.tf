module "replica" {
  source = "./node"
  count  = 2
}

module "site" {
  source     = "./node"
  for_each   = toset(["east"])
  depends_on = [module.replica]
}
