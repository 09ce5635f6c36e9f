apiVersion: eksdrift/v1
cluster: arn:aws:eks:eu-west-1:111122223333:cluster/prod
source: platform
settings:
  mode: repair
  authenticationMode: API
  trustedWriters: ['arn:aws:iam::111122223333:role/terraform-ci']
  ignore: ["arn:aws:iam::111122223333:role/teleport-*"]
  settle: 5m
  maxRemovals: 3
entries:
  - principal: arn:aws:iam::111122223333:role/karpenter-node
    type: EC2_LINUX
  - principal: arn:aws:iam::111122223333:role/platform-admin
    breakGlass: true
    policies:
      - {name: AmazonEKSClusterAdminPolicy, scope: cluster}
  - principal: arn:aws:iam::111122223333:role/web-dev
    username: "dev:{{SessionName}}"
    groups: [developers]
    policies:
      - {name: AmazonEKSEditPolicy, namespaces: ["dev-*", web]}
