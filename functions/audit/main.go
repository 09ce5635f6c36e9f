// The audit function reads whole clusters to catch what events miss.
package main

import (
	"eksdrift/internal/app"
	"eksdrift/internal/aws/orgs"
)

func main() { app.Main(app.Audit(orgs.Accounts)) }
