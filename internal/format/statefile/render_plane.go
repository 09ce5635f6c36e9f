package statefile

import (
	"io"

	"eksdrift/internal/model/access"
)

// An empty list differs from one that is left out, and the YAML library tells them apart only behind a pointer.
type (
	writtenPlane struct {
		Endpoint           *writtenEndpoint   `json:"endpoint,omitempty" yaml:"endpoint,omitempty"`
		Logging            *[]access.LogType  `json:"logging,omitempty" yaml:"logging,omitempty,flow"`
		DeletionProtection *bool              `json:"deletionProtection,omitempty" yaml:"deletionProtection,omitempty"`
		Providers          *[]writtenProvider `json:"oidcProviders,omitempty" yaml:"oidcProviders,omitempty"`
	}
	writtenEndpoint struct {
		Public  *bool    `json:"public,omitempty" yaml:"public,omitempty"`
		Private *bool    `json:"private,omitempty" yaml:"private,omitempty"`
		Blocks  []string `json:"publicCidrs,omitempty" yaml:"publicCidrs,omitempty"`
	}
	writtenProvider struct {
		Name      access.ProviderName `json:"name" yaml:"name"`
		IssuerURL string              `json:"issuerUrl" yaml:"issuerUrl"`
		ClientID  string              `json:"clientId" yaml:"clientId"`
	}
)

// RenderControlPlane writes the keys that are declared as YAML, indented to be pasted under `controlPlane:`.
func RenderControlPlane(w io.Writer, plane access.ControlPlane) error {
	if plane.IsZero() {
		return nil
	}
	text, err := marshalYAML(writePlane(plane), "  ")
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

func writePlane(plane access.ControlPlane) *writtenPlane {
	if plane.IsZero() {
		return nil
	}
	written := &writtenPlane{DeletionProtection: plane.DeletionProtection}
	if e := plane.Endpoint; !e.IsZero() {
		written.Endpoint = &writtenEndpoint{Public: e.Public, Private: e.Private, Blocks: access.NewBlocks(e.Blocks...).Texts()}
	}
	if plane.Logging != nil {
		written.Logging = new(append([]access.LogType{}, access.Set(plane.Logging)...))
	}
	if plane.Providers != nil {
		providers := []writtenProvider{}
		for _, p := range access.NewProviders(plane.Providers...) {
			providers = append(providers, writtenProvider{Name: p.Name, IssuerURL: p.IssuerURL, ClientID: p.ClientID})
		}
		written.Providers = &providers
	}
	return written
}
