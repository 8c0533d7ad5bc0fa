# What AWS runs. No filter holds a value from another resource, so Terraform reads all of this at plan time, and finds
# nothing before the first apply.

data "aws_eks_clusters" "all" {}

data "aws_eks_cluster" "own" {
  count = var.cluster != null && local.cluster_exists ? 1 : 0
  name  = var.name
}

data "aws_subnets" "own" {
  filter {
    name   = "tag:Name"
    values = [for role in ["node", "pod", "public", "control-plane"] : "${var.name}-${role}-${var.region}*"]
  }
  filter {
    name   = "tag-key"
    values = ["eks-headroom/role"]
  }
}

data "aws_subnet" "found" {
  for_each = toset(concat(data.aws_subnets.own.ids, [for each in local.asgs : each.subnet_id]))
  id       = each.key
}

data "aws_subnet" "unsized" {
  for_each = var.subnet_ids
  id       = each.value
}

data "aws_network_interfaces" "in_subnet" {
  for_each = local.unwanted_subnets
  filter {
    name   = "subnet-id"
    values = [each.key]
  }
}

# Terraform deletes these along with their subnet.
data "aws_network_interfaces" "of_gateways" {
  for_each = local.unwanted_subnets
  filter {
    name   = "subnet-id"
    values = [each.key]
  }
  filter {
    name   = "interface-type"
    values = ["nat_gateway", "vpc_endpoint", "transit_gateway"]
  }
}

data "aws_autoscaling_groups" "all" {
  filter {
    name   = "tag:k8s.io/cluster-autoscaler/${var.name}"
    values = ["owned"]
  }
}

data "aws_autoscaling_group" "all" {
  for_each = toset(data.aws_autoscaling_groups.all.names)
  name     = each.key
}

# During a roll EKS raises an Auto Scaling group's maximum and size. The managed group has the real limits.
data "aws_eks_node_group" "found" {
  for_each        = { for name, each in local.asgs : name => each if each.is_wanted && each.node_group != null }
  cluster_name    = var.name
  node_group_name = each.value.node_group
}

# A self-managed node keeps its settings until it is terminated, and has the tag that its group had when it launched.
data "aws_instances" "of_asg" {
  for_each             = local.mixed_asgs
  instance_tags        = { "aws:autoscaling:groupName" = each.key }
  instance_state_names = ["pending", "running", "stopped"]
}

data "aws_instances" "as_recorded" {
  for_each             = local.mixed_asgs
  instance_tags        = { "aws:autoscaling:groupName" = each.key, "eks-headroom/nodes" = "*shape=${each.value.record.shape}*" }
  instance_state_names = ["pending", "running", "stopped"]
}

# The nodes of every NodePool that has a name of the library's making.
data "aws_instances" "of_any_pool" {
  instance_tags        = { "kubernetes.io/cluster/${var.name}" = "owned" }
  instance_state_names = ["pending", "running"]
  filter {
    name   = "tag:karpenter.sh/nodepool"
    values = ["*-pods*", "*-main", "*-main-*", "*-part?", "*-part?-*"]
  }
}

data "aws_instances" "of_pool" {
  for_each             = var.pools
  instance_tags        = { "kubernetes.io/cluster/${var.name}" = "owned", "karpenter.sh/nodepool" = each.key }
  instance_state_names = ["pending", "running"]
  filter {
    name   = "availability-zone"
    values = each.value.zones
  }
}

data "aws_instances" "of_size" {
  for_each = merge([
    for name, pool in var.pools : { for at, size in pool.mix.sizes : "${name} ${at}" => { pool = name, types = size.types } }
    if pool.mix != null && length(local.pool_nodes[name]) > 0
  ]...)
  instance_tags        = { "kubernetes.io/cluster/${var.name}" = "owned", "karpenter.sh/nodepool" = each.value.pool }
  instance_state_names = ["pending", "running"]
  filter {
    name   = "instance-type"
    values = each.value.types
  }
}

locals {
  cluster_exists = contains(data.aws_eks_clusters.all.names, var.name)

  unwanted_subnets = { for id, each in data.aws_subnet.found : id => each if contains(data.aws_subnets.own.ids, id) && try(var.own_subnets[each.tags.Name], "") != each.cidr_block }

  node_template = "k8s.io/cluster-autoscaler/node-template"
  tags          = { for name, asg in data.aws_autoscaling_group.all : name => { for tag in asg.tag : tag.key => tag.value } }

  # A group's name ends in its key in var.groups, and then perhaps in 26 digits that the provider has added.
  keys = {
    for name, tags in local.tags :
    name => substr(replace(lookup(tags, "eks:nodegroup-name", name), "/-[0-9a-f]{26}$/", ""), -8, 8)
  }

  # The Auto Scaling groups that this library has made for the cluster, in any stack.
  asgs = {
    for name, asg in data.aws_autoscaling_group.all : name => {
      key        = local.keys[name]
      is_wanted  = contains(keys(var.groups), local.keys[name])
      group      = try(var.groups[local.keys[name]].group, local.tags[name]["${local.node_template}/label/eks-headroom/group"])
      node_group = lookup(local.tags[name], "eks:nodegroup-name", null)
      subnet_id  = split(",", asg.vpc_zone_identifier)[0]
      zone       = sort(asg.availability_zones)[0]
      size       = asg.desired_capacity
      max_pods   = try(tonumber(local.tags[name]["${local.node_template}/resources/pods"]), 0)
      # What the last apply wrote about the group's nodes: see `record` in outputs.tf.
      record = { for pair in regexall("(\\w+)=(\\S+)", lookup(local.tags[name], "eks-headroom/nodes", "")) : pair[0] => pair[1] }
    } if contains(keys(var.groups), local.keys[name]) || can(local.tags[name]["${local.node_template}/label/eks-headroom/group"])
  }
  mixed_asgs = { for name, each in local.asgs : name => each if tonumber(lookup(each.record, "older_ips", 0)) > 0 }

  # Those that this stack still wants, with their limits in AWS, and whether Terraform will replace them.
  wanted = {
    for name, each in local.asgs : name => merge(each, {
      want = var.groups[each.key]
      min  = try(data.aws_eks_node_group.found[name].scaling_config[0].min_size, data.aws_autoscaling_group.all[name].min_size)
      max  = try(data.aws_eks_node_group.found[name].scaling_config[0].max_size, data.aws_autoscaling_group.all[name].max_size)
      is_replaced = each.node_group == null ? var.groups[each.key].kind == "managed" : anytrue([
        var.groups[each.key].kind != "managed",
        local.edited["role of ${each.group}"],
        data.aws_eks_node_group.found[name].capacity_type != var.groups[each.key].capacity_type,
        data.aws_eks_node_group.found[name].launch_template[0].name != var.groups[each.key].launch_template,
        # A Capacity Block's type is in its launch template.
        var.groups[each.key].capacity_type != "CAPACITY_BLOCK" &&
        join(" ", data.aws_eks_node_group.found[name].instance_types) != join(" ", var.groups[each.key].instance_types),
      ])
    }) if each.is_wanted
  }
  names_by_key = { for name, each in local.wanted : each.key => name... }

  # Those that this stack has made and no longer wants. One from before the guard has no record of its stack, so it
  # counts as ours on the guard's first plan, if the cluster or the group's other zones are ours.
  unwanted = {
    for name, each in local.asgs : name => each if !each.is_wanted && (
      length(each.record) > 0 ? lookup(each.record, "stack", "") == var.stack :
      local.is_first_plan && (var.cluster != null || contains(keys(var.roles), each.group))
    )
  }

  pool_nodes  = { for name, found in data.aws_instances.of_pool : name => found.ids }
  stray_nodes = sort(setsubtract(data.aws_instances.of_any_pool.ids, flatten(values(local.pool_nodes))))

  # By group: how many nodes run, and how many of those Terraform cannot replace in good order.
  nodes_by_group = merge(
    { for group, sizes in { for each in local.wanted : each.group => each.size... } : group => sum(sizes) },
    local.karpenter_nodes,
  )
  karpenter_nodes = { for group, ids in { for name, pool in var.pools : pool.group => local.pool_nodes[name]... } : group => length(flatten(ids)) }
  unmanaged_nodes = merge(
    { for group, sizes in { for each in local.wanted : each.group => each.size... if each.node_group == null } : group => sum(sizes) },
    local.karpenter_nodes,
  )
}
