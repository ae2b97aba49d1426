package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/control"
	"gproxy/internal/web"
)

type resetCmd struct {
	config.Instance `embed:""`
}

func (c *resetCmd) Validate() error { return c.Check() }

func (c *resetCmd) Run(ctx context.Context, log zerolog.Logger) error {
	return tellDaemon(ctx, &c.Instance, "reset", log.Info(), "the board is ready")
}

type releaseCmd struct {
	config.Instance `embed:""`
}

func (c *releaseCmd) Validate() error { return c.Check() }

func (c *releaseCmd) Run(ctx context.Context, log zerolog.Logger) error {
	return tellDaemon(ctx, &c.Instance, "release", log.Info(), "the port is free; gproxy reset takes it back")
}

func daemonClient(instance *config.Instance) *web.Client {
	return web.NewClient(control.SocketPath(instance.StateDir()))
}

func tellDaemon(ctx context.Context, instance *config.Instance, command string, success *zerolog.Event, message string) error {
	err := daemonClient(instance).Command(ctx, command, "")
	if errors.Is(err, web.ErrNoDaemon) {
		return fmt.Errorf("%w: give the daemon's --name, --state or --config", err)
	}
	if err == nil {
		success.Msg(message)
	}
	return err
}
