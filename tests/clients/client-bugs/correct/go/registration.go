package main

import "github.com/go-zookeeper/zk"

// A service keeps an ephemeral node, through expiries too, until it is told to stop. A caller finds
// the node while the service runs, and does not find it afterwards.
func registration() {
	service, caller := connect(), connect()
	defer service.Close()
	defer caller.Close()
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		serve(service, stop)
		close(stopped)
	}()

	node, changed := watch(caller)
	for node == nil {
		<-changed
		node, changed = watch(caller)
	}
	require(node.EphemeralOwner != 0, "the node is not ephemeral")

	close(stop)
	<-stopped
	node, _ = watch(caller)
	require(node == nil, "the node has outlived the service")
}

func serve(conn *zk.Conn, stop <-chan struct{}) {
	for {
		ensure(conn, "/service", zk.FlagEphemeral)
		node, changed := watch(conn)
		if node == nil {
			continue
		}
		select {
		case <-changed: // An expiry also ends the watch with an event.
		case <-stop:
			retry(func() error {
				if err := conn.Delete("/service", -1); err != zk.ErrNoNode {
					return err
				}
				return nil
			})
			return
		}
	}
}

// watch gives nil if the service has no node.
func watch(conn *zk.Conn) (node *zk.Stat, changed <-chan zk.Event) {
	retry(func() error {
		exists, stat, events, err := conn.ExistsW("/service")
		if err == nil && exists {
			node = stat
		}
		changed = events
		return err
	})
	return node, changed
}
