//go:build go1.23 && rondo_installed

package rondo

// The installed library is linked with both.
func needCJSON(*arena)  {}
func needLibffi(*arena) {}
