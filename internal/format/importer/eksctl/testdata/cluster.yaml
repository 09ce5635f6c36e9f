apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: prod
  region: eu-west-1
accessConfig:
  authenticationMode: API_AND_CONFIG_MAP
  bootstrapClusterCreatorAdminPermissions: false
  accessEntries:
    - principalARN: arn:aws:iam::111122223333:role/web
      kubernetesUsername: "dev:{{SessionName}}"
      kubernetesGroups:
        - developers
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
          accessScope:
            type: namespace
            namespaces:
              - web
              - api
    - principalARN: arn:aws:iam::111122223333:role/karpenter
      type: EC2_LINUX
iamIdentityMappings:
  - arn: arn:aws:iam::111122223333:role/platform-admin
    groups:
      - system:masters
  - account: "012345678901"
