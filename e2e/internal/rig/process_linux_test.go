package rig

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startHolding starts a command with a pipe as its standard error. The returned
// function requires that no process holds that pipe any more.
func startHolding(t *testing.T, env []string, name string, args ...string) (*Process, func()) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	cmd := Command(env, name, args...)
	cmd.Stderr = w
	p, err := Start(cmd)
	require.NoError(t, err)
	t.Cleanup(p.Kill)
	require.NoError(t, w.Close())
	require.NoError(t, p.Await(t.Context(), "it said so", func() bool { return strings.Contains(p.Output(), "started") }))
	return p, func() {
		require.NoError(t, r.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err := io.ReadAll(r)
		require.NoError(t, err, "a process is left")
	}
}

func TestKillEndsGrandchildren(t *testing.T) {
	p, requireGone := startHolding(t, nil, "sh", "-c", "sleep 120 >&2 & echo started; wait")
	p.Kill()
	requireGone()
}

func TestAChildDiesWithItsParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := Command(nil, "sh", "-c", "echo started; exec sleep 120 >&2")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		child, err := Start(cmd)
		require.NoError(t, err)
		require.NoError(t, child.Wait())
		return
	}
	parent, requireGone := startHolding(t, []string{"BE_THE_PARENT=1"}, os.Args[0], "-test.run", t.Name())
	parent.Kill()
	requireGone()
}

func TestAwaitReportsAnEarlyExit(t *testing.T) {
	p, err := Start(Command(nil, "sh", "-c", "echo bad configuration; exit 3"))
	require.NoError(t, err)
	err = p.Await(t.Context(), "it was ready", func() bool { return false })
	require.ErrorContains(t, err, "exit status 3")
	require.ErrorContains(t, err, "bad configuration")
}
