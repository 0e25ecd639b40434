# The pattern that `serialize` replaces: a lock made of a folder, tried every 20 s.
resource "null_resource" "lock" {
  provisioner "local-exec" {
    command = "until mkdir lock; do sleep 20; done"
  }
}

resource "null_resource" "pool" {
  depends_on = [null_resource.lock]

  provisioner "local-exec" {
    command = "sleep 12"
  }
}

resource "null_resource" "unlock" {
  depends_on = [null_resource.pool]

  provisioner "local-exec" {
    command = "rmdir lock"
  }
}
