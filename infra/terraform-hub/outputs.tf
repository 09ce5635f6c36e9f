output "table_name" {
  description = "Holds desired state, findings and the journal. Whoever can write to it is a cluster admin."
  value       = aws_cloudformation_stack.this.outputs["TableName"]
}

output "alert_topic_arn" {
  description = "Subscribe on-call to this topic."
  value       = aws_cloudformation_stack.this.outputs["AlertTopicArn"]
}

output "pager_topic_arn" {
  description = "The same alerts as JSON, with the attributes that a pager's subscription filters on."
  value       = aws_cloudformation_stack.this.outputs["PagerTopicArn"]
}

output "chat_topic_arn" {
  description = "Add this topic to a Slack or Teams channel in Amazon Q Developer. Null without chat_alerts."
  value       = lookup(aws_cloudformation_stack.this.outputs, "ChatTopicArn", null)
}

output "dashboard_name" {
  description = "The stack's dashboard in CloudWatch."
  value       = aws_cloudformation_stack.this.outputs["DashboardName"]
}

output "rule_name" {
  description = "The rule that takes the events of the stack's own account and region."
  value       = aws_cloudformation_stack.this.outputs["RuleName"]
}

output "repair_queue_url" {
  description = "Holds the requests that wait for the reconcile function."
  value       = aws_cloudformation_stack.this.outputs["RepairQueueUrl"]
}

output "audit_queue_url" {
  description = "Holds the requests that wait for the audit function."
  value       = aws_cloudformation_stack.this.outputs["AuditQueueUrl"]
}

output "intake_dead_letter_queue_url" {
  description = "Holds the events that could not be delivered or read."
  value       = aws_cloudformation_stack.this.outputs["IntakeDeadLetterQueueUrl"]
}

output "schedule_dead_letter_queue_url" {
  description = "Holds the scheduled runs that could not be started."
  value       = aws_cloudformation_stack.this.outputs["ScheduleDeadLetterQueueUrl"]
}

output "audit_dead_letter_queue_url" {
  description = "Holds the audits that eksdrift gave up on."
  value       = aws_cloudformation_stack.this.outputs["AuditDeadLetterQueueUrl"]
}

output "repair_dead_letter_queue_url" {
  description = "Holds the repair requests that eksdrift gave up on."
  value       = aws_cloudformation_stack.this.outputs["RepairDeadLetterQueueUrl"]
}

output "audit_role_arn" {
  description = "With read_kubernetes, this role reads the clusters of the stack's own account, and needs an access entry on each."
  value       = aws_cloudformation_stack.this.outputs["AuditRoleArn"]
}

output "intake_log_group" {
  description = "The log group of the intake function."
  value       = aws_cloudformation_stack.this.outputs["IntakeLogGroup"]
}

output "schedule_log_group" {
  description = "The log group of the schedule function."
  value       = aws_cloudformation_stack.this.outputs["ScheduleLogGroup"]
}

output "audit_log_group" {
  description = "The log group of the audit function."
  value       = aws_cloudformation_stack.this.outputs["AuditLogGroup"]
}

output "reconcile_log_group" {
  description = "The log group of the reconcile function."
  value       = aws_cloudformation_stack.this.outputs["ReconcileLogGroup"]
}

output "drill_role_arn" {
  description = "The role for which a drill makes an access entry. Nobody can assume it."
  value       = aws_cloudformation_stack.this.outputs["DrillRoleArn"]
}

# The member module takes the rest under the same names. The next three are null without member_accounts, organization_id or regions.

output "hub_bus_name" {
  description = "The bus to which members forward their events."
  value       = lookup(aws_cloudformation_stack.this.outputs, "HubBusName", null)
}

output "hub_audit_role_arn" {
  description = "The role that members' read roles trust."
  value       = lookup(aws_cloudformation_stack.this.outputs, "HubAuditRoleArn", null)
}

output "hub_reconcile_role_arn" {
  description = "The role that members' read and write roles trust."
  value       = lookup(aws_cloudformation_stack.this.outputs, "HubReconcileRoleArn", null)
}

# These decide which resources a member has and what they are called, so they must be known while the stack's outputs are not.

output "hub_account_id" {
  description = "The stack's account."
  value       = data.aws_caller_identity.this.account_id
}

output "hub_region" {
  description = "The stack's region."
  value       = data.aws_region.this.region
}

output "max_mode" {
  description = "The most that eksdrift may do on any cluster."
  value       = var.max_mode
}

output "read_role_name" {
  description = "The role in which members are read."
  value       = var.read_role_name
}

output "write_role_name" {
  description = "The role in which members are written to."
  value       = var.write_role_name
}
