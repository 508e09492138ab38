module rondo.invalid/rondo

go 1.22
