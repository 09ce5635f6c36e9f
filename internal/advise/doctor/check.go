package doctor

import (
	"slices"
	"strings"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/notify"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

// Evaluate makes every check. A check whose facts could not be read never passes.
func Evaluate(f Facts) Report {
	checks := []Check{f.stack(), f.trail()}
	if f.Deployed.Value.usable() {
		checks = append(checks, f.rule(), f.subscribers())
		for _, function := range functions {
			checks = append(checks, f.deadLetters(function))
		}
	} else {
		for _, name := range []Name{CheckRule, CheckSubscribers, CheckDeadLetters} {
			checks = append(checks, name.is(Skipped, "needs the stack"))
		}
	}
	if f.TestAlert != nil {
		checks = append(checks, f.testAlert())
	}
	var drilled *DrillReport
	if f.Drill != nil {
		check, report := f.drill()
		checks, drilled = append(checks, check), report
	}
	checks = append(checks, f.heartbeat())
	checks = append(checks, f.accounts()...)
	return newReport(append(checks, f.clusters()...), drilled)
}

func unchecked(name Name, err error) Check {
	check := name.is(Unchecked, "%v", err)
	if awserr.Denied(err) {
		return check.fix("Use credentials that are valid and have the permissions in infra/operator-policy.json", "")
	}
	return check
}

// gone is the fault for a resource that was deleted outside CloudFormation.
func (f Facts) gone(name Name, what string) Check {
	return name.is(Fault, "%s does not exist", what).
		fix("See what else has left the stack; CloudFormation makes a resource anew once its logical id changes",
			f.command("aws", "cloudformation", "detect-stack-drift", "--stack-name", f.Stack))
}

// upgradeTheStack has no command, like all advice to deploy: SAM's would take a stack from under Terraform.
const upgradeTheStack = "Upgrade the stack, as docs/upgrading.md describes"

func (f Facts) logs(log Log) string {
	if group := f.Deployed.Value.LogGroups[log]; group != "" {
		return f.command("aws", "logs", "tail", group, "--since", "1h")
	}
	return f.command("sam", "logs", "--stack-name", f.Stack, "--name", string(log)+"Function")
}

func (f Facts) stack() Check {
	stack := f.Deployed.Value
	events := f.command("aws", "cloudformation", "describe-stack-events", "--stack-name", f.Stack)
	switch {
	case f.Deployed.Err != nil:
		return unchecked(CheckStack, f.Deployed.Err)
	case f.Deployed.Absent:
		return CheckStack.is(Fault, "%s has no stack %q", f.Region, f.Stack).
			fix("Point --stack and --region at the stack, or deploy one, as docs/rollout.md describes", "")
	case strings.HasSuffix(stack.Status, "_FAILED"), strings.HasPrefix(stack.Status, "ROLLBACK_"), strings.HasPrefix(stack.Status, "DELETE_"):
		return CheckStack.is(Fault, "%s is %s", f.Stack, stack.Status).fix("See what happened", events)
	case !stack.usable():
		return CheckStack.is(Fault, "%s is %s, and lacks eksdrift's outputs", f.Stack, stack.Status).
			fix("Let it finish deploying, or point --stack at eksdrift's stack", events)
	case f.table() != stack.Table:
		return CheckStack.is(Fault, "%s uses the table %s, so it sees nothing that is pushed to %s", f.Stack, stack.Table, f.Table).
			fix("Leave out --table and EKSDRIFT_TABLE, or point --stack at the stack that owns that table", "")
	}
	return CheckStack.is(Passed, "%s in %s is %s, with MaxMode %s", f.Stack, f.Region, stack.Status, stack.MaxMode)
}

func (f Facts) rule() Check {
	rule, name := f.Rule, f.Deployed.Value.Rule
	omitted := access.Filter(access.Calls(), func(c access.Call) bool { return !slices.Contains(rule.Value.Calls, c) })
	switch {
	case rule.Err != nil:
		return unchecked(CheckRule, rule.Err)
	case rule.Absent:
		return f.gone(CheckRule, "the rule "+name)
	case !rule.Value.Enabled:
		return CheckRule.is(Fault, "%s is disabled, so drift is found only by audits", name).
			fix("Enable it", f.command("aws", "events", "enable-rule", "--name", name))
	case rule.Value.Calls != nil && len(omitted) > 0:
		// An earlier release's rule does all that its functions expect of it.
		return CheckRule.is(Passed, "%s is enabled, but does not pass %s", name, access.Join(omitted)).
			fix("To be told of those calls, upgrade the stack, as docs/upgrading.md describes", "")
	default:
		return CheckRule.is(Passed, "%s is enabled", name)
	}
}

func (f Facts) subscribers() Check {
	found, topic := f.Subscribers.Value, f.Deployed.Value.Topics[notify.Alerts]
	switch {
	case f.Subscribers.Err != nil:
		return unchecked(CheckSubscribers, f.Subscribers.Err)
	case f.Subscribers.Absent:
		return f.gone(CheckSubscribers, "one of the stack's topics")
	case found.Confirmed > 0:
		return CheckSubscribers.is(Passed, "the topics have %s", plain.Count(found.Confirmed, "confirmed subscriber", "confirmed subscribers"))
	}
	advice := "Subscribe on-call's ADDRESS, then follow the link that SNS mails to it"
	if found.Pending > 0 {
		advice = plain.Count(found.Pending, "subscription awaits", "subscriptions await") +
			" confirmation: follow the link that SNS sent, or have it mailed to ADDRESS again"
	}
	return CheckSubscribers.is(Fault, "no topic has a confirmed subscriber, so alerts reach nobody").
		fix(advice, f.command("aws", "sns", "subscribe", "--topic-arn", topic, "--protocol", "email", "--notification-endpoint", "ADDRESS"))
}

func (f Facts) deadLetters(function Function) Check {
	queue, url := f.DeadLetters[function], f.Deployed.Value.DeadLetterURLs[function]
	name := string(function) + "DeadLetterQueue"
	switch {
	case queue.Err != nil:
		return unchecked(CheckDeadLetters, queue.Err)
	case queue.Absent:
		return f.gone(CheckDeadLetters, name)
	case queue.Value.Waiting == 0:
		return CheckDeadLetters.is(Passed, "%s is empty", name)
	}
	check := CheckDeadLetters.is(Fault, "%s holds %s", name, plain.Count(queue.Value.Waiting, "message", "messages")).
		fix("Look", f.command("aws", "sqs", "receive-message", "--queue-url", url,
			"--max-number-of-messages", "10", "--visibility-timeout", "0", "--message-attribute-names", "All"))
	// SQS redrives only what came from another queue.
	purge := f.command("aws", "sqs", "purge-queue", "--queue-url", url)
	switch function {
	case intake:
		return check.fix("Events cannot be redriven, but audits find what they changed. Once the cause is fixed, discard them", purge)
	case schedule:
		return check.fix("The next run does a missed run's work. Once the cause is fixed, discard them", purge)
	case audit, repair:
		redrive := f.command("aws", "sqs", "start-message-move-task", "--source-arn", queue.Value.ARN)
		return check.fix("Once the cause is fixed, redrive", redrive)
	}
	return check
}

func (f Facts) testAlert() Check {
	if f.TestAlert.Err != nil {
		return unchecked(CheckTestAlert, f.TestAlert.Err)
	}
	return CheckTestAlert.is(Passed, "SNS took the test alert %s; see that it arrives", f.TestAlert.Value)
}

func (f Facts) heartbeat() Check {
	settings := f.Settings.Value
	const effect = "so nothing is audited or rechecked"
	switch {
	case f.table() == "":
		return CheckHeartbeat.is(Skipped, "needs the stack, or --table")
	case f.Settings.Err != nil:
		return unchecked(CheckHeartbeat, f.Settings.Err)
	case settings.Heartbeat.IsZero():
		return CheckHeartbeat.is(Fault, "schedule has never run on %s, %s", f.table(), effect).
			fix("A new stack needs a minute. After that, read the function's log", f.logs(scheduleLog))
	case !settings.Alive(f.Now):
		return CheckHeartbeat.is(Fault, "schedule last ran %s ago, %s", plain.Span(f.Now.Sub(settings.Heartbeat)), effect).
			fix("Read the function's log", f.logs(scheduleLog)).
			fix("If that is silent, see whether its schedule is disabled", f.command("aws", "scheduler", "list-schedules", "--state", "DISABLED"))
	}
	return CheckHeartbeat.is(Passed, "schedule ran %s ago", plain.Span(f.Now.Sub(settings.Heartbeat)))
}
