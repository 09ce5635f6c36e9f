package eventsim

import "eksdrift/internal/sim/gateway"

type rule struct {
	pattern string
	enabled bool
}

// SetRule makes or replaces a rule. Its pattern is only kept to be described.
func (s *Service) SetRule(arn, pattern string, enabled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[arn] = rule{pattern: pattern, enabled: enabled}
}

// Enabled reports whether a rule exists and is on.
func (s *Service) Enabled(arn string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rules[arn].enabled
}

// serveRule answers DescribeRule, EnableRule and DisableRule.
func (s *Service) serveRule(c *gateway.Call) (gateway.Response, error) {
	in, err := gateway.Decode[struct{ Name string }](c)
	if err != nil {
		return gateway.Response{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	arn := c.ARN("rule/" + in.Name)
	found, exists := s.rules[arn]
	if !exists {
		return gateway.Response{}, gateway.BadRequest("ResourceNotFoundException", "Rule %s does not exist on EventBus default.", in.Name)
	}
	if c.Action != "DescribeRule" {
		s.rules[arn] = rule{pattern: found.pattern, enabled: c.Action == "EnableRule"}
		return gateway.JSON(struct{}{})
	}
	state := "DISABLED"
	if found.enabled {
		state = "ENABLED"
	}
	return gateway.JSON(struct{ Name, Arn, State, EventPattern string }{in.Name, arn, state, found.pattern})
}
