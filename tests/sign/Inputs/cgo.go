// Makes one call from Go and from C, and starts a child that finds no program.
package main

// #include <unistd.h>
import "C"

import (
	"os"
	"syscall"
)

func main() {
	same := make(chan bool)
	go func() { same <- int(C.getppid()) == syscall.Getppid() }()
	_, failure := syscall.ForkExec("/no/such/file", nil, nil)
	if <-same && failure == syscall.ENOENT {
		os.Stdout.WriteString("all well\n")
	}
}
