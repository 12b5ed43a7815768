//go:build !linux

package rig

import (
	"os"
	"syscall"
)

// With no parent-death signal, children stay in our process group, where
// Ctrl-C reaches them.
func childAttrs() *syscall.SysProcAttr { return nil }

func killFamily(*os.Process) {}
