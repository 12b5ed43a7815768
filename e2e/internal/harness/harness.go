// Package harness gives the end-to-end tests the built programs, child
// processes that end with the test, and other languages' packages. Whatever is
// missing fails the test with a message that says what to do; nothing skips.
package harness

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

// Patience bounds every wait. It is long because tests share busy machines.
const Patience = 3 * time.Minute

// Path joins elem to the repository's root.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	root, err := rig.Root()
	require.NoError(t, err)
	return filepath.Join(root, filepath.Join(elem...))
}

// Bin returns the path of a program that `make build` puts in bin/.
func Bin(t testing.TB, name string) string {
	t.Helper()
	path, err := rig.Bin(name)
	require.NoError(t, err)
	return path
}

// Tool returns the path of a program on PATH. If there is none, the test fails
// and shows install, which says how to get it.
func Tool(t testing.TB, name, install string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("this test needs %s on PATH: %s", name, install)
	}
	return path
}

// FreeAddr returns a loopback host:port on which nothing listens. A server can
// be stopped and started again on it.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, err := rig.FreeAddr()
	require.NoError(t, err)
	return addr
}

// Eventually polls ready on the test's own goroutine, so ready may use require.
func Eventually(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %s waiting until %s", Patience, what)
		}
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}
