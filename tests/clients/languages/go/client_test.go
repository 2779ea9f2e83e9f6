// Package clients runs go-zookeeper against the server in ZOOKEEPER_CONNECT.
package clients

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	sessionTimeout = 30 * time.Second
	patience       = time.Minute
)

var (
	servers = []string{os.Getenv("ZOOKEEPER_CONNECT")}
	open    = zk.WorldACL(zk.PermAll)
)

type session struct {
	*zk.Conn
	t      *testing.T
	states chan zk.State
}

func connect(t *testing.T) session {
	// The channel that Connect returns drops what it cannot hold, and a callback does not.
	states := make(chan zk.State, 100)
	record := func(event zk.Event) {
		if event.Type == zk.EventSession {
			states <- event.State
		}
	}
	conn, _, err := zk.Connect(servers, sessionTimeout, zk.WithEventCallback(record), zk.WithLogInfo(false))
	equal(t, nil, err)
	t.Cleanup(conn.Close)
	s := session{conn, t, states}
	s.await(zk.StateHasSession)
	return s
}

// setUp gives a test two sessions and a node of its own.
func setUp(t *testing.T) (client, other session, root string) {
	client, other = connect(t), connect(t)
	return client, other, client.create("/go-"+t.Name(), zk.FlagPersistent)
}

func (s session) await(state zk.State) {
	s.t.Helper()
	for next(s.t, s.states) != state {
	}
}

func (s session) create(path string, flags int32) string {
	s.t.Helper()
	created, err := s.Create(path, nil, flags, open)
	equal(s.t, nil, err)
	return created
}

func (s session) set(path, data string) *zk.Stat {
	s.t.Helper()
	stat, err := s.Set(path, []byte(data), -1)
	equal(s.t, nil, err)
	return stat
}

func (s session) get(path string) (string, *zk.Stat) {
	s.t.Helper()
	data, stat, err := s.Get(path)
	equal(s.t, nil, err)
	return string(data), stat
}

// watch calls GetW, ChildrenW or ExistsW, and gives a function that waits for the event.
func watch[T any](t *testing.T, read func(string) (T, *zk.Stat, <-chan zk.Event, error), path string) func(zk.EventType) {
	t.Helper()
	_, _, events, err := read(path)
	equal(t, nil, err)
	return func(kind zk.EventType) {
		t.Helper()
		event := next(t, events)
		equal(t, []any{kind, path}, []any{event.Type, event.Path})
	}
}

func next[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func equal(t *testing.T, expected, actual any) {
	t.Helper()
	if !reflect.DeepEqual(expected, actual) {
		t.Fatalf("expected %v but got %v", expected, actual)
	}
}

func TestSessions(t *testing.T) {
	client, other, root := setUp(t)
	owned := other.create(root+"/owned", zk.FlagEphemeral)
	_, stat := client.get(owned)
	equal(t, other.SessionID(), stat.EphemeralOwner)
	expect := watch(t, client.ExistsW, owned)
	other.Close()
	expect(zk.EventNodeDeleted)
}

func TestCRUD(t *testing.T) {
	client, _, root := setUp(t)
	_, err := client.Create(root, nil, zk.FlagPersistent, open)
	equal(t, zk.ErrNodeExists, err)
	written := client.set(root, "one")
	_, err = client.Set(root, nil, 0)
	equal(t, zk.ErrBadVersion, err)
	data, stat := client.get(root)
	equal(t, []any{"one", written, int32(1)}, []any{data, stat, stat.Version})
	acl, _, err := client.GetACL(root)
	equal(t, []any{open, nil}, []any{acl, err})

	child := client.create(root+"/n-", zk.FlagSequence)
	names, _, err := client.Children(root)
	equal(t, []any{[]string{"n-0000000000"}, nil}, []any{names, err})
	equal(t, zk.ErrNotEmpty, client.Delete(root, -1))
	equal(t, nil, client.Delete(child, 0))
	equal(t, nil, client.Delete(root, 1))
	_, _, err = client.Get(root)
	equal(t, zk.ErrNoNode, err)
}

func TestWatches(t *testing.T) {
	client, other, root := setUp(t)
	expectData := watch(t, client.GetW, root)
	expectChild := watch(t, client.ExistsW, root+"/child")
	other.set(root, "new")
	expectData(zk.EventNodeDataChanged)
	expectChildren := watch(t, client.ChildrenW, root)
	other.create(root+"/child", zk.FlagPersistent)
	expectChildren(zk.EventNodeChildrenChanged)
	expectChild(zk.EventNodeCreated)
}

func TestMulti(t *testing.T) {
	client, _, root := setUp(t)
	path := root + "/node"
	results, err := client.Multi(
		&zk.CreateRequest{Path: path, Acl: open},
		&zk.SetDataRequest{Path: path, Data: []byte("two")},
		&zk.CheckVersionRequest{Path: path, Version: 1},
	)
	equal(t, nil, err)
	_, stat := client.get(path)
	equal(t, []zk.MultiResponse{{String: path}, {Stat: stat}, {}}, results)

	results, err = client.Multi(
		&zk.DeleteRequest{Path: path, Version: 1},
		&zk.CheckVersionRequest{Path: root + "/absent"},
	)
	equal(t, zk.ErrNoNode, err)
	equal(t, []zk.MultiResponse{{}, {Error: zk.ErrNoNode}}, results)
	data, _ := client.get(path)
	equal(t, "two", data)
}

func TestReconnect(t *testing.T) {
	client, other, root := setUp(t)
	id := client.SessionID()
	kept := client.create(root+"/kept", zk.FlagEphemeral)
	expectData := watch(t, client.GetW, kept)
	expectChildren := watch(t, client.ChildrenW, root)
	expectLater := watch(t, client.ExistsW, root+"/later")

	output, err := exec.Command("../interrupt.py", "disconnect", fmt.Sprintf("%x", uint64(id))).CombinedOutput()
	equal(t, []any{"", nil}, []any{string(output), err})
	other.set(kept, "meanwhile")
	client.await(zk.StateDisconnected)
	client.await(zk.StateHasSession)
	expectData(zk.EventNodeDataChanged)
	_, stat := client.get(kept)
	equal(t, []int64{id, id}, []int64{client.SessionID(), stat.EphemeralOwner})

	other.create(root+"/later", zk.FlagPersistent)
	expectChildren(zk.EventNodeChildrenChanged)
	expectLater(zk.EventNodeCreated)
}

func TestFLWRuok(t *testing.T) {
	equal(t, []bool{true}, zk.FLWRuok(servers, patience))
}

func TestFLWSrvr(t *testing.T) {
	if os.Getenv("SERVER_IS_APACHE") != "" {
		t.Skip("go-zookeeper cannot parse the build date of Apache 3.9")
	}
	client, _, root := setUp(t)
	_, created := client.get(root)
	answers, _ := zk.FLWSrvr(servers, patience)
	stats := answers[0]
	equal(t, nil, stats.Error)
	equal(t, []any{"3.9.", zk.ModeStandalone}, []any{stats.Version[:4], stats.Mode})
	if stats.Connections < 2 || stats.Received < 4 || stats.NodeCount < 5 || int64(stats.Counter) < created.Czxid {
		t.Fatalf("figures too low for what this test did: %+v", stats)
	}
}

func TestFLWCons(t *testing.T) {
	client, _, _ := setUp(t)
	// The second result is false on Apache too: the asking connection's line has no session fields.
	answers, _ := zk.FLWCons(servers, patience)
	equal(t, nil, answers[0].Error)
	listed := answers[0].Clients
	index := slices.IndexFunc(listed, func(line *zk.ServerClient) bool { return line.SessionID == client.SessionID() })
	if index < 0 {
		t.Fatal("the session is not listed")
	}
	equal(t, sessionTimeout.Milliseconds(), int64(listed[index].Timeout))
	if listed[index].Received < 2 {
		t.Fatalf("the handshake and a create were not counted: %+v", listed[index])
	}
}
