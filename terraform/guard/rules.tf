# What stops a plan. Each problem has a `name`, which begins its entry for `confirm`, and the id of any one thing in AWS
# that it is about. The entry ends in a digest of that id and of the edit, so it fits no other.

locals {
  drain_first = "set its minNodes to 0 and apply, and let it run empty (kubectl cordon, then kubectl drain, -l eks-headroom/group=NAME)"
  taint_first = "give it a taint, so that Karpenter moves its pods within the disruption budgets"
  new_cluster = "Undo the edit. For a cluster with other settings, make a new stack and move the workloads."

  # The guard's Terraform address holds the cluster's name and region, and that of var.first does not.
  cluster_renamed = [
    for first in distinct(var.first) : {
      name = "leave cluster ${first.name}"
      id   = first.at
      text = "This stack was deployed for cluster ${first.name}. Another name, region or provider alias would replace what it runs there. ${local.new_cluster}"
      } if alltrue([
        local.is_first_plan, first.at != plantimestamp(), !contains(var.other_names, first.name),
        var.cluster != null || contains(data.aws_eks_clusters.all.names, first.name),
    ])
  ]

  cluster_replaced = flatten([
    for cluster in data.aws_eks_cluster.own : [
      for what, values in {
        "IP family"    = [cluster.kubernetes_network_config[0].ip_family, var.cluster.ip_family]
        "service CIDR" = [cluster.kubernetes_network_config[0].service_ipv4_cidr, var.cluster.service_cidr]
        } : {
        name = "replace cluster ${var.name}"
        id   = "${cluster.created_at} ${jsonencode(values)}"
        text = "The ${what} of cluster ${var.name} is ${values[0]}, and a change to ${values[1]} would replace the cluster. ${local.new_cluster}"
      } if values[1] != null && values[0] != values[1]
    ]
  ])

  in_use_by_construct = merge(
    { "the cluster" = local.cluster_exists, "the VPC" = length(data.aws_subnets.own.ids) > 0 },
    { for group, nodes in local.nodes_by_group : "group ${group}" => nodes > 0 },
  )
  construct_moved = [
    for what, path in var.addresses : {
      name = "move ${what}"
      id   = path
      text = "The construct of ${what} has a new path, ${path}, so Terraform would destroy it and make it again. Put back its former id, or the `adopt` option if you removed that. Confirm this if you have moved its resources in Terraform's state."
    } if local.edited["address of ${what}"] && lookup(local.in_use_by_construct, what, false)
  ]

  subnet_users = {
    for id in keys(local.unwanted_subnets) : id => concat(
      sort(setsubtract(data.aws_network_interfaces.in_subnet[id].ids, data.aws_network_interfaces.of_gateways[id].ids)),
      [for cluster in data.aws_eks_cluster.own : "the control plane" if contains(cluster.vpc_config[0].subnet_ids, id)],
    )
  }
  subnet_removed = [
    for id, subnet in local.unwanted_subnets : {
      name = "remove subnet ${subnet.cidr_block}"
      id   = id
      text = "Subnet ${id} (${subnet.cidr_block} in ${subnet.availability_zone}) would be replaced or removed, and is in use by ${join(", ", slice(local.subnet_users[id], 0, min(3, length(local.subnet_users[id]))))}${length(local.subnet_users[id]) > 3 ? " and others" : ""}. Keep the order of zones and CIDR blocks, and only append to them. Keep custom networking on if pods use the subnet. To keep a block that the planner added, list it in network.cidrs or network.podCidrs."
    } if length(local.subnet_users[id]) > 0 && (local.is_first_plan ? length(var.own_subnets) > 0 && local.cluster_exists : local.edited.subnets)
  ]

  group_removed = [
    for name, each in local.unwanted : {
      name = "remove ${each.group} in ${each.zone}"
      id   = name
      text = "Group ${each.group} runs ${each.size} node(s) in ${each.zone} (${name}), and that part of it would be removed. Keep it, add any group that is to take over, ${replace(local.drain_first, "NAME", each.group)}. Then remove it."
    } if each.size > 0
  ]

  # The entry names when the present limit was set, so it will not fit if the same limits come round again.
  limit_lowered = {
    for name, each in local.wanted : name => {
      name = "shrink ${each.group} in ${each.zone} to ${each.want.max}"
      id   = "${name} ${lookup(each.record, "since", "")}"
      text = "Group ${each.group} runs ${each.size} node(s) in ${each.zone} (${name}), and its limit there would fall from ${each.max} to ${each.want.max}. Raise its maxNodes, or wait until it has shrunk. A lock keeps a new zone or another group from lowering a limit."
    } if each.size > each.want.max && each.max > each.want.max
  }

  scaled_nodes = sum(concat([0], [for each in local.wanted : each.size]))
  cap_lowered = [
    for cap in var.max_total_nodes == null ? [] : [var.max_total_nodes] : {
      name = "cap the groups at ${cap}"
      text = "The groups run ${local.scaled_nodes} nodes, and the subnets would be sized for a maxTotalNodes of ${cap}. Raise it, or wait until they have shrunk."
    } if local.edited.cap && local.scaled_nodes > cap
  ]

  # EKS drains a managed group that it deletes. Terraform terminates a self-managed group's nodes undrained. And it puts a
  # successor of another kind first only if an earlier apply has prepared the state for that.
  group_replaced = [
    for name, each in local.wanted : {
      name = "replace ${each.group} in ${each.zone}"
      id   = name
      text = (each.node_group == null
        ? "Self-managed group ${each.group} runs ${each.size} node(s) in ${each.zone} (${name}), and another kind would terminate them undrained. Add the new group under another name. For the old one, ${replace(local.drain_first, "NAME", each.group)}. Then remove it."
        : "Group ${each.group} runs ${each.size} node(s) in ${each.zone} (${name}), which could go before their successors are there. Apply this version of the library with no edit first, and then change the kind."
      )
    } if each.size > 0 && (each.node_group == null ? each.is_replaced : each.want.kind != "managed" && length(each.record) == 0)
  ]

  role_changed = [
    for group, nodes in local.unmanaged_nodes : {
      name = "cut off ${group}"
      text = "Group ${group} runs ${nodes} node(s). With another role, a change to or from Windows, or a warm pool added or removed, they would lose access to the cluster or be terminated undrained. Add a new group under another name. For the old one, ${can(local.karpenter_nodes[group]) ? local.taint_first : replace(local.drain_first, "NAME", group)}. Then remove it."
    } if nodes > 0 && local.edited["role of ${group}"]
  ]

  pool_removed = [
    for ids in [local.stray_nodes] : {
      name = "remove Karpenter nodes"
      text = "Karpenter runs ${length(ids)} node(s), such as ${join(", ", slice(ids, 0, min(3, length(ids))))}, in a NodePool or a zone that this stack would no longer have. A move between maxNodes and limits renames a group's NodePools too, as does a new max-pods under maxNodes. Add the new group under another name. For the old one, ${local.taint_first}. Remove it when it is empty. Confirm this if the nodes are another stack's."
    } if length(ids) > 0 && local.edited.pools
  ]

  pool_limit_lowered = [
    for name, pool in var.pools : {
      name = "limit ${name} to ${pool.max}"
      text = "NodePool ${name} runs ${length(local.pool_nodes[name])} node(s), above its new limit of ${pool.max}, so Karpenter would not replace one that is lost. Raise the maxNodes of ${pool.group}, or wait until it has shrunk."
    } if pool.mix == null && length(local.pool_nodes[name]) > pool.max && local.edited["nodes of ${name}"]
  ]

  problems = [
    for each in concat(
      local.cluster_renamed, local.cluster_replaced, local.construct_moved, local.subnet_removed,
      local.group_removed, values(local.limit_lowered), local.cap_lowered, local.group_replaced, local.role_changed,
      local.pool_removed, local.pool_limit_lowered,
    ) : { text = each.text, entry = "${each.name} ${substr(sha1("${lookup(each, "id", "")} ${local.sizes}"), 0, 8)}" }
  ]
  unconfirmed = [for each in local.problems : each if !contains(var.confirm, each.entry)]
  may_shrink  = { for name, each in local.limit_lowered : name => contains(var.confirm, "${each.name} ${substr(sha1("${each.id} ${local.sizes}"), 0, 8)}") }
}
