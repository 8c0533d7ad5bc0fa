# The guard compares what one stack wants for a cluster (this file) with what AWS runs (running.tf), and stops
# `terraform plan` where the edit would do harm (rules.tf, room.tf). It also sets managed groups' limits (limits.tf).
#
# A value that is unknown until apply would put off every check that reads it. So only `cluster_names`, `subnet_ids` and
# `roles` may hold one, and none of those can delay the other checks.

terraform {
  required_version = ">= 1.6"
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "name" {
  description = "The cluster's name in the spec."
  type        = string
}

variable "region" {
  type = string
}

variable "stack" {
  description = "Tells this stack's groups from those that other stacks add to the cluster."
  type        = string
}

variable "cluster_names" {
  description = "The name of the cluster that each group was given."
  type        = list(string)
}

variable "first" {
  description = "The cluster's name at the stack's first apply, and the time of that plan. Empty in a stack with only a VPC."
  type        = list(object({ name = string, at = string }))
}

variable "other_names" {
  description = "The stack's other clusters."
  type        = list(string)
}

variable "cluster" {
  description = "What is fixed when a cluster is made. Null unless this stack makes it."
  type        = object({ ip_family = string, service_cidr = optional(string) })
  default     = null
}

variable "mode" {
  description = "How nodes take their IPs: the IP mode, and whether pods have subnets of their own."
  type        = object({ ip = string, custom_networking = bool })
}

variable "own_subnets" {
  description = "The CIDR block of each subnet that this stack makes, by its Name tag."
  type        = map(string)
}

variable "subnets" {
  description = "The subnets for nodes and pods, by CIDR block, or by role and zone where the spec gives none."
  type = map(object({
    zone = string
    role = string
    # The worst case, and what others hold: as IPs, and as the /28s that they can use up.
    ips    = number
    blocks = number
    # The /28s that are there for the cluster, where the plan knows.
    usable_blocks = optional(number)
  }))
}

variable "subnet_ids" {
  description = "The id of each subnet whose CIDR block the spec does not give."
  type        = map(string)
}

variable "groups" {
  description = "Each zone's managed or self-managed group, by the hash at the end of its name."
  type = map(object({
    group           = string
    zone            = string
    kind            = string
    instance_types  = list(string)
    capacity_type   = string
    launch_template = string
    node_subnet     = string
    pod_subnet      = optional(string)
    min             = number
    max             = number
    max_unavailable = number
    # The whole group's maxNodes, and its limit in this zone's earlier subnets. They serve the advice only.
    max_nodes    = number
    limit_before = number
    # A digest of the settings that decide how many IPs a node takes, and what a full node takes under them.
    max_pods = number
    shape    = string
    ips      = number
    blocks   = number
  }))
}

variable "pools" {
  description = "Karpenter's NodePools, by name."
  type = map(object({
    group   = string
    zones   = list(string)
    subnets = list(string)
    max     = number
    surge   = number
    # A full node holds `ips` as planned, and `most_ips` under other settings.
    ips      = number
    most_ips = number
    # For a group with `limits`, whose nodes differ in size. Its `max` is the most that it can have of the smallest.
    mix = optional(object({
      shape         = string # Changes with the nodes' max-pods.
      ips_at_limits = number
      # `ips` is 0 if the pool has no such type.
      sizes = list(object({ types = list(string), ips = number, most_ips = number }))
    }))
  }))
}

variable "max_total_nodes" {
  type    = number
  default = null
}

variable "addresses" {
  description = "The construct path of the cluster, the VPC and each group. Another path means another Terraform address."
  type        = map(string)
}

variable "roles" {
  description = "By group, whatever decides its nodes' role or their warm pool's hook."
  type        = map(string)
}

variable "cli" {
  description = "The AWS provider's profile and roles, for the AWS CLI."
  type        = object({ profile = string, role_arns = list(string) })
}

variable "confirm" {
  description = "Entries that the guard's message printed. Each lets one problem of one edit through."
  type        = list(string)
}
