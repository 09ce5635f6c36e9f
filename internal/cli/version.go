package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"eksdrift/internal/cli/view"
)

func (in *invocation) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			v := in.version()
			return in.printResult(v, func(p view.Printer) { p.Line(view.Plain, "eksdrift %s (%s, %s)", v.Version, v.Go, v.Platform) })
		},
	}
}

type buildVersion struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// version prefers the linker's stamp to what the go command recorded.
func (in *invocation) version() buildVersion {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return buildVersion{
		Version: cmp.Or(in.env.Version, recorded, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}
