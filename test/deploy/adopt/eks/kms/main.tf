resource "aws_kms_key" "this" {}

resource "aws_kms_alias" "this" {
  name          = "alias/eks/legacy"
  target_key_id = aws_kms_key.this.key_id
}

output "arn" {
  value = aws_kms_key.this.arn
}
