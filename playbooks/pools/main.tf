module "node-pool-111111" {
  source = "./modules/pool"
}

module "node-pool-222222" {
  source = "./modules/pool"
}

module "node-pool-333333" {
  source = "./modules/pool"
}
