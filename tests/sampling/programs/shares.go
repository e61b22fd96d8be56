// Goroutines with known shares of the CPU time: 60% and 40%.
package main

import (
	"syscall"
)

var sink int

func usedMs() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1e6
}

//go:noinline
func spin(ms int64) {
	for end := usedMs() + ms; usedMs() < end; {
		for i := 0; i < 500000; i++ {
			sink += i
		}
	}
}

type grid struct{}

//go:noinline
func (*grid) relax() {
	spin(360)
}

//go:noinline
func helper(done chan bool) {
	spin(240)
	done <- true
}

func main() {
	done := make(chan bool)
	go helper(done)
	<-done
	new(grid).relax()
}
