# All that eksdrift needs in order to read a cluster's aws-auth and RBAC. It reads no Secret, and writes nothing.
# Apply this file with kubectl, and give the reader's access entry the group eksdrift-readers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: eksdrift-read-rbac
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: eksdrift-read-rbac
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: eksdrift-read-rbac}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: eksdrift-readers}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: eksdrift-read-aws-auth
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [aws-auth]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: eksdrift-read-aws-auth
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: eksdrift-read-aws-auth}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: eksdrift-readers}
