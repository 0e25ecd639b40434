resource "aws_security_group" "a" {
  name = "a"

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [aws_security_group.c.id]
  }
}

resource "aws_security_group" "b" {
  name = "b"

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [aws_security_group.a.id]
  }
}

resource "aws_security_group" "c" {
  name = "c"

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [aws_security_group.b.id]
  }
}
