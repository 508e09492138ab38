//go:build go1.23

package rondo

import "sync"

// A gate counts the users of a C object, and frees it once it is closed and the last has left. So
// Close may race with any call.
type gate struct {
	free func()

	mutex  sync.Mutex // Guards the rest.
	users  int
	closed bool
}

func (g *gate) enter() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.closed {
		g.users++
	}
	return !g.closed
}

// enterAgain is for a caller that has entered already, so it succeeds after close too.
func (g *gate) enterAgain() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.users++
}

func (g *gate) leave() {
	g.mutex.Lock()
	g.users--
	isLast := g.closed && g.users == 0
	g.mutex.Unlock()
	if isLast {
		g.free()
	}
}

func (g *gate) close() {
	if g.enter() {
		g.mutex.Lock()
		g.closed = true
		g.mutex.Unlock()
		g.leave()
	}
}
