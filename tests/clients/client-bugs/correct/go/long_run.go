package main

import "strconv"

// One client counts to 15,000 in 30,000 requests. Each step is applied exactly once.
func longRun() {
	conn := connect()
	defer conn.Close()
	ensure(conn, "/count", 0)

	for step := int32(1); step <= 15_000; step++ {
		count := strconv.Itoa(int(step))
		set(conn, "/count", count, step-1)
		text, version := get(conn, "/count")
		require(text == count && version == step, "step %d left %q in version %d", step, text, version)
	}
}
