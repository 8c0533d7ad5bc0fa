# The plan holds every group at its limit under the new settings. Nodes that run now under other settings come on top,
# each taken as full. Where a count is not exact it is high.

locals {
  # A group from before the guard has no record. If its max-pods and types stay, its nodes are as the plan has them.
  # Otherwise each is taken to hold twice its max-pods.
  is_as_planned = {
    for name, each in local.wanted : name =>
    !each.is_replaced && contains([0, each.want.max_pods], each.max_pods)
  }
  records = {
    for name, each in merge(local.unwanted, local.wanted) : name => merge(
      { mode = local.mode, older_ips = 0, older_blocks = 0, since = "0" },
      lookup(local.is_as_planned, name, false)
      ? { shape = var.groups[each.key].shape, ips = var.groups[each.key].ips, blocks = var.groups[each.key].blocks }
      : { shape = "unknown", ips = 2 * each.max_pods, blocks = var.mode.ip == "prefix" ? 2 * each.max_pods : 0 },
      each.record,
    )
  }
  older_nodes = { for name in keys(local.mixed_asgs) : name => length(setsubtract(data.aws_instances.of_asg[name].ids, data.aws_instances.as_recorded[name].ids)) }

  # The key in var.subnets of the subnet that each group launches into.
  node_subnets = {
    for name, each in local.asgs : name =>
    try(var.subnets[data.aws_subnet.found[each.subnet_id].cidr_block].zone, "") == each.zone ? data.aws_subnet.found[each.subnet_id].cidr_block : "node ${each.zone}"
  }

  # Where one limit covers a group's old and new nodes, each old node takes the place of a new one that the plan has counted.
  counted = {
    for name, each in local.wanted : name => each.want
    if !each.is_replaced && !local.edited["role of ${each.group}"] && local.node_subnets[name] == each.want.node_subnet && local.records[name].mode == local.mode
  }

  # Each group's nodes of the recorded settings, and those of any earlier ones.
  group_batches = flatten([
    for name, each in merge(local.unwanted, local.wanted) : [
      for batch in [
        { nodes = each.size - lookup(local.older_nodes, name, 0), shape = local.records[name].shape, ips = local.records[name].ips, blocks = local.records[name].blocks },
        { nodes = lookup(local.older_nodes, name, 0), shape = "older", ips = local.records[name].older_ips, blocks = local.records[name].older_blocks },
        ] : {
        group      = each.group
        nodes      = batch.nodes
        ips        = max(0, batch.ips - try(local.counted[name].ips, 0))
        blocks     = max(0, batch.blocks - try(local.counted[name].blocks, 0))
        own_ip     = can(local.counted[name]) ? 0 : 1
        pods_apart = strcontains(local.records[name].mode, "custom")
        subnets = concat([local.node_subnets[name]], [
          for key, subnet in var.subnets : key
          if strcontains(local.records[name].mode, "custom") && subnet.role == "pod" && subnet.zone == each.zone && key == try(each.want.pod_subnet, key)
        ])
      } if batch.shape != try(local.counted[name].shape, "")
    ]
  ])

  # Karpenter's nodes have no record. They are all old at a switch of IP mode, and while any group's record has another.
  is_switching_mode = local.edited.mode || anytrue([for record in local.records : record.mode != local.mode])

  # A NodePool with `limits` keeps its name when its max-pods changes, and launches nothing while it is above a limit.
  # So what its nodes can hold comes on top only as far as the plan has not counted them.
  by_size = {
    for name, pool in var.pools : name => [
      for at, size in pool.mix.sizes : {
        planned = length(data.aws_instances.of_size["${name} ${at}"].ids) * size.ips
        held    = length(data.aws_instances.of_size["${name} ${at}"].ids) * (size.ips == 0 || local.is_switching_mode || local.edited["nodes of ${name}"] ? size.most_ips : size.ips)
      }
    ] if pool.mix != null && length(local.pool_nodes[name]) > 0
  }
  old_pool_nodes = merge(
    {
      for name, pool in var.pools : name => local.is_switching_mode
      ? { nodes = length(local.pool_nodes[name]), ips = pool.most_ips }
      : { nodes = length(local.pool_nodes[name]) - pool.max - pool.surge, ips = pool.ips }
    },
    {
      for name, sizes in local.by_size : name => {
        nodes = length(local.pool_nodes[name])
        ips   = ceil((sum(sizes[*].held) - (local.is_switching_mode ? 0 : min(sum(sizes[*].planned), var.pools[name].mix.ips_at_limits))) / length(local.pool_nodes[name]))
      }
    },
  )
  pool_batches = [
    for name, old in local.old_pool_nodes : merge(old, {
      group      = var.pools[name].group
      blocks     = local.is_switching_mode ? old.ips : ceil(old.ips / 16)
      own_ip     = 1
      pods_apart = var.mode.custom_networking && !local.is_switching_mode
      subnets    = var.pools[name].subnets
    }) if old.ips > 0
  ]

  # Under custom networking a node takes one IP from its node subnet, and the rest from a pod subnet.
  claims = flatten([
    for each in concat(local.group_batches, local.pool_batches) : [
      for key in each.subnets : merge(each, { subnet = key }, each.pods_apart && var.subnets[key].role == "node" ? { ips = each.own_ip, blocks = 0 } : {})
      if each.nodes > 0 && can(var.subnets[key])
    ]
  ])
  # A managed group's new role brings a successor too.
  is_resized       = local.edited.sizes || anytrue([for group in keys(var.roles) : local.edited["role of ${group}"]])
  claims_by_subnet = { for each in local.claims : each.subnet => each... if local.is_resized && each.ips + each.blocks > 0 }

  # AWS keeps five IPs of a subnet, which spoil two of its /28s.
  cidrs     = { for key in keys(local.claims_by_subnet) : key => contains(keys(var.subnet_ids), key) ? data.aws_subnet.unsized[key].cidr_block : key }
  addresses = { for key, cidr in local.cidrs : key => pow(2, 32 - tonumber(split("/", cidr)[1])) }
  spare = {
    for key, size in local.addresses : key => {
      ips    = max(0, size - 5 - var.subnets[key].ips)
      blocks = max(0, coalesce(var.subnets[key].usable_blocks, size / 16 - 2) - var.subnets[key].blocks)
    }
  }

  shortages = flatten([
    for key, claims in local.claims_by_subnet : [
      # Only a subnet that serves prefixes needs whole /28s, and there they are what runs out first.
      for unit in var.subnets[key].blocks > 0 ? ["blocks", "ips"] : ["ips"] : {
        subnet = key
        unit   = unit
        nodes  = sum(claims[*].nodes)
        groups = join(" and ", distinct(claims[*].group))
        held   = sum([for each in claims : each.nodes * each[unit]])
        spare  = local.spare[key][unit]
      }
    ]
  ])
  shortage_by_subnet = { for each in local.shortages : each.subnet => each... if each.held > each.spare }

  # For each group in such a subnet: its limits, with every zone's cut to the level that makes room there by itself.
  # Under maxTotalNodes a group's limit may not be what fills the subnet.
  lower_limits = {
    for key, short in local.shortage_by_subnet : key => [
      for want in var.groups : [
        for id, part in var.groups : merge(part, {
          lower = min(part.max, max(0, want.limit_before + want.max - part.limit_before - max([for each in short : ceil((each.held - each.spare) / max(1, want[each.unit]))]...)))
          least = max(part == want ? 1 : 0, part.min, [for name in lookup(local.names_by_key, id, []) : local.wanted[name].size]...)
        }) if part.group == want.group
      ] if coalesce(want.pod_subnet, want.node_subnet) == key && var.max_total_nodes == null
    ]
  }

  no_room = [
    for key, short in local.shortage_by_subnet : {
      entry = "overfill ${local.cidrs[key]} ${substr(local.sizes, 0, 8)}"
      text = join(" ", concat(
        [
          "Beside the new worst case, subnet ${local.cidrs[key]} in ${var.subnets[key].zone} has room for ${short[0].spare} more ${short[0].unit == "ips" ? "IPs" : "/28 prefixes"}.",
          "The ${short[0].nodes} node(s) of ${short[0].groups} that run there now can take ${short[0].held} more, until they have been replaced.",
        ],
        [
          for parts in local.lower_limits[key] :
          "To make room, set the maxNodes of ${parts[0].group} to ${floor(parts[0].max_nodes * sum(parts[*].lower) / sum(parts[*].max))} for this apply, and raise it once the old nodes are gone."
          if alltrue([for part in parts : part.lower >= part.least])
        ],
        ["Make the edit when at most ${floor(short[0].nodes * short[0].spare / short[0].held)} of those nodes run, if you cannot lower a limit."],
      ))
    }
  ]
  unconfirmed_no_room = [for each in local.no_room : each if !contains(var.confirm, each.entry)]
}
