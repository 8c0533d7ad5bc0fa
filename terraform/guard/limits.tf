# With any change of a managed group's limits, the AWS provider also sends the size that it saw at plan time, and so
# shrinks a group that has grown since. So the groups ignore their limits, and this sets them through the AWS CLI, which
# can leave the size out. It runs before any roll of the same apply. A new group needs no call.

locals {
  # By key in var.groups: the groups that stay, and those among them whose limits in AWS are not the wanted ones.
  staying = { for key in keys(var.groups) : key => [for name in lookup(local.names_by_key, key, []) : name if !local.wanted[name].is_replaced] }
  outdated = {
    for key, want in var.groups : key => [
      for name in local.staying[key] : name if anytrue([
        local.wanted[name].min != want.min,
        local.wanted[name].max != want.max,
        # AWS's answer lacks this one, so it comes from the record, or else from the tag that a release before the guard set.
        try(tonumber(local.records[name].max_unavailable), min(want.max, tonumber(data.aws_eks_node_group.found[name].tags["eks-headroom/max-unavailable"])), want.max_unavailable) != want.max_unavailable,
      ])
    ]
  }

  # When the limits last had to be set. The record keeps it, so it stands still until they differ again.
  since = { for key, names in local.staying : key => length(local.outdated[key]) > 0 ? plantimestamp() : try(local.records[names[0]].since, "0") }
}

resource "terraform_data" "limits" {
  for_each = { for key, want in var.groups : "${want.group} in ${want.zone} ${key}" => key if want.kind == "managed" }

  triggers_replace = {
    min_size        = var.groups[each.value].min
    max_size        = var.groups[each.value].max
    max_unavailable = var.groups[each.value].max_unavailable
    since           = local.since[each.value]
  }

  provisioner "local-exec" {
    # `exit 0` works in the default shell of every system, Windows included.
    command     = length(local.outdated[each.value]) == 0 ? "exit 0" : replace(file("${path.module}/set-limits.sh"), "\r", "")
    interpreter = length(local.outdated[each.value]) == 0 ? null : ["sh", "-c"]
    quiet       = true
    environment = {
      CLUSTER         = var.name
      REGION          = var.region
      NODE_GROUPS     = join(" ", [for name in local.outdated[each.value] : local.wanted[name].node_group])
      MIN_SIZE        = self.triggers_replace.min_size
      MAX_SIZE        = self.triggers_replace.max_size
      MAX_UNAVAILABLE = self.triggers_replace.max_unavailable
      MAY_SHRINK      = anytrue([for name in local.outdated[each.value] : lookup(local.may_shrink, name, false)])
      PROFILE         = var.cli.profile
      ROLE_ARNS       = join(" ", var.cli.role_arns)
    }
  }
}
