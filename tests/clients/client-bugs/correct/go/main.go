// Correct programs on go-zookeeper. Each panics if its invariant is broken.
package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

var programs = []struct {
	name string
	run  func()
}{
	{"compare_and_set", compareAndSet},
	{"long_run", longRun},
	{"registration", registration},
}

func main() {
	for _, program := range programs {
		if os.Args[1] == "--list" {
			fmt.Println(program.name)
		} else if os.Args[1] == program.name {
			program.run()
			return
		}
	}
	require(os.Args[1] == "--list", "no program is called %s", os.Args[1])
}

func connect() *zk.Conn {
	servers := strings.Split(os.Getenv("ZOOKEEPER_CONNECT"), ",")
	conn, _, err := zk.Connect(servers, 10*time.Second, zk.WithLogInfo(false))
	require(err == nil, "cannot connect: %v", err)
	return conn
}

// retry repeats an attempt for as long as the connection or the session fails it.
func retry(attempt func() error) {
	for {
		err := attempt()
		if err == nil {
			return
		}
		var broken *net.OpError
		isLost := err == zk.ErrConnectionClosed || err == zk.ErrNoServer || errors.As(err, &broken)
		require(isLost || err == zk.ErrSessionExpired, "unexpected error: %v", err)
	}
}

func ensure(conn *zk.Conn, path string, flags int32) {
	retry(func() error {
		_, err := conn.Create(path, nil, flags, zk.WorldACL(zk.PermAll))
		if err == zk.ErrNodeExists {
			return nil
		}
		return err
	})
}

func get(conn *zk.Conn, path string) (text string, version int32) {
	retry(func() error {
		data, stat, err := conn.Get(path)
		if err == nil {
			text, version = string(data), stat.Version
		}
		return err
	})
	return text, version
}

// set may or may not change the node, since another write or its own lost attempt may be ahead.
func set(conn *zk.Conn, path, text string, version int32) {
	retry(func() error {
		_, err := conn.Set(path, []byte(text), version)
		if err == zk.ErrBadVersion {
			return nil
		}
		return err
	})
}

func require(holds bool, format string, values ...any) {
	if !holds {
		panic(fmt.Sprintf(format, values...))
	}
}
