package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the kernel's ephemeral range, so that no outgoing
// connection takes one before its server starts, or while that server is down.
const firstPort, portCount = 20000, 12000

var handedOut sync.Map // port → struct{}

// FreeAddr returns a loopback host:port on which nothing listens, and never
// the same one twice.
func FreeAddr() (string, error) {
	var err error
	for range 200 {
		port := firstPort + rand.IntN(portCount)
		if _, used := handedOut.LoadOrStore(port, struct{}{}); used {
			continue
		}
		var l net.Listener
		if l, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))); err == nil {
			return l.Addr().String(), l.Close()
		}
	}
	return "", fmt.Errorf("no free loopback port: %w", err)
}
