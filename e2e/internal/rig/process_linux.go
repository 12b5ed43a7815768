package rig

import (
	"os"
	"syscall"
)

func childAttrs() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killFamily ends whatever an exited child left in its process group.
func killFamily(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // the group is usually empty
}
