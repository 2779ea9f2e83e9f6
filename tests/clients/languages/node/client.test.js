// node-zookeeper-client against the server in ZOOKEEPER_CONNECT.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const { test } = require("node:test");
const { promisify } = require("node:util");
const { createClient, CreateMode, Event, Exception } = require("node-zookeeper-client");

const call = (client, method, ...values) => promisify(client[method]).apply(client, values);
const interrupt = (...values) => execFileSync("../interrupt.py", values, { stdio: "inherit" });

async function connect(context) {
  const client = createClient(process.env.ZOOKEEPER_CONNECT, { sessionTimeout: 30_000 });
  context.after(() => client.close());
  client.connect();
  await once(client, "connected");
  return client;
}

/** Runs `body` with two sessions and a node of its own. */
function scenario(name, body) {
  test(name, { timeout: 60_000 }, async (context) => {
    const [client, other] = await Promise.all([connect(context), connect(context)]);
    await body(client, other, await call(client, "create", `/node-${name}`));
  });
}

/** Sets a watch, and gives a function that waits for it to fire with the given type. */
async function watch(client, method, path) {
  let watcher;
  const fired = new Promise((resolve) => {
    watcher = resolve;
  });
  await call(client, method, path, watcher);
  return async (type) => {
    const event = await fired;
    assert.deepEqual([event.getType(), event.getPath()], [type, path]);
  };
}

scenario("sessions", async (client, other, root) => {
  assert.equal(client.getSessionTimeout(), 30_000);
  const owned = await call(other, "create", `${root}/owned`, CreateMode.EPHEMERAL);
  assert.deepEqual((await call(client, "exists", owned)).ephemeralOwner, other.getSessionId());
  const expect = await watch(client, "exists", owned);
  other.close();
  await expect(Event.NODE_DELETED);
});

scenario("crud", async (client, _other, root) => {
  await assert.rejects(call(client, "create", root), { code: Exception.NODE_EXISTS });
  const stat = await call(client, "setData", root, Buffer.from("one"), 0);
  assert.deepEqual([stat.version, stat.dataLength], [1, 3]);
  await assert.rejects(call(client, "setData", root, Buffer.from("two"), 0), { code: Exception.BAD_VERSION });
  assert.equal(String(await call(client, "getData", root)), "one");
  assert.equal((await call(client, "getACL", root))[0].id.id, "anyone");
  const child = await call(client, "create", `${root}/n-`, CreateMode.PERSISTENT_SEQUENTIAL);
  assert.deepEqual(await call(client, "getChildren", root), ["n-0000000000"]);
  await assert.rejects(call(client, "remove", root), { code: Exception.NOT_EMPTY });
  await call(client, "remove", child);
  await call(client, "remove", root, 1);
  await assert.rejects(call(client, "getData", root), { code: Exception.NO_NODE });
});

scenario("watches", async (client, other, root) => {
  const expectData = await watch(client, "getData", root);
  const expectChildren = await watch(client, "getChildren", root);
  const expectChild = await watch(client, "exists", `${root}/child`);
  await call(other, "setData", root, Buffer.from("new"));
  await call(other, "create", `${root}/child`);
  await expectData(Event.NODE_DATA_CHANGED);
  await expectChildren(Event.NODE_CHILDREN_CHANGED);
  await expectChild(Event.NODE_CREATED);
});

scenario("multi", async (client, _other, root) => {
  const path = `${root}/node`;
  const good = client.transaction().create(path).setData(path, Buffer.from("two"), 0).check(path, 1);
  const results = await call(good, "commit");
  assert.deepEqual([results.length, results[0].path, results[1].stat.version], [3, path, 1]);
  const bad = client.transaction().remove(path).check(`${root}/absent`, 0);
  await assert.rejects(call(bad, "commit"), { code: Exception.NO_NODE });
  assert.equal(String(await call(client, "getData", path)), "two");
});

scenario("reconnect", async (client, other, root) => {
  const session = Buffer.from(client.getSessionId());
  const kept = await call(client, "create", `${root}/kept`, CreateMode.EPHEMERAL);
  const expectData = await watch(client, "getData", kept);
  const expectChildren = await watch(client, "getChildren", root);
  const expectLater = await watch(client, "exists", `${root}/later`);

  const reconnected = once(client, "connected");
  interrupt("disconnect", session.toString("hex"));
  await call(other, "setData", kept, Buffer.from("meanwhile"));
  await reconnected;
  await expectData(Event.NODE_DATA_CHANGED);
  assert.deepEqual(client.getSessionId(), session);
  assert.deepEqual((await call(client, "exists", kept)).ephemeralOwner, session);

  await call(other, "create", `${root}/later`);
  await expectChildren(Event.NODE_CHILDREN_CHANGED);
  await expectLater(Event.NODE_CREATED);
});

scenario("expiry", async (client, other, root) => {
  const lost = await call(client, "create", `${root}/lost`, CreateMode.EPHEMERAL);
  const expired = once(client, "expired");
  interrupt("expire", client.getSessionId().toString("hex"), client.getSessionPassword().toString("hex"));
  await expired;
  assert.equal(await call(other, "exists", lost), null);
});
