package klipper

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/runner"
	"gproxy/internal/status"
)

// replyWait is how long a command waits for Klipper. A later refusal becomes a warning.
const replyWait = 2 * time.Second

var errNoPrint = errors.New("nothing is printing")

// Command implements status.Machine. Beyond status.Commands, it takes reset and dismiss.
func (m *Machine) Command(name, payload string) error {
	payload, err := status.CheckCommand(name, payload, false)
	if err != nil {
		return err
	}
	switch name {
	case "pause", "resume", "cancel", "cool":
		var answer <-chan error
		m.locked(func() { answer, err = m.press(machine.Press(name)) })
		if err != nil {
			return err
		}
		return m.awaitAnswer(answer)
	case "material":
		return m.setMaterial(payload)
	case "mode":
		return m.setMode(status.Mode(strings.ToLower(payload)))
	case "outcome":
		return m.History.RecordVerdict(payload)
	case "dismiss":
		m.locked(func() { m.problem = "" })
		return nil
	case "reset":
		return m.reset()
	case "job", "release", "reconnect":
		return fmt.Errorf("%s is for a machine on a serial port, and this one is behind Moonraker", name)
	}
	return status.NoSuchCommand(name)
}

// press passes a button on to Klipper. It needs the lock.
func (m *Machine) press(button machine.Press) (<-chan error, error) {
	if err := m.checkReady(); err != nil {
		return nil, err
	}
	switch p := m.tracker.print; {
	case button == machine.Cool && p != nil && p.phase == running:
		// Its next line may heat again, and with a cold nozzle it would fail anyway.
		return m.ask(button, status.Cancelling, func(ctx context.Context) error { return errors.Join(m.client.Cancel(ctx), m.cool(ctx)) }), nil
	case button == machine.Cool:
		if p != nil {
			p.cooled = true
		}
		return m.ask(button, "", m.cool), nil
	case p == nil || p.phase == finishing:
		return nil, errNoPrint
	case m.tracker.asked.status == status.Cancelling:
		return nil, errors.New("the print is being cancelled")
	case button == machine.Cancel:
		return m.ask(button, status.Cancelling, m.client.Cancel), nil
	case (button == machine.Pause) != (p.phase == running && m.tracker.asked.status == ""):
		return nil, fmt.Errorf("cannot %s a print that is %s", button, m.tracker.status())
	case button == machine.Pause:
		return m.ask(button, status.Pausing, m.client.Pause), nil
	case p.cooled && m.tracker.last.Heaters[activeExtruder(&m.tracker.last)].TargetC == 0:
		return nil, errors.New("the print was cooled, and Klipper would fail it at its first cold move: heat the nozzle and the bed first")
	}
	m.tracker.asked = request{}
	return m.ask(button, "", m.resume), nil
}

func (m *Machine) pauseForAlarm() {
	if m.mode != status.ModeActive {
		return
	}
	if answer, err := m.press(machine.Pause); err == nil {
		m.Workers.Go(func() { m.warnOfRefusal(answer) })
	}
}

// resume waits for the report too, so that the next command finds the print running.
func (m *Machine) resume(ctx context.Context) error {
	err := m.client.Resume(ctx)
	if err == nil {
		m.await(ctx, replyWait/2, func() bool { return m.tracker.print == nil || m.tracker.print.phase == running })
	}
	return err
}

func (m *Machine) cool(ctx context.Context) error {
	err := m.client.Cool(ctx)
	if err == nil {
		m.await(ctx, replyWait/2, func() bool { return !isHeated(&m.tracker.last) })
		m.Tell(status.EventHeatersOff, "the heaters are off")
	}
	return err
}

// ask sends a command, which may wait in Klipper for minutes. Until it takes hold, the status is shown, unless that is empty.
func (m *Machine) ask(button machine.Press, shown status.Status, send func(context.Context) error) <-chan error {
	if shown != "" {
		m.tracker.asked = request{status: shown}
	}
	answer := make(chan error, 1)
	go func() {
		err := send(m.Ctx)
		m.locked(func() { m.tracker.answered(shown, err != nil) })
		if err != nil {
			err = fmt.Errorf("cannot %s: %w", button, err)
		}
		answer <- err
	}()
	return answer
}

func (m *Machine) awaitAnswer(answer <-chan error) error {
	select {
	case err := <-answer:
		return err
	case <-time.After(replyWait):
		go m.warnOfRefusal(answer)
		return nil
	}
}

func (m *Machine) warnOfRefusal(answer <-chan error) {
	if err := <-answer; err != nil && m.Ctx.Err() == nil {
		m.Warn("%v", err)
	}
}

// setMaterial holds from the next file on: the one that is printing cannot be changed.
func (m *Machine) setMaterial(name string) error {
	filament, err := m.Config.Machine.Printer.NewFilament()
	if err != nil {
		return err
	}
	names, err := config.SetMaterial(name, filament)
	if err == nil {
		m.locked(func() { m.settings.Printer.Material, m.filament = names, filament })
	}
	return err
}

func (m *Machine) setMode(mode status.Mode) error {
	err := config.CheckMoonrakerMode(mode)
	if err == nil {
		m.locked(func() { m.mode = mode })
	}
	return err
}

// reset restarts the firmware, and waits until Klipper is back.
func (m *Machine) reset() (err error) {
	m.locked(func() {
		if m.tracker.link == ready && m.tracker.print != nil {
			err = errors.New("a print is running: cancel it first")
		} else if m.tracker.link == lost {
			err = m.checkReady()
		}
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(m.Ctx, runner.ConnectTimeout)
	defer cancel()
	if err := m.client.RestartFirmware(ctx); err != nil {
		return fmt.Errorf("cannot restart the firmware: %w", err)
	}
	m.await(ctx, replyWait, func() bool { return m.tracker.link != ready })
	m.await(ctx, runner.ConnectTimeout, func() bool {
		err = m.checkReady()
		return err == nil
	})
	return err
}
