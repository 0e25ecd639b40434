variable "instances" {
  default = 1
}

variable "ami" {
  default = "ami-12c6146b"
}

resource "aws_instance" "web" {
  count         = var.instances
  ami           = var.ami
  instance_type = "t3.micro"

  tags = {
    Name = "web-${count.index}"
    Role = "web"
  }
}

output "ec2_ip" {
  value = one(aws_instance.web[*].public_ip)
}
