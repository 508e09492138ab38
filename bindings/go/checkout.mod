// The module that a checkout's bindings/go is. go.mod is a link to this file.
//
// A download of a module holds only its own folder, and this package compiles the core from ../../src.
// But Go leaves links out of a download. So to `go get` there is no go.mod: the whole repository is
// one module, named by whatever URL it came from, and this folder is a package in it. There the
// language version comes from each file's go:build line.
module rondo.invalid/rondo

go 1.22
