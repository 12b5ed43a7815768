package harness

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// NpmCI runs `npm ci` in dir, without install scripts, unless node_modules
// already matches the lock file. It returns the path of node.
func NpmCI(t testing.TB, dir string) string {
	t.Helper()
	const install = "install Node.js 20 or later with npm (Debian: apt-get install nodejs npm)"
	node, npm := Tool(t, "node", install), Tool(t, "npm", install)
	once(t, filepath.Join(dir, "node_modules"), digest(t, filepath.Join(dir, "package-lock.json")), func() {
		cmd := Command(nil, npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		cmd.Dir = dir
		Run(t, cmd)
	})
	return node
}

// Venv returns the python of a virtual environment under build/ that holds the
// pinned requirements, and makes it if it is not there.
func Venv(t testing.TB, requirements string) string {
	t.Helper()
	system := Tool(t, "python3", "install Python 3.11 or later with venv (Debian: apt-get install python3-venv)")
	sum := digest(t, requirements)
	dir := Path(t, "build", "venv", sum)
	python := filepath.Join(dir, "bin", "python")
	once(t, dir, sum, func() {
		Run(t, Command(nil, system, "-m", "venv", "--clear", dir))
		Run(t, Command(nil, python, "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check", "-r", requirements))
	})
	return python
}

// once runs install unless dir was last filled from the same sum. A file lock
// keeps test packages that run side by side from installing together.
func once(t testing.TB, dir, sum string, install func()) {
	t.Helper()
	locks := Path(t, "build", "locks")
	require.NoError(t, os.MkdirAll(locks, 0o750))
	lock, err := os.Create(filepath.Join(locks, sum))
	require.NoError(t, err)
	defer lock.Close()
	require.NoError(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	stamp := filepath.Join(dir, ".installed-"+sum)
	if _, err := os.Stat(stamp); err != nil {
		install()
		require.NoError(t, os.WriteFile(stamp, nil, 0o600))
	}
}

func digest(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
