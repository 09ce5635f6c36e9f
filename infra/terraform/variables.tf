variable "hub_account_id" {
  description = "The hub's output HubAccountId."
  type        = string

  validation {
    condition     = can(regex("^\\d{12}$", var.hub_account_id))
    error_message = "Write all twelve digits, in quotes."
  }
}

variable "hub_region" {
  description = "The hub's output HubRegion."
  type        = string
}

variable "hub_bus_name" {
  description = "The hub's output HubBusName."
  type        = string
}

variable "hub_audit_role_arn" {
  description = "The hub's output HubAuditRoleArn."
  type        = string
}

variable "hub_reconcile_role_arn" {
  description = "The hub's output HubReconcileRoleArn."
  type        = string
}

variable "role_region" {
  description = "One of the regions that the module is used in. Roles are global, so only that one makes the read and write roles."
  type        = string
}

variable "max_mode" {
  description = "At alert there is no write role; at repair it can give declared access back; at enforce it can also take access away."
  type        = string
  default     = "alert"

  validation {
    condition     = contains(["alert", "repair", "enforce"], var.max_mode)
    error_message = "Write alert, repair or enforce."
  }
}

variable "operator_role_arns" {
  description = "Roles whose holders may use the CLI on this account."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.operator_role_arns : can(regex("^arn:[a-z-]+:iam::\\d{12}:role/.+$", arn))])
    error_message = "Each must be the ARN of a role."
  }
}

variable "allowed_policy_arns" {
  description = "The only access policies that the write role may associate. By default, any."
  type        = list(string)
  default     = []
}

variable "read_role_name" {
  description = "The hub's output ReadRoleName."
  type        = string
  default     = "eksdrift-read"
}

variable "write_role_name" {
  description = "The hub's output WriteRoleName."
  type        = string
  default     = "eksdrift-write"
}

variable "permissions_boundary_arn" {
  description = "The managed policy that every role of the module gets as its permissions boundary. By default, none."
  type        = string
  default     = null
}
