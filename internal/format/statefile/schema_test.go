package statefile

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

type schemaNode struct {
	Properties, Definitions map[string]schemaNode
	Enum, Examples          []string
	Items                   *schemaNode
	MaxItems                int
}

func texts[T ~string](values ...T) (all []string) {
	for _, v := range values {
		all = append(all, string(v))
	}
	return all
}

func keysOf[T any]() (keys []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	return access.Set(keys)
}

func TestSchemaIsNotStale(t *testing.T) {
	var schema schemaNode
	content, err := os.ReadFile("../../../docs/eksdrift.schema.json")
	if err == nil {
		err = json.Unmarshal(content, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	settings, entry, policy := schema.Definitions["settings"], schema.Definitions["entry"], schema.Definitions["policy"]
	plane, endpoint := schema.Definitions["controlPlane"], schema.Definitions["endpoint"]
	keys := func(n schemaNode) []string { return slices.Sorted(maps.Keys(n.Properties)) }
	for what, c := range map[string]struct{ schema, code []string }{
		"a document's keys":    {keys(schema), keysOf[writtenDocument]()},
		"the settings":         {keys(settings), keysOf[writtenSettings]()},
		"an entry's keys":      {keys(entry), keysOf[writtenEntry]()},
		"a policy's keys":      {keys(policy), keysOf[writtenPolicy]()},
		"the control plane":    {keys(plane), keysOf[writtenPlane]()},
		"the endpoint":         {keys(endpoint), keysOf[writtenEndpoint]()},
		"a provider's keys":    {keys(schema.Definitions["oidcProvider"]), keysOf[writtenProvider]()},
		"the log types":        {plane.Properties["logging"].Items.Enum, texts(access.LogTypes()...)},
		"the API version":      {schema.Properties["apiVersion"].Enum, texts(desired.APIVersion)},
		"the origins":          {schema.Properties["origin"].Enum, texts(desired.FromTerraform)},
		"the modes":            {settings.Properties["mode"].Enum, texts(desired.Modes()...)},
		"authentication modes": {settings.Properties["authenticationMode"].Enum, texts(access.AuthModes()...)},
		"the entry types":      {entry.Properties["type"].Enum, texts(access.EntryTypes()...)},
		"the policies":         {policy.Properties["name"].Examples, texts(access.PolicyNames(access.ForPeople)...)},
	} {
		if !slices.Equal(c.schema, c.code) {
			t.Errorf("%s: the schema has %q, and the code %q", what, c.schema, c.code)
		}
	}
	if limit := schema.Properties["entries"].MaxItems; limit != access.MaxEntries {
		t.Errorf("the schema allows %d entries", limit)
	}
	if limit := endpoint.Properties["publicCidrs"].MaxItems; limit != access.MaxBlocks {
		t.Errorf("the schema allows %d blocks", limit)
	}
	if limit := plane.Properties["oidcProviders"].MaxItems; limit != access.MaxProviders {
		t.Errorf("the schema allows %d providers", limit)
	}
}
