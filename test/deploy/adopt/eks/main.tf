# Owns the kinds of resource that terraform-aws-modules/eks 21 does by default, in child modules where it has them.
# The cluster is unlike ours in every setting that cannot change.
variable "vpc_id" {}
variable "subnet_ids" {}
variable "operator_arn" {}
variable "corefile" {}

module "kms" {
  source = "./kms"
}

resource "aws_cloudwatch_log_group" "this" {
  name = "/aws/eks/legacy/cluster"
}

resource "aws_iam_role" "this" {
  name = "legacy-cluster"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "encryption" {
  name = "legacy-encryption"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "kms:Decrypt", Resource = module.kms.arn }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = { eks = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy", key = aws_iam_policy.encryption.arn }
  role       = aws_iam_role.this.name
  policy_arn = each.value
}

resource "aws_security_group" "this" {
  for_each = toset(["cluster", "node"])
  name     = "legacy-${each.key}"
  vpc_id   = var.vpc_id
}

resource "aws_security_group_rule" "nodes_to_api" {
  security_group_id        = aws_security_group.this["cluster"].id
  source_security_group_id = aws_security_group.this["node"].id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
}

resource "aws_eks_cluster" "this" {
  name       = "legacy"
  role_arn   = aws_iam_role.this.arn
  tags       = { made-by = "another tool" }
  depends_on = [aws_iam_role_policy_attachment.this, aws_cloudwatch_log_group.this]

  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = true
  }
  vpc_config {
    subnet_ids          = var.subnet_ids
    security_group_ids  = [aws_security_group.this["cluster"].id]
    public_access_cidrs = ["1.2.3.0/24"]
  }
  kubernetes_network_config {
    service_ipv4_cidr = "192.168.64.0/20"
  }
  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = module.kms.arn
    }
  }
  zonal_shift_config {
    enabled = true
  }
}

resource "aws_iam_openid_connect_provider" "this" {
  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_eks_access_entry" "this" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = var.operator_arn
}

resource "aws_eks_access_policy_association" "this" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_eks_access_entry.this.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope {
    type = "cluster"
  }
}

module "node_group" {
  source       = "./node-group"
  cluster_name = aws_eks_cluster.this.name
  subnet_ids   = var.subnet_ids
}

resource "aws_eks_addon" "this" {
  for_each                    = toset(["vpc-cni", "kube-proxy", "coredns"])
  cluster_name                = aws_eks_cluster.this.name
  addon_name                  = each.key
  addon_version               = each.key == "vpc-cni" ? "v1.22.1-eksbuild.1" : null
  configuration_values        = each.key == "coredns" ? var.corefile : null
  resolve_conflicts_on_create = "OVERWRITE"
  depends_on                  = [module.node_group]
}
