package eksctl

import (
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/plain"
)

type node = textfile.Node

const (
	accessConfigKey = "accessConfig"
	entriesKey      = "accessEntries"
	mappingsKey     = "iamIdentityMappings"
	creatorKey      = "bootstrapClusterCreatorAdminPermissions"
)

// config is what one ClusterConfig says about access.
type config struct {
	root     *node
	name     string
	region   access.Region
	access   access.Config
	plane    access.ControlPlane
	entries  []importer.Row
	mappings awsauth.ConfigMap
}

// get ignores the case of keys, as eksctl does.
func get(n *node, key string) *node {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if strings.EqualFold(field.Key, key) {
			return field.Value
		}
	}
	return nil
}

func (c *config) read(log *importer.Log) {
	refuseMisplacedKeys(log, c.root)
	settings := importer.Fields(&log.Report, get(c.root, accessConfigKey), "`"+accessConfigKey+"`",
		"authenticationMode", creatorKey, entriesKey)
	if n := settings.Get("authenticationMode"); !n.IsNull() {
		mode, err := access.ParseAuthMode(n.Text)
		c.access.Mode = mode
		if err != nil {
			reason := access.AsInvalid(err)
			log.Warn(n.Line, reason.Cause, reason.Fix)
		}
	}
	c.entries = importer.Rows(log, settings.Get(entriesKey), entriesKey, readEntry)
	for _, one := range importer.Rows(log, get(c.root, mappingsKey), mappingsKey, readMapping) {
		c.mappings.Mappings = append(c.mappings.Mappings, one.Mappings...)
		c.mappings.Accounts = append(c.mappings.Accounts, one.Accounts...)
	}
	c.mappings.Check(log)
	c.access.CreatorAdmin = new(!isOff(settings.Get(creatorKey)))
	auto := get(get(c.root, "autoModeConfig"), "enabled")
	c.access.AutoMode = !auto.IsNull() && !isOff(auto)
}

// refuseMisplacedKeys finds access that is misspelt or misplaced, and so would be left out unseen. The
// file's other keys are not checked, since eksctl keeps adding to them.
func refuseMisplacedKeys(log *importer.Log, root *node) {
	seen := map[string]bool{}
	for _, field := range root.Fields {
		switch meant, near := plain.Nearest(field.Key, []string{accessConfigKey, mappingsKey, entriesKey}); {
		case !near:
			refuseNested(log, field.Value, field.Key)
		case meant == entriesKey:
			log.Error(field.Line, fmt.Sprintf("`%s` is at the top of the file", field.Key), "indent it under `accessConfig`")
		case !strings.EqualFold(field.Key, meant):
			log.Error(field.Line, fmt.Sprintf("unknown key %q", field.Key), fmt.Sprintf("did you mean %q?", meant))
		case seen[meant]:
			log.Error(field.Line, fmt.Sprintf("the key %q is there twice", meant), "join the two")
		default:
			seen[meant] = true
		}
	}
}

func refuseNested(log *importer.Log, n *node, under string) {
	for _, item := range n.Items {
		refuseNested(log, item, under)
	}
	for _, field := range n.Fields {
		if slices.Contains([]string{accessConfigKey, entriesKey, mappingsKey}, field.Key) {
			log.Error(field.Line, fmt.Sprintf("`%s` is under `%s`", field.Key, under),
				"put `accessConfig` and `iamIdentityMappings` at the top, and `accessEntries` under the first")
		}
		refuseNested(log, field.Value, under)
	}
}

// readMapping reads an item of iamIdentityMappings, which is one of three things.
func readMapping(r *textfile.Report, item *node, at importer.Place) (one awsauth.ConfigMap) {
	row := importer.Fields(r, item, "a mapping", "arn", "username", "groups", "noDuplicateARNs", "account", "serviceName", "namespace")
	account, service := row.Get("account"), row.Get("serviceName")
	switch {
	case account.IsNull() && service.IsNull():
		one.Mappings = append(one.Mappings, awsauth.ReadMapping(r, row, "arn", at))
	case !row.Get("arn").IsNull(), !account.IsNull() && !service.IsNull():
		r.Error(row.Line, "the mapping has more than one of `arn`, `account` and `serviceName`", "begin each with its own dash")
	case service.IsNull():
		one.Accounts = append(one.Accounts, awsauth.ReadAccount(r, account, at))
	default:
		r.Warn(service.Line,
			fmt.Sprintf("left out the service %s, since only AWS can give a service-linked role an entry", r.Text(service, "`serviceName`")),
			"check that the service makes its own before you leave aws-auth")
	}
	return one
}
