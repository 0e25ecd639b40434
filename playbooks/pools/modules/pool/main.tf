# Like the API that it stands for, this fails if another operation is under way.
resource "terraform_data" "pool" {
  provisioner "local-exec" {
    command = "mkdir busy && sleep 0.5 && rmdir busy"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "mkdir busy && sleep 0.5 && rmdir busy"
  }
}
