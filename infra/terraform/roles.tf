locals {
  assume    = { Effect = "Allow", Action = "sts:AssumeRole" }
  operators = length(var.operator_role_arns) == 0 ? [] : [merge(local.assume, { Sid = "Operators", Principal = { AWS = var.operator_role_arns } })]

  # The hub ignores the events of this session, so no one else may use its name.
  stack_session = { "sts:RoleSessionName" = "eksdrift-stack" }
}

resource "aws_iam_role" "read" {
  count = local.makes_roles ? 1 : 0
  name  = var.read_role_name

  permissions_boundary = var.permissions_boundary_arn

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [merge(local.assume, { Sid = "Hub", Principal = { AWS = [var.hub_audit_role_arn, var.hub_reconcile_role_arn] } })],
      local.operators,
    )
  })
}

resource "aws_iam_role_policy" "read" {
  count = local.makes_roles ? 1 : 0
  name  = "read"
  role  = aws_iam_role.read[0].name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [for statement in [
      {
        Sid = "ReadClusters"
        Action = [
          "eks:DescribeCluster",
          "eks:DescribeUpdate",
          "eks:ListAccessEntries",
          "eks:ListCapabilities",
          "eks:ListFargateProfiles",
          "eks:ListIdentityProviderConfigs",
          "eks:ListNodegroups",
        ]
        Resource = "${local.eks}:cluster/*"
      },
      { Sid = "ReadEntries", Action = ["eks:DescribeAccessEntry", "eks:ListAssociatedAccessPolicies"], Resource = "${local.eks}:access-entry/*" },
      { Sid = "ReadIdentityProviders", Action = "eks:DescribeIdentityProviderConfig", Resource = "${local.eks}:identityproviderconfig/*" },
      { Sid = "ReadNodeGroups", Action = "eks:DescribeNodegroup", Resource = "${local.eks}:nodegroup/*" },
      { Sid = "ReadFargateProfiles", Action = "eks:DescribeFargateProfile", Resource = "${local.eks}:fargateprofile/*" },
      { Sid = "ReadCapabilities", Action = "eks:DescribeCapability", Resource = "${local.eks}:capability/*" },
      { Sid = "ReadRoles", Action = "iam:GetRole", Resource = "${local.iam}:role/*" },
      { Sid = "ReadUsers", Action = "iam:GetUser", Resource = "${local.iam}:user/*" },
      # Neither action can be confined to a resource.
      { Sid = "ListNames", Action = ["eks:ListClusters", "iam:ListRoles"], Resource = "*" },
      { Sid = "CheckForwarding", Action = "events:DescribeRule", Resource = "arn:${local.partition}:events:*:${local.account}:rule/eksdrift-forward" },
    ] : merge(statement, { Effect = "Allow" })]
  })
}

resource "aws_iam_role" "write" {
  count = local.may_grant ? 1 : 0
  name  = var.write_role_name

  permissions_boundary = var.permissions_boundary_arn

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [merge(local.assume, { Sid = "Hub", Principal = { AWS = var.hub_reconcile_role_arn }, Condition = { StringEquals = local.stack_session } })],
      [for statement in local.operators : merge(statement, { Condition = { StringNotEquals = local.stack_session } })],
    )
  })
}

resource "aws_iam_role_policy" "give_access_back" {
  count = local.may_grant ? 1 : 0
  name  = "give-access-back"
  role  = aws_iam_role.write[0].name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [for statement in [
      { Sid = "CreateEntries", Action = "eks:CreateAccessEntry", Resource = "${local.eks}:cluster/*" },
      { Sid = "UpdateEntries", Action = "eks:UpdateAccessEntry", Resource = "${local.eks}:access-entry/*" },
      merge(
        { Sid = "AssociatePolicies", Action = "eks:AssociateAccessPolicy", Resource = "${local.eks}:access-entry/*" },
        length(var.allowed_policy_arns) == 0 ? {} : { Condition = { StringEquals = { "eks:policyArn" = var.allowed_policy_arns } } },
      ),
      # EKS asks for this when it creates an EC2_LINUX or EC2_WINDOWS entry.
      {
        Sid       = "PassNodeRoles"
        Action    = "iam:PassRole"
        Resource  = "${local.iam}:role/*"
        Condition = { StringEquals = { "iam:PassedToService" = "ec2.amazonaws.com" } }
      },
    ] : merge(statement, { Effect = "Allow" })]
  })
}

resource "aws_iam_role_policy" "take_access_away" {
  count = local.may_remove ? 1 : 0
  name  = "take-access-away"
  role  = aws_iam_role.write[0].name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid      = "RemoveAccess"
      Effect   = "Allow"
      Action   = ["eks:DeleteAccessEntry", "eks:DisassociateAccessPolicy"]
      Resource = "${local.eks}:access-entry/*"
    }]
  })
}
