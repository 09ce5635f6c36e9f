module "managed_role" {
  source = "./role"
  prefix = "managed"
}

module "own_role" {
  source = "./role"
  prefix = "own"
}

module "nodes" {
  source = "./nodes"
  role   = module.managed_role.arn
}

# EKS makes the first of these itself, and not the second.
resource "aws_eks_access_entry" "managed" {
  cluster_name  = "prod"
  principal_arn = module.managed_role.arn
  type          = "EC2_LINUX"
}

resource "aws_eks_access_entry" "own" {
  cluster_name  = "prod"
  principal_arn = module.own_role.arn
  type          = "EC2_LINUX"
  depends_on    = [module.nodes]
}

resource "aws_iam_role" "team" {
  for_each           = toset(["a", "b"])
  name               = "team-${each.key}"
  path               = "/teams/"
  assume_role_policy = "{}"
}

resource "aws_eks_access_entry" "team" {
  for_each      = aws_iam_role.team
  cluster_name  = "prod"
  principal_arn = each.value.arn
}

# Team b gets no policy.
resource "aws_eks_access_policy_association" "team" {
  for_each      = toset(["a"])
  cluster_name  = "prod"
  principal_arn = aws_eks_access_entry.team[each.key].principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
  access_scope { type = "cluster" }
}

resource "aws_eks_access_policy_association" "early" {
  cluster_name  = "prod"
  principal_arn = aws_iam_role.team["a"].arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAdminPolicy"
  access_scope { type = "cluster" }
}

resource "aws_eks_cluster" "lab" {
  name     = "lab"
  role_arn = "arn:aws:iam::111122223333:role/eks-cluster"
  vpc_config { subnet_ids = ["subnet-1", "subnet-2"] }
}

resource "aws_eks_access_entry" "lab" {
  cluster_name      = aws_eks_cluster.lab.id
  principal_arn     = aws_iam_role.team["a"].arn
  kubernetes_groups = ["readers"]
}

resource "terraform_data" "script" {
  provisioner "local-exec" {
    command = "echo aws eks create-access-entry"
  }
}
