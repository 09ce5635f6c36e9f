# The hub looks for this name, to tell whether events are forwarded.
resource "aws_cloudwatch_event_rule" "forward" {
  count       = local.forwards ? 1 : 0
  name        = "eksdrift-forward"
  description = "Sends changes to who may access an EKS cluster to eksdrift. Needs a CloudTrail trail that is logging."

  event_pattern = jsonencode({
    source      = ["aws.eks"]
    detail-type = ["AWS API Call via CloudTrail"]
    detail = {
      eventSource = ["eks.amazonaws.com"]
      eventName = [
        "CreateAccessEntry",
        "DeleteAccessEntry",
        "UpdateAccessEntry",
        "AssociateAccessPolicy",
        "DisassociateAccessPolicy",
        "UpdateClusterConfig",
        "AssociateIdentityProviderConfig",
        "DisassociateIdentityProviderConfig",
        "CreateCluster",
        "DeleteCluster",
      ]
    }
  })
}

resource "aws_cloudwatch_event_target" "hub" {
  count     = local.forwards ? 1 : 0
  rule      = aws_cloudwatch_event_rule.forward[0].name
  target_id = "hub"
  arn       = local.hub_bus
  role_arn  = aws_iam_role.forward[0].arn

  dead_letter_config {
    arn = aws_sqs_queue.dead_letters[0].arn
  }
}

resource "aws_iam_role" "forward" {
  count = local.forwards ? 1 : 0
  name  = "eksdrift-forward-${local.region}"

  permissions_boundary = var.permissions_boundary_arn

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "events.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role_policy" "forward" {
  count = local.forwards ? 1 : 0
  name  = "forward"
  role  = aws_iam_role.forward[0].name

  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Sid = "ForwardEvents", Effect = "Allow", Action = "events:PutEvents", Resource = local.hub_bus }]
  })
}

resource "aws_sqs_queue" "dead_letters" {
  count                     = local.forwards ? 1 : 0
  name                      = "eksdrift-forward-dead-letters"
  message_retention_seconds = 1209600
}

resource "aws_sqs_queue_policy" "dead_letters" {
  count     = local.forwards ? 1 : 0
  queue_url = aws_sqs_queue.dead_letters[0].url

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.dead_letters[0].arn
      Condition = { ArnEquals = { "aws:SourceArn" = aws_cloudwatch_event_rule.forward[0].arn } }
    }]
  })
}
