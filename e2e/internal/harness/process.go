package harness

import (
	"bytes"
	"net"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

// Process is a running child: Output, Signal, Stop, Kill, Wait, Done, Pid.
type Process = rig.Process

// Command is exec.Command with env added to an environment without OTEL_*
// variables. Give it to Start, Run, or an MCP client's command transport.
func Command(env []string, name string, args ...string) *exec.Cmd {
	return rig.Command(env, name, args...)
}

// Start starts cmd and kills it, with its children, when the test ends. A
// failed test shows the end of its output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p, err := rig.Start(cmd)
	require.NoError(t, err)
	endWithTest(t, p)
	return p
}

// Serve is Start, and waits until cmd accepts connections on addr.
func Serve(t testing.TB, cmd *exec.Cmd, addr string) *Process {
	t.Helper()
	p := Start(t, cmd)
	require.NoError(t, p.Await(patient(t), "it listened on "+addr, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}))
	return p
}

// Run runs cmd to its end, requires exit status 0, and returns its standard output.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	p := Start(t, cmd)
	err := p.Wait()
	require.NoError(t, err, "%s\n%s", cmd, &stdout)
	return stdout.String()
}

func endWithTest(t testing.TB, p *Process) {
	t.Cleanup(func() {
		p.Kill()
		if tail := p.Tail(); t.Failed() && tail != "" {
			t.Logf("output of %s:\n%s", p.Name(), tail)
		}
	})
}
