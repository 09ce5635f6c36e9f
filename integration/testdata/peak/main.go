// Peak runs a program, and writes the most memory that the program had resident, in KiB, to the file peak. Linux starts
// that figure at the size of the parent, so a test that holds a simulated fleet cannot ask for it directly.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("peak", fmt.Append(nil, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), 0o600); err != nil {
		log.Fatal(err)
	}
}
