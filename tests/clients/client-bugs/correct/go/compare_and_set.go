package main

import (
	"strings"
	"sync"
)

// Two workers add their names to a list by compare-and-set. Each name ends up there once.
func compareAndSet() {
	owner := connect()
	defer owner.Close()
	ensure(owner, "/names", 0)

	var workers sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		workers.Add(1)
		go func(name string) {
			defer workers.Done()
			conn := connect()
			defer conn.Close()
			for {
				names, version := get(conn, "/names")
				if strings.Contains(names, name) {
					return
				}
				set(conn, "/names", names+name, version)
			}
		}(name)
	}
	workers.Wait()

	names, _ := get(owner, "/names")
	require(names == "ab" || names == "ba", "the names are %q", names)
}
