terraform {
  required_providers {
    null = {
      source = "example.com/acme/null"
    }
  }
}
