// Goroutines on several threads, a loopback server, and a child process.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	if len(os.Args) > 1 {
		fmt.Println("child:", os.Args[1], "replies")
		return
	}
	const clients = 8
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	sizes := make(chan int)
	for i := 0; i < clients; i++ {
		go func() {
			runtime.LockOSThread()
			sizes <- len(must(io.ReadAll(must(net.Dial("tcp", server.Addr().String())))))
		}()
	}
	total := 0
	for i := 0; i < clients; i++ {
		client := must(server.Accept())
		must(client.Write([]byte{0}))
		client.Close()
		runtime.GC()
		total += <-sizes
	}
	os.Stdout.Write(must(exec.Command(must(os.Executable()), fmt.Sprint(total)).Output()))
}
