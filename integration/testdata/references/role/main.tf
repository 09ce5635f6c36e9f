variable "prefix" { type = string }

resource "aws_iam_role" "this" {
  count              = 1
  name_prefix        = var.prefix
  assume_role_policy = "{}"
}

output "arn" { value = try(aws_iam_role.this[0].arn, var.prefix) }
