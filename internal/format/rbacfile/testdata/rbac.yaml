apiVersion: v1
items:
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: reader
  rules:
  - apiGroups:
    - ""
    resourceNames:
    - "007"
    resources:
    - secrets
    verbs:
    - get
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    name: readers
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: ClusterRole
    name: reader
  subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: Zoë
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: empty
    namespace: web
  rules: null
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: nobody
    namespace: web
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: empty
kind: List
metadata:
  resourceVersion: ""
