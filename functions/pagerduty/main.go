// The pagerduty function turns the pager topic's messages into PagerDuty's incidents. infra/pagerduty.yaml deploys it.
package main

import (
	"eksdrift/internal/app"
	"eksdrift/internal/aws/secret"
)

func main() { app.Main(app.PagerDuty(secret.Reader)) }
