variable "role" { type = string }

resource "aws_eks_node_group" "this" {
  cluster_name  = "prod"
  node_role_arn = var.role
  subnet_ids    = ["subnet-1"]
  scaling_config {
    desired_size = 1
    min_size     = 1
    max_size     = 1
  }
}
