locals {
  template = one(fileset(var.release, "eksdrift_*_template.yaml"))
  zips     = regexall("eksdrift_\\S+\\.zip", file("${var.release}/${local.template}"))

  # The template is uploaded without its version, which may hold a character that a URL cannot.
  sources = merge({ "template.yaml" = "${var.release}/${local.template}" }, { for zip in local.zips : zip => "${var.release}/${zip}" })

  # CloudFormation deploys code only from a new key, so the keys follow the content and not just the version.
  digest = substr(sha256(join("", [for path in local.sources : filesha256(path)])), 0, 16)
  prefix = "${var.code_prefix}${var.name}/${local.digest}/"
}

resource "aws_s3_object" "release" {
  # Each release has instances of its own, so that going back to the earlier one after a failed update keeps its objects.
  for_each = { for name in keys(local.sources) : "${local.digest}/${name}" => name }

  bucket = var.bucket
  key    = "${local.prefix}${each.value}"
  source = local.sources[each.value]

  # An object takes only ten tags, and the provider may have more.
  override_provider {
    default_tags {
      tags = {}
    }
  }

  lifecycle {
    # The earlier release is deleted only once the stack is updated, because a rollback needs its zips.
    create_before_destroy = true

    # The key already says what the content is, wherever the folder lies.
    ignore_changes = [source]
  }
}
