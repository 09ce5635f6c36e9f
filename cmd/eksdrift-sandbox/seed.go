package main

import (
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/snssim"
)

// office is the one block from which prod's endpoint can be reached.
const office = "198.51.100.0/24"

// seedProd makes the cluster prod as a platform team might have it: people, a pipeline, nodes
// that are declared and nodes that are EKS's to manage. The role contractor has no entry.
func seedProd(s *sandbox.Sandbox, authMode access.AuthMode) *ekssim.Cluster {
	prod := s.EKS.AddCluster(ekssim.Spec{ARN: s.ClusterARN("prod"), AuthenticationMode: string(authMode), Creator: s.RoleARN("terraform-ci")})
	prod.SetPlane(ekssim.Plane{
		Endpoint: ekssim.Endpoint{Public: true, Private: true, Blocks: []string{office}}, Logs: []string{"audit", "authenticator"},
		DeletionProtection: true,
	})
	prod.PutNodeGroup(ekssim.NodeGroup{Name: "system", Role: s.RoleARN("prod-system-nodes")})
	prod.PutEntry(
		ekssim.Entry{Principal: s.RoleARN("platform-admin"), Policies: []ekssim.Association{ekssim.Policy("AmazonEKSClusterAdminPolicy")}},
		ekssim.Entry{Principal: s.RoleARN("oncall"), Policies: []ekssim.Association{ekssim.Policy("AmazonEKSViewPolicy")}},
		ekssim.Entry{
			Principal: s.RoleARN("web-dev"), Username: "dev:{{SessionName}}", Groups: []string{"developers"},
			Policies: []ekssim.Association{ekssim.Policy("AmazonEKSEditPolicy", "web")},
		},
		ekssim.Entry{Principal: s.RoleARN("karpenter-node"), Type: ekssim.EC2Linux},
	)
	s.IAM.Ensure(s.RoleARN("contractor"))
	return prod
}

// nodeMapping is what prod's aws-auth holds until somebody edits it. The role's entry masks it.
const nodeMapping = `- rolearn: arn:aws:iam::111122223333:role/karpenter-node
  username: system:node:{{EC2PrivateDNSName}}
  groups: [system:bootstrappers, system:nodes]
`

// seedKubernetes gives prod an API server, in which the developers can read the Secrets of payments.
func seedKubernetes(s *sandbox.Sandbox, prod *ekssim.Cluster) *kubesim.Cluster {
	server := s.AddKubernetes(prod)
	server.SetAWSAuth(map[string]string{"mapRoles": nodeMapping})
	server.PutRole("payments", "debug", kubesim.Rule("get,list", "", "pods,secrets"))
	server.Bind("payments", "debug", "Role/debug", "Group/developers")
	return server
}

// seedOnCall subscribes the mailbox whose alerts serve shows, as doctor expects of a deployment.
func seedOnCall(s *sandbox.Sandbox) {
	s.SNS.Subscribe(snssim.Subscription{
		Topic: s.Stack.Outputs["AlertTopicArn"], Protocol: "email", Endpoint: "oncall@example.com", Confirmed: true,
	})
}
