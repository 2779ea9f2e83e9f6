/* The multi-threaded C client against the server in ZOOKEEPER_CONNECT. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

enum { TIMEOUT_MS = 30000, PATIENCE_MS = 60000, TEXT_BYTES = 128 };

#define EQUAL(expected, actual) equal(__LINE__, #actual, (expected), (actual))
#define OK(call) EQUAL(ZOK, call)
#define TEXT(expected, actual) EQUAL(0, strcmp(expected, actual))

struct event {
    int type;
    int state;
    char path[TEXT_BYTES];
};

/* The watcher's thread hands events over through pipes: one for the session, one for nodes. */
struct session {
    zhandle_t *zk;
    int states[2];
    int events[2];
};

static struct session client, other;

static void equal(int line, const char *expression, int64_t expected, int64_t actual) {
    if (expected != actual) {
        fprintf(stderr, "line %d: %s is %" PRId64 ", not %" PRId64 "\n", line, expression, actual, expected);
        exit(EXIT_FAILURE);
    }
}

static void watcher(zhandle_t *zk, int type, int state, const char *path, void *context) {
    (void)zk;
    struct session *session = context;
    struct event event = {.type = type, .state = state};
    snprintf(event.path, sizeof event.path, "%s", path);
    int *queue = type == ZOO_SESSION_EVENT ? session->states : session->events;
    EQUAL(sizeof event, write(queue[1], &event, sizeof event));
}

static struct event next(const int queue[2]) {
    struct event event;
    struct pollfd arrival = {.fd = queue[0], .events = POLLIN};
    EQUAL(1, poll(&arrival, 1, PATIENCE_MS));
    EQUAL(sizeof event, read(queue[0], &event, sizeof event));
    return event;
}

static void expect_event(int type, const char *path) {
    struct event event = next(client.events);
    EQUAL(type, event.type);
    TEXT(path, event.path);
}

static void await_state(struct session *session, int state) {
    while (next(session->states).state != state) {
    }
}

static void open_session(struct session *session) {
    EQUAL(0, pipe(session->states) | pipe(session->events));
    session->zk = zookeeper_init(getenv("ZOOKEEPER_CONNECT"), watcher, TIMEOUT_MS, NULL, session, 0);
    EQUAL(1, session->zk != NULL);
    await_state(session, ZOO_CONNECTED_STATE);
}

static int64_t id(struct session *session) {
    return zoo_client_id(session->zk)->client_id;
}

static int create(struct session *session, const char *path, int mode) {
    return zoo_create(session->zk, path, NULL, -1, &ZOO_OPEN_ACL_UNSAFE, mode, NULL, 0);
}

static void expect_data(const char *path, int watch, const char *expected) {
    char data[TEXT_BYTES] = "";
    int length = sizeof data - 1;
    OK(zoo_get(client.zk, path, watch, data, &length, NULL));
    EQUAL(expected ? (int)strlen(expected) : -1, length);
    TEXT(expected ? expected : "", data);
}

static void watch_children(const char *path) {
    struct String_vector names;
    OK(zoo_get_children(client.zk, path, 1, &names));
    deallocate_String_vector(&names);
}

static void sessions(void) {
    static struct session owner;
    struct Stat stat;
    EQUAL(TIMEOUT_MS, zoo_recv_timeout(client.zk));
    open_session(&owner);
    OK(create(&owner, "/c/owned", ZOO_EPHEMERAL));
    OK(zoo_exists(client.zk, "/c/owned", 1, &stat));
    EQUAL(id(&owner), stat.ephemeralOwner);
    OK(zookeeper_close(owner.zk));
    expect_event(ZOO_DELETED_EVENT, "/c/owned");
}

static void crud(void) {
    struct Stat stat;
    struct String_vector names;
    char path[TEXT_BYTES];
    OK(create(&client, "/c/crud", ZOO_PERSISTENT));
    EQUAL(ZNODEEXISTS, create(&client, "/c/crud", ZOO_PERSISTENT));
    expect_data("/c/crud", 0, NULL);
    OK(zoo_set2(client.zk, "/c/crud", "one", 3, 0, &stat));
    EQUAL(1, stat.version);
    EQUAL(ZBADVERSION, zoo_set(client.zk, "/c/crud", "two", 3, 0));
    expect_data("/c/crud", 0, "one");

    OK(zoo_create2(client.zk, "/c/crud/n-", "ab", 2, &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT_SEQUENTIAL, path,
                   sizeof path, &stat));
    TEXT("/c/crud/n-0000000000", path);
    EQUAL(2, stat.dataLength);
    OK(zoo_get_children2(client.zk, "/c/crud", 0, &names, &stat));
    EQUAL(1, names.count);
    TEXT("n-0000000000", names.data[0]);
    deallocate_String_vector(&names);
    EQUAL(ZNOTEMPTY, zoo_delete(client.zk, "/c/crud", -1));
    OK(zoo_delete(client.zk, path, 0));
    OK(zoo_delete(client.zk, "/c/crud", 1));
    EQUAL(ZNONODE, zoo_exists(client.zk, "/c/crud", 0, &stat));
}

static void watches(void) {
    EQUAL(ZNONODE, zoo_exists(client.zk, "/c/watched", 1, NULL));
    OK(create(&other, "/c/watched", ZOO_PERSISTENT));
    expect_event(ZOO_CREATED_EVENT, "/c/watched");
    expect_data("/c/watched", 1, NULL);
    watch_children("/c/watched");
    OK(zoo_set(other.zk, "/c/watched", "new", 3, -1));
    OK(create(&other, "/c/watched/child", ZOO_PERSISTENT));
    expect_event(ZOO_CHANGED_EVENT, "/c/watched");
    expect_event(ZOO_CHILD_EVENT, "/c/watched");
}

static void multi(void) {
    zoo_op_t operations[3];
    zoo_op_result_t results[3];
    struct Stat stat;
    char path[TEXT_BYTES];
    zoo_create_op_init(&operations[0], "/c/multi", "one", 3, &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT, path, sizeof path);
    zoo_set_op_init(&operations[1], "/c/multi", "two", 3, 0, &stat);
    zoo_check_op_init(&operations[2], "/c/multi", 1);
    OK(zoo_multi(client.zk, 3, operations, results));
    TEXT("/c/multi", path);
    EQUAL(1, stat.version);

    zoo_delete_op_init(&operations[0], "/c/multi", 1);
    zoo_check_op_init(&operations[1], "/c/absent", 0);
    EQUAL(ZNONODE, zoo_multi(client.zk, 3, operations, results));
    EQUAL(ZOK, results[0].err);
    EQUAL(ZNONODE, results[1].err);
    EQUAL(ZRUNTIMEINCONSISTENCY, results[2].err);
    expect_data("/c/multi", 0, "two");
}

static void reconnect(void) {
    int64_t session = id(&client);
    struct Stat stat;
    char command[TEXT_BYTES];
    OK(create(&client, "/c/kept", ZOO_EPHEMERAL));
    OK(create(&client, "/c/parent", ZOO_PERSISTENT));
    expect_data("/c/kept", 1, NULL);
    watch_children("/c/parent");
    EQUAL(ZNONODE, zoo_exists(client.zk, "/c/later", 1, NULL));

    snprintf(command, sizeof command, "../interrupt.py disconnect %" PRIx64, session);
    EQUAL(0, system(command));
    OK(zoo_set(other.zk, "/c/kept", "meanwhile", 9, -1));
    await_state(&client, ZOO_CONNECTING_STATE);
    await_state(&client, ZOO_CONNECTED_STATE);
    expect_event(ZOO_CHANGED_EVENT, "/c/kept");
    EQUAL(session, id(&client));
    OK(zoo_exists(client.zk, "/c/kept", 0, &stat));
    EQUAL(session, stat.ephemeralOwner);

    OK(create(&other, "/c/parent/child", ZOO_PERSISTENT));
    OK(create(&other, "/c/later", ZOO_PERSISTENT));
    expect_event(ZOO_CHILD_EVENT, "/c/parent");
    expect_event(ZOO_CREATED_EVENT, "/c/later");
}

static void expiry(void) {
    const clientid_t *session = zoo_client_id(client.zk);
    char command[TEXT_BYTES];
    OK(create(&client, "/c/lost", ZOO_EPHEMERAL));
    int length = sprintf(command, "../interrupt.py expire %" PRIx64 " ", session->client_id);
    for (size_t index = 0; index < sizeof session->passwd; index++) {
        length += sprintf(command + length, "%02hhx", session->passwd[index]);
    }
    EQUAL(0, system(command));
    await_state(&client, ZOO_EXPIRED_SESSION_STATE);
    EQUAL(ZNONODE, zoo_exists(other.zk, "/c/lost", 0, NULL));
}

#define RUN(check) (check(), puts("ok C client " ZOO_VERSION " " #check))

int main(void) {
    zoo_set_debug_level(0);
    open_session(&client);
    open_session(&other);
    OK(create(&client, "/c", ZOO_PERSISTENT));
    RUN(sessions);
    RUN(crud);
    RUN(watches);
    RUN(multi);
    RUN(reconnect);
    RUN(expiry);
    zookeeper_close(client.zk);
    OK(zookeeper_close(other.zk));
    return EXIT_SUCCESS;
}
