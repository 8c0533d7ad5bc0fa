variable "cluster_name" {}
variable "subnet_ids" {}

resource "aws_iam_role" "this" {
  name = "old-nodes"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"
}

resource "aws_eks_node_group" "this" {
  cluster_name    = var.cluster_name
  node_group_name = "old"
  node_role_arn   = aws_iam_role.this.arn
  subnet_ids      = var.subnet_ids
  depends_on      = [aws_iam_role_policy_attachment.this]

  scaling_config {
    min_size     = 1
    max_size     = 2
    desired_size = 2
  }
}
