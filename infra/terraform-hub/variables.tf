variable "release" {
  description = "The folder that holds one release's template and function zips, as downloaded or as `make dist` leaves it."
  type        = string
  nullable    = false

  validation {
    condition     = length(fileset(var.release, "eksdrift_*_template.yaml")) > 0
    error_message = "The folder holds no release: it has no eksdrift_VERSION_template.yaml. Download a release into it, or run make dist."
  }

  validation {
    condition     = length(fileset(var.release, "eksdrift_*_template.yaml")) < 2
    error_message = "The folder holds more than one release. Keep one eksdrift_VERSION_template.yaml in it, and remove the others."
  }

  validation {
    condition = alltrue(flatten([
      for template in fileset(var.release, "eksdrift_*_template.yaml") : [
        for zip in regexall("eksdrift_\\S+\\.zip", file("${var.release}/${template}")) : fileexists("${var.release}/${zip}")
      ]
    ]))
    error_message = "The folder lacks a zip that its template names. Download every eksdrift_VERSION_function_NAME.zip of the release."
  }
}

variable "bucket" {
  description = "The name of an existing bucket in the stack's region, to which the release is uploaded."
  type        = string
  nullable    = false
}

variable "code_prefix" {
  description = "Where in the bucket the release goes. The stack's name and a digest of the release follow it."
  type        = string
  default     = "eksdrift/"
  nullable    = false

  validation {
    condition     = can(regex("^([\\w.-]+/)*$", var.code_prefix))
    error_message = "Write folders of letters, digits, dots, hyphens and underscores, each with a slash after it."
  }
}

variable "name" {
  description = "The stack's name. A new name makes a new stack, with an empty table."
  type        = string
  default     = "eksdrift"
  nullable    = false

  validation {
    condition     = can(regex("^[A-Za-z][A-Za-z0-9-]{0,54}$", var.name))
    error_message = "Write a letter, and then letters, digits and hyphens. The names of the stack's queues leave room for 55 in all."
  }
}

variable "tags" {
  description = "The stack's tags, which CloudFormation passes on to its resources."
  type        = map(string)
  default     = {}
  nullable    = false
}
