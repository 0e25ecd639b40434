resource "null_resource" "pool" {
  provisioner "local-exec" {
    command = "sleep 12"
  }
}
