package intake

import (
	"encoding/json"
	"errors"
	"fmt"

	"eksdrift/internal/model/access"
)

// What an event may add to a queue message, the ledger and history. EKS takes no request that comes near these.
const (
	largestUpdate = 16 << 10
	mostOthers    = 20
	longestField  = 100
)

// fields is a JSON object whose values have not been decoded.
type fields map[string]json.RawMessage

// take removes a field and decodes it. One that is absent or null leaves the target as it is.
func take[T any](from fields, name string, target *T) error {
	raw, present := from[name]
	if !present {
		return nil
	}
	delete(from, name)
	return json.Unmarshal(raw, target)
}

// names lists the fields that have a value, each after a prefix.
func (f fields) names(prefix string) []string {
	var names []string
	for name, raw := range f {
		if string(raw) != "null" {
			names = append(names, fmt.Sprintf("%s%.*s", prefix, longestField, name))
		}
	}
	return names
}

// updateOf returns what a request asks EKS to set. It returns nil unless it understands all of that, since a part could mislead.
func updateOf(parameters json.RawMessage) *access.Update {
	var request fields
	if json.Unmarshal(parameters, &request) != nil {
		return nil
	}
	for _, name := range []string{"name", "clusterName", "clientRequestToken", "tags"} {
		delete(request, name)
	}
	var u access.Update
	for _, read := range []func(fields, *access.Update) error{readAccess, readEndpoint, readLogging, readProtection, readProviders} {
		if read(request, &u) != nil {
			return nil
		}
	}
	u.Others = access.Set(append(u.Others, request.names("")...))
	u.Others = u.Others[:min(len(u.Others), mostOthers)]
	if encoded, err := json.Marshal(u); err != nil || len(encoded) > largestUpdate || u.String() == "" {
		return nil
	}
	return &u
}

func readAccess(request fields, u *access.Update) error {
	var config fields
	if err := take(request, "accessConfig", &config); err != nil {
		return err
	}
	err := take(config, "authenticationMode", &u.AuthMode)
	u.Others = append(u.Others, config.names("accessConfig.")...)
	return err
}

// readEndpoint takes an empty list of blocks as no list, since AWS does not say what it does to narrow blocks.
func readEndpoint(request fields, u *access.Update) error {
	var config fields
	if err := take(request, "resourcesVpcConfig", &config); err != nil {
		return err
	}
	var blocks []string
	err := errors.Join(
		take(config, "endpointPublicAccess", &u.Endpoint.Public),
		take(config, "endpointPrivateAccess", &u.Endpoint.Private),
		take(config, "publicAccessCidrs", &blocks),
	)
	if err != nil {
		return err
	}
	u.Others = append(u.Others, config.names("resourcesVpcConfig.")...)
	u.Endpoint.Blocks, err = access.ReadBlocks(blocks)
	return err
}

func readLogging(request fields, u *access.Update) error {
	var logging struct {
		Setups []struct {
			Types   []access.LogType `json:"types"`
			Enabled *bool            `json:"enabled"`
		} `json:"clusterLogging"`
	}
	if err := take(request, "logging", &logging); err != nil {
		return err
	}
	for _, setup := range logging.Setups {
		switch {
		case setup.Enabled == nil:
			return errors.New("a list of logs is neither enabled nor disabled")
		case *setup.Enabled:
			u.LogsOn = access.Set(append(u.LogsOn, setup.Types...))
		default:
			u.LogsOff = access.Set(append(u.LogsOff, setup.Types...))
		}
	}
	return nil
}

func readProtection(request fields, u *access.Update) error {
	return take(request, "deletionProtection", &u.DeletionProtection)
}

func readProviders(request fields, u *access.Update) error {
	var added *struct {
		Name      access.ProviderName `json:"identityProviderConfigName"`
		IssuerURL string              `json:"issuerUrl"`
		ClientID  string              `json:"clientId"`
		access.Claims
	}
	var removed struct {
		Name access.ProviderName `json:"name"`
	}
	if err := errors.Join(take(request, "oidc", &added), take(request, "identityProviderConfig", &removed)); err != nil {
		return err
	}
	u.Disassociated = removed.Name
	if added == nil {
		return nil
	}
	if added.Name == "" {
		return errors.New("the provider has no name")
	}
	u.Associated = &access.Provider{Name: added.Name, IssuerURL: added.IssuerURL, ClientID: added.ClientID, Claims: added.Claims}
	return nil
}
