apiVersion: v1
kind: ConfigMap
metadata:
  name: aws-auth
  namespace: kube-system
data:
  mapRoles: |
    - rolearn: arn:aws:iam::111122223333:role/node
      username: system:node:{{EC2PrivateDNSName}}
      groups:
        - system:bootstrappers
        - system:nodes
    - rolearn: arn:aws:iam::111122223333:role/platform-admin
      username: admin:{{SessionName}}
      groups:
        - system:masters
        - auditors
  mapUsers: |
    - userarn: arn:aws:iam::111122223333:user/ci
      username: ci
      groups:
        - deployers
  mapAccounts: |
    - 012345678901
