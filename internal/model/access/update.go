package access

import "strings"

// UpdateID names an asynchronous update of a cluster.
type UpdateID string

// UpdateStatus says how far an update has come.
type UpdateStatus int

// The statuses.
const (
	UpdateUnderWay UpdateStatus = iota
	// UpdateEnded is also said of an update that EKS does not find.
	UpdateEnded
	// UpdateFailed is said of an update that failed or was cancelled.
	UpdateFailed
)

// Update is what a call asks EKS to set on a cluster. A request may repeat what is set already, so it proves no change.
type Update struct {
	AuthMode           AuthMode     `json:"authenticationMode,omitempty"`
	Endpoint           EndpointSpec `json:"endpoint,omitzero"`
	LogsOn             []LogType    `json:"logsOn,omitempty"`
	LogsOff            []LogType    `json:"logsOff,omitempty"`
	DeletionProtection *bool        `json:"deletionProtection,omitempty"`
	Associated         *Provider    `json:"associated,omitempty"`
	Disassociated      ProviderName `json:"disassociated,omitempty"`
	// Others names, sorted, the request's fields that eksdrift does not watch.
	Others []string `json:"others,omitempty"`
}

func (u Update) String() string {
	var parts []string
	say := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	say("authentication mode ", string(u.AuthMode))
	say("endpoint ", u.Endpoint.String())
	say("logs on: ", Join(u.LogsOn))
	say("logs off: ", Join(u.LogsOff))
	if u.DeletionProtection != nil {
		say("deletion protection ", OnOff(*u.DeletionProtection))
	}
	if u.Associated != nil {
		say("OIDC provider ", u.Associated.String())
	}
	say("OIDC provider ", string(u.Disassociated))
	say("", Join(u.Others))
	return strings.Join(parts, "; ")
}
