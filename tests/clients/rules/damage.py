"""The programs for the rules that can give an error."""

import contextlib
import uuid

from kazoo.exceptions import (
    BadVersionError,
    ConnectionLoss,
    NodeExistsError,
    NoNodeError,
)

from support import (
    ahead_of,
    await_turn,
    connect,
    create_once,
    ctl,
    enter,
    expire,
    fail_once,
    gets,
    next_session,
    stay,
    take_turn,
    work,
)


@gets("duplicate-create")
def job_is_queued(is_correct):
    client = connect()
    client.create("/jobs")
    fail_once("drop-reply", "create", "/jobs/*")
    if is_correct:
        create_once(client, "/jobs", value=b"send the bill")
    else:
        client.retry(client.create, "/jobs/job-", b"send the bill", sequence=True)
    return client


@gets("duplicate-create")
def job_is_consumed(is_correct):
    client = job_is_queued(is_correct)
    for name in client.get_children("/jobs"):
        client.get(f"/jobs/{name}")
        client.delete(f"/jobs/{name}")


@gets("duplicate-create")
def job_is_taken_down(is_correct):
    """The correct one deletes the second copy at once."""
    client = job_is_queued(False)
    if is_correct:
        client.delete(f"/jobs/{max(client.get_children('/jobs'))}")
    client.delete("/jobs", recursive=True)
    client.stop()


@gets("duplicate-create", "warning")
def jobs_are_all_alike(is_correct):
    client = connect()
    client.create("/jobs/job-", b"tick", sequence=True, makepath=True)
    if not is_correct:
        fail_once("drop-reply", "create", "/jobs/*")
    with contextlib.suppress(ConnectionLoss):
        client.create("/jobs/job-", b"tick", sequence=True)
    client.retry(client.create, "/jobs/job-", b"tick", sequence=True)


@gets("orphan-entry")
def entry_loses_its_reply(is_correct):
    client = connect()
    client.create("/lock")
    fail_once("drop-reply", "create", "/lock/*")
    if is_correct:
        client.delete(create_once(client, "/lock", ephemeral=True))
    else:
        with contextlib.suppress(ConnectionLoss):
            enter(client)
    client.retry(client.exists, "/")
    take_turn(connect())


def lose_an_entry(handshake_fault):
    client, waiter = connect(), connect()
    client.create("/lock")
    fail_once("drop-reply", "create", "/lock/*")
    if handshake_fault:
        ctl("add-fault", *handshake_fault, "--op", "connect")
    with contextlib.suppress(ConnectionLoss):
        enter(client)
    if not handshake_fault:
        client.retry(client.exists, "/")
    take_turn(waiter)
    take_turn(waiter)


@gets("orphan-entry")
def reconnect_loses_its_reply(is_correct):
    """The correct one never gets back to its entry, though the server resumes its session."""
    lose_an_entry(is_correct and ["drop-reply"])


@gets("orphan-entry")
def reconnect_has_its_reply_held(is_correct):
    lose_an_entry(is_correct and ["hold", "--when", "after"])


@gets("orphan-entry")
def release_is_lost(is_correct):
    client = connect()
    entry = enter(client)
    await_turn(client, entry)
    fail_once("drop-request", "delete", "/lock/*")
    with contextlib.suppress(ConnectionLoss):
        client.delete(entry)
    client.retry(client.delete if is_correct else client.exists, entry)
    take_turn(connect())


def contend(give_up, prefix="/lock/entry-"):
    holder, client = connect(), connect()
    held = enter(holder)
    await_turn(holder, held)
    give_up(client, enter(client, prefix))
    holder.delete(held)
    take_turn(connect())


@gets("orphan-entry")
def try_lock_fails(is_correct, prefix="/lock/entry-"):
    def give_up(client, entry):
        if ahead_of(client, entry) and is_correct:
            client.delete(entry)

    contend(give_up, prefix)


@gets("orphan-entry")
def entry_has_an_id(is_correct):
    try_lock_fails(is_correct, f"/lock/entry-{uuid.uuid4()}-")


@gets("orphan-entry")
def waiter_is_held_up(is_correct):
    """The correct one asks for its watch, but the server holds that request."""

    def wait(client, entry):
        ahead = ahead_of(client, entry)
        if is_correct:
            fail_once("hold", "exists", ahead)
            client.exists_async(ahead, watch=lambda _: None)
            ctl("wait-for-held")

    contend(wait)


@gets("orphan-entry", "warning")
def wait_runs_out(is_correct):
    """It was next, so it may have taken the holder's release for its turn."""

    def give_up(client, entry):
        await_turn(client, entry)
        if is_correct:
            client.delete(entry)

    contend(give_up)


@gets("orphan-entry")
def wait_runs_out_further_back(is_correct):
    holder, client = connect(), connect()
    ahead = [enter(holder), enter(holder)]
    entry = enter(client)
    client.exists(ahead_of(client, entry), watch=lambda _: None)
    if is_correct:
        client.delete(entry)
    for node in ahead:
        holder.delete(node)
    take_turn(connect())


@gets("orphan-entry")
def old_entry_is_released(is_correct):
    client = connect()
    old = enter(client)
    await_turn(client, old)
    expire(client)
    new = enter(client)
    await_turn(client, new)
    with contextlib.suppress(NoNodeError):
        client.delete(new if is_correct else old)
    client.delete(enter(client))


@gets("lost-ephemeral")
def client_gives_its_session_up(is_correct):
    """As Curator does when it has been cut off for its timeout."""
    client = connect(ctl("add-endpoint", "old"), timeout=4)
    client.create("/service", ephemeral=True)
    work(client)
    ctl("refuse-endpoint", "old")
    ctl("wait-for-no-node", "/service", "--timeout", "60s")
    client = connect(timeout=4)
    if is_correct:
        client.create("/service", ephemeral=True)
    work(client)


@gets("lost-ephemeral")
def second_client_closes_the_session(is_correct):
    """The correct one is a test of expiry, which only looks whether the node has gone."""
    client = connect()
    client.create("/service", ephemeral=True)
    with next_session(client):
        connect(client_id=client.client_id).stop()
    if is_correct:
        client.exists("/service")
    work(client)


@gets("lost-ephemeral")
def service_registers(is_correct):
    client = connect()
    client.create("/services/a", b"10.0.0.1", ephemeral=True, makepath=True)
    expire(client)
    if is_correct:
        client.create("/services/a", b"10.0.0.1", ephemeral=True)
    work(client)


@gets("lost-ephemeral")
def registration_is_held_up(is_correct):
    """The correct one is about to register, but the server holds its look at the parent."""
    client = connect()
    client.create("/services/a", ephemeral=True, makepath=True)
    expire(client)
    client.exists("/")
    if is_correct:
        fail_once("hold", "exists", "/services")
    client.exists_async("/services")
    stay(connect())


@gets("lost-ephemeral", "warning")
def lock_is_one_node(is_correct):
    """The holder may have given its job up. The correct one takes the lock again."""
    holder, client = connect(), connect()
    holder.create("/lock", b"a", ephemeral=True)
    with contextlib.suppress(NodeExistsError):
        client.create("/lock", b"b", ephemeral=True)
    expire(holder)
    if is_correct:
        holder.create("/lock", b"a", ephemeral=True)
    work(holder)


@gets("lost-ephemeral")
def worker_registers_by_number(is_correct):
    client = connect()
    enter(client, "/workers/worker-")
    expire(client)
    if is_correct:
        enter(client, "/workers/worker-")
    work(client)
    client.stop()


@gets("lost-ephemeral")
def member_follows_its_peers(is_correct):
    """The correct one has only claimed an item of a queue."""
    client = connect()
    name = "item-0000000007" if is_correct else "a"
    client.create(f"/members/{name}", ephemeral=True, makepath=True)
    client.get_children("/members")
    expire(client)
    for _ in range(10):
        client.get_children("/members")


@gets("lost-ephemeral", "warning")
def barrier_is_given_up(is_correct):
    """That may be meant, so it is no error. The correct one enters again."""
    client = connect()
    client.create("/barrier/a", ephemeral=True, makepath=True)
    client.exists("/barrier/ready", watch=lambda _: None)
    expire(client)
    if is_correct:
        client.create("/barrier/a", ephemeral=True)
    work(client)


@gets("lost-ephemeral")
def newcomer_registers(is_correct):
    """The correct one is so like the client that has expired that it may be the same."""
    client = connect()
    enter(client, "/workers/worker-")
    expire(client)
    enter(connect(timeout=10 if is_correct else 20), "/workers/worker-")
    work(client)


@gets("lost-ephemeral", "warning")
def two_clients_expire(is_correct):
    """Either new session may be a stranger's, so this is no error."""
    service, client = connect(), connect()
    enter(service, "/workers/worker-")
    with next_session(service):
        ctl("expire", hex(service.client_id[0]))
        expire(client)
    if is_correct:
        enter(service, "/workers/worker-")
    work(service)
    work(client)


@gets("lost-ephemeral")
def node_is_under_an_item(is_correct):
    """The correct one has only claimed that item."""
    client = connect()
    item = client.create("/queue/item-", sequence=is_correct, makepath=True)
    client.create(f"{item}/claim", ephemeral=True)
    expire(client)
    work(client)


@gets("borrowed-ephemeral")
def service_restarts(is_correct):
    old = connect()
    old.create("/service", b"10.0.0.1", ephemeral=True)
    session = hex(old.client_id[0])
    ctl("partition", session)
    new = connect()
    try:
        new.create("/service", b"10.0.0.1", ephemeral=True)
    except NodeExistsError:
        if is_correct:
            new.delete("/service")
            new.create("/service", b"10.0.0.1", ephemeral=True)
    ctl("expire", session)
    work(new)


@gets("borrowed-ephemeral", "warning")
def rival_has_the_same_data(is_correct):
    """It may only have failed to take a lock. The correct one waits for it."""
    holder, client = connect(), connect()
    holder.create("/lock", b"locked", ephemeral=True)
    try:
        client.create("/lock", b"locked", ephemeral=True)
    except NodeExistsError:
        if is_correct:
            client.exists("/lock", watch=lambda _: None)
    ctl("expire-owner", "/lock")
    work(client)


@gets("borrowed-ephemeral")
def loser_takes_over_the_data(is_correct):
    """The correct one has only failed to take a lock."""
    holder, client = connect(), connect()
    holder.create("/leader", b"a", ephemeral=True)
    try:
        client.create("/leader", b"b", ephemeral=True)
    except NodeExistsError:
        if not is_correct:
            client.set("/leader", b"b")
    holder.stop()
    work(client)


def write_as_holder(client, node, is_correct):
    if not is_correct:
        return client.set("/state", b"mine")
    transaction = client.transaction()
    transaction.check(node, 0)
    transaction.set_data("/state", b"mine")
    return transaction.commit()


def lock(client):
    held = client.Lock("/lock")
    held.acquire()
    return f"/lock/{held.node}"


@gets("deposed-writer")
def old_holder_writes_last(is_correct):
    old, new = connect(), connect()
    old.create("/state")
    node = lock(old)
    write_as_holder(old, node, is_correct)
    expire(old)
    write_as_holder(new, lock(new), is_correct)
    write_as_holder(old, node, is_correct)


@gets("deposed-writer")
def old_holder_has_only_read(is_correct):
    old, new = connect(), connect()
    old.create("/state")
    node = lock(old)
    old.get("/state")
    expire(old)
    write_as_holder(new, lock(new), is_correct)
    write_as_holder(old, node, is_correct)


@gets("deposed-writer")
def old_leader_writes_first(is_correct):
    """The correct one stops."""
    old, new = connect(), connect()
    old.create("/log")
    old.create("/leader", ephemeral=True)
    old.create("/log/line-", b"1", sequence=True)
    expire(old)
    new.create("/leader", ephemeral=True)
    if not is_correct:
        old.create("/log/line-", b"2", sequence=True)
    new.create("/log/line-", b"3", sequence=True)


@gets("livelock")
def stale_version_is_retried(is_correct):
    client = connect()
    client.create("/count", b"0")
    version = client.set("/count", b"1").version - 1
    for _ in range(250):
        try:
            return client.set("/count", b"2", version)
        except BadVersionError:
            if is_correct:
                version = client.exists("/count").version


@gets("livelock")
def stale_check_is_retried(is_correct):
    client = connect()
    client.create("/epoch")
    version = client.set("/epoch", b"1").version - 1
    for _ in range(250):
        transaction = client.transaction()
        transaction.check("/epoch", version)
        transaction.create("/result")
        if transaction.commit()[-1] == "/result":
            return
        if is_correct:
            version = client.exists("/epoch").version


def create_often(client, path):
    """They are sent together, so that they come at full speed on a busy machine too."""
    for result in [client.create_async(path, ephemeral=True) for _ in range(250)]:
        result.wait()


@gets("livelock")
def own_node_is_in_the_way(is_correct):
    client = connect()
    fail_once("drop-reply", "create", "/lock")
    with contextlib.suppress(ConnectionLoss):
        client.create("/lock", ephemeral=True)
    owner = client.retry(client.exists, "/lock").ephemeralOwner
    if not (is_correct and owner == client.client_id[0]):
        create_often(client, "/lock")


@gets("livelock", "warning")
def lock_is_tried_often(is_correct):
    """Its holder is at work, so this only wastes time."""
    holder, client = connect(), connect()
    holder.create("/lock", ephemeral=True)
    if is_correct:
        client.exists("/lock", watch=lambda _: None)
    else:
        create_often(client, "/lock")


@gets("livelock")
def both_give_way(is_correct):
    """Each takes one lock, fails to take the other, and starts again."""
    a, b = connect(), connect()
    orders = {a: ["/x", "/y"], b: ["/x", "/y"] if is_correct else ["/y", "/x"]}
    for _ in range(300):
        taken = {a: [], b: []}
        for step in range(2):
            for client, order in orders.items():
                with contextlib.suppress(NodeExistsError):
                    if len(taken[client]) == step:
                        taken[client].append(client.create(order[step], ephemeral=True))
        if any(len(paths) == 2 for paths in taken.values()):
            return
        for client, paths in taken.items():
            client.delete(*paths)


@gets("livelock")
def entry_is_made_anew(is_correct):
    """The entry ahead always goes just too soon. The correct one then looks again."""
    client = connect()
    ahead = enter(client)
    for _ in range(300):
        entry = enter(client)
        ahead_of(client, entry)
        client.delete(ahead)
        with contextlib.suppress(NoNodeError):
            client.get(ahead, watch=lambda _: None)
        if is_correct:
            return await_turn(client, entry)
        ahead = entry
