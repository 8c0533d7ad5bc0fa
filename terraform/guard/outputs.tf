locals {
  # What a self-managed group's record must go on covering. Its nodes keep their settings, so on a change the figures of
  # those that run become the `older` ones.
  older = {
    for key, want in var.groups : key => {
      for unit in ["ips", "blocks"] : unit => max(0, flatten([
        for name in local.staying[key] : local.records[name].shape == want.shape ? [local.records[name]["older_${unit}"]] : [
          local.wanted[name].size > 0 ? local.records[name][unit] : 0,
          lookup(local.older_nodes, name, 0) > 0 ? local.records[name]["older_${unit}"] : 0,
        ] if want.kind != "managed"
      ])...)
    }
  }

  heading = "eks-headroom has stopped this plan for cluster ${var.name}. Nothing has changed."
  closing = "If you do mean this edit, add to the prop `confirm`:"
}

# Every group reads this, so that even `terraform apply -target` passes the checks, and sets the limits first.
output "groups" {
  description = "By key in var.groups, what a zone's group needs from the guard."
  value = {
    for key, want in var.groups : key => {
      # A successor starts with as many nodes as run.
      size       = min(want.max, max(want.min, [for name in lookup(local.names_by_key, key, []) : local.wanted[name].size]...))
      takes_over = anytrue([for name in lookup(local.names_by_key, key, []) : local.wanted[name].is_replaced && local.wanted[name].size > 0])

      # Auto Scaling groups whose size must be read again during the apply, each with the most that it may be by then.
      read_again = {
        for name in lookup(local.names_by_key, key, []) : name => max(want.max, local.wanted[name].size)
        if local.wanted[name].is_replaced || (want.kind != "managed" && local.wanted[name].max > want.max)
      }

      # The value of the tag eks-headroom/nodes. A managed group gets it only once its nodes have been replaced.
      record = join(" ", [
        "stack=${var.stack}", "mode=${local.mode}", "shape=${want.shape}", "ips=${want.ips}", "blocks=${want.blocks}",
        "older_ips=${local.older[key].ips}", "older_blocks=${local.older[key].blocks}",
        "max_unavailable=${want.max_unavailable}", "since=${local.since[key]}",
      ])
    }
  }
  depends_on = [terraform_data.limits]

  precondition {
    condition = length(local.unconfirmed) == 0
    error_message = join("\n\n", concat([local.heading], local.unconfirmed[*].text, [
      join("\n", concat([local.closing], formatlist("  '%s',", distinct(local.unconfirmed[*].entry))))
    ]))
  }

  # Apart from the others, since the size of a subnet that is made in the same apply is unknown until then.
  precondition {
    condition = length(local.unconfirmed_no_room) == 0
    error_message = join("\n\n", concat([local.heading], local.unconfirmed_no_room[*].text, [
      join("\n", concat([local.closing], formatlist("  '%s',", local.unconfirmed_no_room[*].entry)))
    ]))
  }

  precondition {
    condition     = alltrue([for name in var.cluster_names : name == var.name])
    error_message = "A group was given another cluster than ${var.name}, which its spec names. Make the spec's `name` that of the cluster."
  }
}

output "new_mode" {
  description = "Null while the IP mode is the first one. It goes into the nodes' settings, so that a switch replaces them."
  value       = terraform_data.start.input.mode == local.mode ? null : local.mode
}
