package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	stopGrace = 30 * time.Second
	maxOutput = 16 << 20
	pollEvery = 25 * time.Millisecond
)

// Process is a running child.
type Process struct {
	cmd  *exec.Cmd
	out  output
	done chan struct{}
	err  error // set before done is closed
}

// Command is exec.Command with env added to a copy of the environment that has
// no OTEL_* variables, so that the caller's own telemetry set-up stays out of
// the run. On Linux the child dies with this process, even on SIGKILL.
func Command(env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	for _, kv := range os.Environ() {
		if !strings.HasPrefix(kv, "OTEL_") {
			cmd.Env = append(cmd.Env, kv)
		}
	}
	cmd.Env = append(cmd.Env, env...)
	cmd.SysProcAttr = childAttrs()
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Start starts cmd. Standard output and error, where not already set, are kept
// for Output.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.out
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.out
	}
	cmd.SysProcAttr = childAttrs()
	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			killFamily(cmd.Process)
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Name returns the program's file name.
func (p *Process) Name() string { return filepath.Base(p.cmd.Path) }

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Output returns what the process has printed so far, up to the first 16 MiB.
func (p *Process) Output() string { return p.out.String() }

// Signal sends sig to the process.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the exit and returns what exec.Cmd.Wait returned.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop sends SIGTERM, kills the process if it is still there after 30 s, and
// returns what Wait returns. It may be called again.
func (p *Process) Stop() error {
	_ = p.Signal(syscall.SIGTERM) // fails only if it has exited already
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		p.Kill()
	}
	return p.Wait()
}

// Kill ends the process and its own children at once, and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has exited already
	<-p.done
}

// Await polls ready until it is true. It fails, with the process's output, if
// the process exits or ctx ends first.
func (p *Process) Await(ctx context.Context, what string, ready func() bool) error {
	for !ready() {
		select {
		case <-p.done:
			if ready() {
				return nil
			}
			return fmt.Errorf("%s exited (%s) before %s:\n%s", p.Name(), p.cmd.ProcessState, what, p.Tail())
		case <-ctx.Done():
			return fmt.Errorf("%s: waiting until %s: %w\n%s", p.Name(), what, ctx.Err(), p.Tail())
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// Tail returns the last 8 KiB of Output.
func (p *Process) Tail() string {
	out := p.Output()
	return out[max(0, len(out)-8<<10):]
}

// output is a capped buffer that may be read while it is written.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.buf.Write(b[:min(len(b), maxOutput-o.buf.Len())])
	return len(b), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}
