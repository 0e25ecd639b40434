resource "local_file" "note" {
  filename = "note.txt"
  content  = "Managed by Terraform\n"
}

resource "random_id" "token" {
  byte_length = 8
}
