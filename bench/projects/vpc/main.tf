variable "label" {
  type = string
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = var.label }
}

output "id" {
  value = aws_vpc.main.id
}
