package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// commonFlags are all that --help shows of a command that has many, in this order.
var commonFlags = map[string][]string{
	"serve":   {"device", "baud", "pty", "config", "mode", "material", "table", "draw-speed", "edge-speed", "patterns", "http", "mqtt"},
	"send":    {"device", "baud", "config", "material", "waves", "supports", "table", "draw-speed", "edge-speed", "repeat"},
	"rewrite": {"output", "in-place", "config", "material", "waves", "supports", "strict", "table", "draw-speed", "edge-speed", "fit"},
	"analyze": {"picture", "verbose", "json", "config", "material", "waves", "supports", "table", "draw-speed", "edge-speed"},
	"doctor":  {"device", "baud", "config", "mqtt"},
}

func printCommonHelp(ctx *kong.Context) error {
	others := putCommonFirst(ctx)
	for _, flag := range others {
		flag.Hidden = true
	}
	if err := printHelp(ctx); err != nil || len(others) == 0 {
		return err
	}
	_, err := fmt.Fprintf(ctx.Stdout, "\nRun \"%s --help-all\" for the other %d flags.\n", ctx.Selected().FullPath(), len(others))
	return err
}

func printHelp(ctx *kong.Context) error {
	return kong.DefaultHelpPrinter(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, ValueFormatter: withDefault}, ctx)
}

// putCommonFirst regroups a command's flags for printing, and returns those that are not common, if any are.
func putCommonFirst(ctx *kong.Context) (others []*kong.Flag) {
	command := ctx.Selected()
	if command == nil || commonFlags[command.Name] == nil {
		return nil
	}
	var common []*kong.Flag
	others = slices.Concat(command.Flags, ctx.Model.Flags)
	for _, name := range commonFlags[command.Name] {
		i := slices.IndexFunc(others, func(flag *kong.Flag) bool { return flag.Name == name })
		others[i].Group = nil
		common = append(common, others[i])
		others = slices.Delete(others, i, i+1)
	}
	general := &kong.Group{Key: "General", Title: "General"}
	for _, flag := range others {
		flag.Group = cmp.Or(flag.Group, general)
	}
	ctx.Model.Flags, command.Flags = nil, slices.Concat(common, others)
	return others
}

// withDefault adds the default to a flag's help, where a placeholder has taken its place beside the name.
func withDefault(value *kong.Value) string {
	if value.Flag == nil || value.Flag.PlaceHolder == "" || value.Default == "" || strings.Contains(value.Help, "Default") {
		return value.Help
	}
	return fmt.Sprintf("%s Default: %s.", value.Help, value.Default)
}
