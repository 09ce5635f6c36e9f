# A hub and a member in one configuration, with the modules of a release's infra archive.

variable "member_endpoint" {
  type = string
}

variable "member_account" {
  type = string
}

variable "alert_email" {
  type    = string
  default = null
}

provider "aws" {
  alias                   = "member"
  skip_metadata_api_check = true

  endpoints {
    events = var.member_endpoint
    iam    = var.member_endpoint
    sqs    = var.member_endpoint
    sts    = var.member_endpoint
  }
}

locals {
  allow_all = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}

resource "aws_iam_policy" "hub" {
  name   = "boundary"
  policy = local.allow_all
}

resource "aws_iam_policy" "member" {
  provider = aws.member
  name     = "boundary"
  policy   = local.allow_all
}

resource "aws_kms_key" "hub" {}

module "hub" {
  source  = "./infra/terraform-hub"
  release = "release"
  bucket  = "releases"
  tags    = { team = "platform" }

  max_mode                 = "enforce"
  alert_email              = var.alert_email
  chat_alerts              = true
  digest_hour              = null
  member_accounts          = [var.member_account, "777788889999"]
  permissions_boundary_arn = aws_iam_policy.hub.arn
  kms_key_arn              = aws_kms_key.hub.arn
}

module "member" {
  source    = "./infra/terraform"
  providers = { aws = aws.member }

  hub_account_id           = module.hub.hub_account_id
  hub_region               = module.hub.hub_region
  hub_bus_name             = module.hub.hub_bus_name
  hub_audit_role_arn       = module.hub.hub_audit_role_arn
  hub_reconcile_role_arn   = module.hub.hub_reconcile_role_arn
  read_role_name           = module.hub.read_role_name
  write_role_name          = module.hub.write_role_name
  max_mode                 = module.hub.max_mode
  role_region              = module.hub.hub_region
  permissions_boundary_arn = aws_iam_policy.member.arn
}

output "key" {
  value = aws_kms_key.hub.arn
}

output "hub" {
  value = module.hub
}
