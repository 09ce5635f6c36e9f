# Each parameter of template.yaml has a variable here. CloudFormation checks the values before it changes anything.

variable "max_mode" {
  description = "At alert no role can write to EKS; at repair one can give declared access back; at enforce it can also take access away."
  type        = string
  default     = "alert"
  nullable    = false

  validation {
    condition     = contains(["alert", "repair", "enforce"], var.max_mode)
    error_message = "Write alert, repair or enforce."
  }
}

variable "alert_email" {
  description = "An address to subscribe to alerts. It must confirm the subscription."
  type        = string
  default     = ""
  nullable    = false
}

variable "chat_alerts" {
  description = "Whether to add a topic in the format of Amazon Q Developer, for Slack and Microsoft Teams."
  type        = bool
  default     = false
  nullable    = false
}

variable "digest_hour" {
  description = "The hour, from 0 to 23 in UTC, of the daily digest of what is still open. Null turns the digest off."
  type        = number
  default     = 7

  validation {
    condition     = var.digest_hour == null ? true : contains(range(24), var.digest_hour)
    error_message = "Write a whole number from 0 to 23, or null for no digest."
  }
}

variable "audit_interval_minutes" {
  description = "How often each cluster is read whole, which catches changes whose event was lost. From 5 to 1440."
  type        = number
  default     = 60
  nullable    = false
}

variable "audit_concurrency" {
  description = "How many audits and sweeps may run at once, from 2 to 100. Four is enough for about 400 clusters of 100 entries."
  type        = number
  default     = 4
  nullable    = false
}

variable "max_removals_per_hour" {
  description = "Past this many removals in an hour, over all clusters, eksdrift alerts instead."
  type        = number
  default     = 10
  nullable    = false
}

variable "allowed_policy_arns" {
  description = "The only access policies that IAM lets eksdrift associate. By default, any."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "member_accounts" {
  description = "Other accounts to watch. Each needs the module in ../terraform."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for id in var.member_accounts : can(regex("^\\d{12}$", id))])
    error_message = "Write all twelve digits of each account, in quotes."
  }
}

variable "organization_id" {
  description = "Watch every active account of this organisation, from its management account or a delegated administrator."
  type        = string
  default     = ""
  nullable    = false
}

variable "regions" {
  description = "The regions to watch in each account. By default, the stack's."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "read_role_name" {
  description = "The role in which members are read. It must be the same in the hub and in every member."
  type        = string
  default     = "eksdrift-read"
  nullable    = false

  validation {
    condition     = var.read_role_name != ""
    error_message = "Write the name of a role, or leave the variable out."
  }
}

variable "write_role_name" {
  description = "The role in which members are written to. It must be the same in the hub and in every member."
  type        = string
  default     = "eksdrift-write"
  nullable    = false

  validation {
    condition     = var.write_role_name != ""
    error_message = "Write the name of a role, or leave the variable out."
  }
}

variable "read_kubernetes" {
  description = "Whether audits also read aws-auth and RBAC. Each cluster needs ../kubernetes/reader.yaml, and an entry for the reader."
  type        = bool
  default     = false
  nullable    = false
}

variable "subnet_ids" {
  description = "Subnets from which the audit function reaches private endpoints. They also need a route to AWS's APIs."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "security_group_ids" {
  description = "With subnet_ids, the audit function's security groups. Each cluster must admit them on port 443."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "permissions_boundary_arn" {
  description = "The managed policy that every role of the stack gets as its permissions boundary."
  type        = string
  default     = ""
  nullable    = false
}

variable "kms_key_arn" {
  description = "The customer key for the table, queues, topics and logs. Its policy needs the statements of ../key-policy.json."
  type        = string
  default     = ""
  nullable    = false
}

variable "log_retention_days" {
  description = "How long the functions' logs are kept. It must be a period that CloudWatch Logs offers."
  type        = number
  default     = 90
  nullable    = false
}

variable "table_deletion_protection" {
  description = "Whether DynamoDB refuses to delete the table. Turn it on once the stack exists, or a failed creation cannot roll back."
  type        = bool
  default     = false
  nullable    = false
}
