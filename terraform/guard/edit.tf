# Which parts of the stack does this plan edit? Where AWS cannot tell an edit from what has long been so, a rule asks
# this, so that a plan with no edit always passes.

locals {
  mode  = "${var.mode.ip}${var.mode.custom_networking ? "+custom-networking" : ""}"
  sizes = sha1(jsonencode([var.groups, var.pools, var.subnets, var.own_subnets, local.mode, var.max_total_nodes]))

  watched = merge(
    {
      sizes   = local.sizes
      subnets = sha1(jsonencode(var.own_subnets))
      pools   = sha1(jsonencode({ for name, pool in var.pools : name => pool.zones }))
      mode    = local.mode
      cap     = jsonencode(var.max_total_nodes)
    },
    { for what, path in var.addresses : "address of ${what}" => path },
    # With `limits` a NodePool has no limit on nodes, and without them its max-pods is in its name.
    { for name, pool in var.pools : "nodes of ${name}" => pool.mix == null ? tostring(pool.max) : pool.mix.shape },
    { for group, role in var.roles : "role of ${group}" => role },
  )

  is_first_plan = terraform_data.start.input.at == plantimestamp()
  edited        = { for key, last in terraform_data.last_edit : key => !local.is_first_plan && last.input == plantimestamp() }
}

# Keeps what it was given at the guard's first apply.
resource "terraform_data" "start" {
  input = { at = plantimestamp(), mode = local.mode }
  lifecycle {
    ignore_changes = [input]
  }
}

# Each keeps the time of the last plan that changed its value. It is only an entry in the state: nothing in AWS goes
# when Terraform replaces it.
resource "terraform_data" "last_edit" {
  for_each         = local.watched
  triggers_replace = each.value
  input            = plantimestamp()
  lifecycle {
    ignore_changes = [input]
  }
}
