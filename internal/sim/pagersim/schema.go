package pagersim

import (
	"bytes"
	_ "embed" // The schema is part of the package.
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// sizeLimit is the API's 512 KB, by the smaller reading of that unit.
const sizeLimit = 512_000

//go:embed testdata/event.schema.json
var schemaText string

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	const name = "urn:eksdrift:pagerduty-event"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schemaText))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
})

// Validate checks a request's body against the API's documented shape and size.
func Validate(body []byte) error {
	if len(body) > sizeLimit {
		return fmt.Errorf("the event has %d bytes, and the API takes %d", len(body), sizeLimit)
	}
	compiled, err := schema()
	if err != nil {
		return err
	}
	event, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return compiled.Validate(event)
}
