# Deploys the eksdrift stack from a release. The stack is defined by the release's template alone, so take this
# module from the same release.

data "aws_caller_identity" "this" {}

data "aws_partition" "this" {}

data "aws_region" "this" {}

locals {
  parameters = {
    MaxMode                 = var.max_mode
    AlertEmail              = var.alert_email
    ChatAlerts              = var.chat_alerts ? "on" : "off"
    DigestHour              = var.digest_hour == null ? "off" : tostring(var.digest_hour)
    AuditIntervalMinutes    = tostring(var.audit_interval_minutes)
    AuditConcurrency        = tostring(var.audit_concurrency)
    MaxRemovalsPerHour      = tostring(var.max_removals_per_hour)
    AllowedPolicyArns       = join(",", var.allowed_policy_arns)
    MemberAccounts          = join(",", var.member_accounts)
    OrganizationId          = var.organization_id
    Regions                 = join(",", var.regions)
    ReadRoleName            = var.read_role_name
    WriteRoleName           = var.write_role_name
    ReadKubernetes          = var.read_kubernetes ? "on" : "off"
    SubnetIds               = join(",", var.subnet_ids)
    SecurityGroupIds        = join(",", var.security_group_ids)
    PermissionsBoundaryArn  = var.permissions_boundary_arn
    KmsKeyArn               = var.kms_key_arn
    LogRetentionDays        = tostring(var.log_retention_days)
    TableDeletionProtection = var.table_deletion_protection ? "on" : "off"
  }

  bucket_url = "https://s3.${data.aws_region.this.region}.${data.aws_partition.this.dns_suffix}/${var.bucket}"
}

resource "aws_cloudformation_stack" "this" {
  name         = var.name
  template_url = "${local.bucket_url}/${local.prefix}template.yaml"
  capabilities = ["CAPABILITY_AUTO_EXPAND", "CAPABILITY_IAM"]
  tags         = var.tags

  parameters = merge(
    # The provider takes an empty value to mean "as before". A parameter that is left out gets its default, which is empty.
    { for name, value in local.parameters : name => value if value != "" },
    {
      CodeBucket = var.bucket
      CodePrefix = local.prefix

      # The provider reads back only what it sent. This shows it a rollback of an update that only left a parameter out.
      ParametersDigest = sha256(jsonencode(local.parameters))
    },
  )

  depends_on = [aws_s3_object.release]
}
