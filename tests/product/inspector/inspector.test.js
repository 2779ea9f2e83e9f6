import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { EPHEMERAL, item, launchBrowser, PERSISTENT_SEQUENTIAL, press, stage } from "./stage.js";

const browser = await launchBrowser();
after(() => browser.close());

const start = (t, options) => stage(browser, (undo) => t.after(undo), options);
const shownData = (page) => page.locator("pre").textContent();

test("a node appears as a client creates it, and can be edited, given a child and deleted", async (t) => {
  const { page, open, connect } = await start(t);
  await open();
  await page.getByText("Nothing here yet").waitFor();
  const app = await connect();
  await app.create("/greeting", "hello");
  await item(page, "greeting").click();
  assert.equal(await shownData(page), "hello");

  await press(page, "Edit");
  await page.getByRole("textbox", { name: "Data" }).fill("grüß dich");
  await press(page, "Save");
  await page.locator("pre", { hasText: "grüß dich" }).waitFor();
  assert.equal(String(await app.read("/greeting")), "grüß dich");

  await press(page, "Add child");
  await page.getByLabel("Name").fill("a+b & 100%?");
  await press(page, "Create");
  await page.getByRole("heading", { name: "/greeting/a+b & 100%?", exact: true }).waitFor();
  await page.reload();
  await press(page, "Delete");
  await press(page.getByRole("dialog"), "Delete");
  await item(page, "100%").waitFor({ state: "detached" });
  assert.deepEqual(await app.call("getChildren", "/greeting"), []);
});

test("data shows as JSON or hex, and saving it changes no byte", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  await app.create("/json", '{"id":9007199254740993,"tags":[], "a,b":["x"]}');
  await open("#/tree/json");
  const laidOut = '{\n  "id": 9007199254740993,\n  "tags": [],\n  "a,b": [\n    "x"\n  ]\n}';
  assert.equal(await shownData(page), laidOut);
  await press(page, "Hex");
  await page.locator("pre", { hasText: "000000  7b 22 69 64" }).waitFor();

  for (const [name, bytes] of Object.entries({
    binary: [0xff, 0, 65],
    crlf: [97, 13, 10],
    newline: [10, 97],
  })) {
    await app.create(`/${name}`, bytes);
    await item(page, name).click();
    await page.getByRole("heading", { name: `/${name}`, exact: true }).waitFor();
    await press(page, "Edit");
    await press(page, "Save");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal((await app.call("exists", `/${name}`)).version, 1);
    assert.deepEqual([...(await app.read(`/${name}`))], bytes);
  }
});

test("a session shows with its ephemerals and watches, and can be expired", async (t) => {
  const { page, open, connect } = await start(t);
  const [leader, follower] = [await connect(), await connect()];
  await leader.create("/leader", "", EPHEMERAL);
  const heard = new Promise((hear) => follower.client.exists("/leader", hear, () => {}));
  await open("#/sessions");
  const row = ({ id }) => page.getByRole("row", { name: id });
  await row(follower).getByText("/leader").waitFor();
  await row(leader).getByText("/leader").waitFor();

  const expired = once(leader.client, "expired");
  await press(row(leader), "Expire");
  await row(leader).waitFor({ state: "detached" });
  assert.equal((await heard).getName(), "NODE_DELETED");
  await expired;

  const dropped = once(follower.client, "disconnected");
  await press(row(follower), "Disconnect");
  await dropped;
});

test("names and data that hold markup stay text in every view", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  const name = `<script>window.ran=1<"'><img src=x onerror=window.ran=1>`;
  const data = "</pre></textarea><script>window.ran=1</script>";
  await app.create(`/${name}`, data, EPHEMERAL);
  const policy = (await open()).headers()["content-security-policy"];
  assert.match(policy, /default-src 'none'; script-src 'self';/);
  const isInert = async () => {
    assert.equal(await page.locator("body script, main img, dialog img").count(), 0);
    assert.equal(await page.evaluate("window.ran"), undefined);
  };

  await item(page, name).click();
  assert.equal(await shownData(page), data);
  await press(page, "Edit");
  assert.equal(await page.getByRole("textbox", { name: "Data" }).inputValue(), data);
  await isInert();
  await press(page, "Cancel");
  for (const view of ["Sessions", "Journal"]) {
    await page.getByRole("navigation").getByRole("link", { name: view }).click();
    await page.getByRole("heading", { name: view }).waitFor();
    await page.getByRole("link", { name: `/${name}`, exact: true }).waitFor();
    await isInert();
  }
});

test("sequential children are in sequence order, and the tree works by keyboard", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  await app.create("/lock");
  for (const prefix of ["c-", "a-", "b-"]) await app.create(`/lock/${prefix}`, "", PERSISTENT_SEQUENTIAL);
  await open();
  await item(page, "lock").waitFor();
  for (const key of ["/", "Tab", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await item(page, "b-0").waitFor();
  const names = await item(page, /-0/).allTextContents();
  assert.deepEqual(names, ["c-0000000000", "a-0000000001", "b-0000000002"]);
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "/lock/a-0000000001" }).waitFor();
  assert.equal(await page.locator(":focus").textContent(), "a-0000000001");
});

test("a parent of 100,000 is shown a page at a time, and can be searched", async (t) => {
  const directory = await mkdtemp(join(tmpdir(), "inspector-"));
  t.after(() => rm(directory, { recursive: true }));
  const paths = Array.from(
    { length: 100_000 },
    (_, index) => `/queue/job-${String(index).padStart(10, "0")}`,
  );
  await writeFile(
    join(directory, "tree.json"),
    JSON.stringify(Object.fromEntries(paths.map((path) => [path, ""]))),
  );
  const { page, open } = await start(t, { flags: ["--fixture", join(directory, "tree.json")] });
  await open("#/tree/queue");
  await page.getByText("1–100 of 100,000").waitFor();
  assert.equal(await item(page, /job-/).count(), 100);
  await press(page, "Last");
  await item(page, "job-0000099999").waitFor();
  await page.getByRole("searchbox").fill("JOB-0000054321");
  await page.getByRole("link", { name: "/queue/job-0000054321" }).click();
  await page.getByRole("heading", { name: "/queue/job-0000054321" }).waitFor();
});

test("a rule from the form fires, and the filtered journal shows it", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  await open("#/faults");
  await page.getByLabel("Action").selectOption("error");
  await page.getByLabel(/^Error/).selectOption("NoAuth");
  await page.getByLabel("Path").fill("locks");
  await press(page, "Add rule");
  await page.getByRole("alert").getByText("path: ").waitFor();
  await page.getByLabel("Path").fill("/lock*");
  await press(page, "Add rule");
  await page.getByRole("row", { name: "/lock*" }).waitFor();
  await app.create("/other");
  await assert.rejects(app.create("/locks"), { name: "NO_AUTH" });

  await page.getByRole("link", { name: "Journal" }).click();
  await page.getByRole("row", { name: "/other" }).waitFor();
  await page.getByLabel("Path").fill("/l*");
  await page.getByRole("row", { name: "/other" }).waitFor({ state: "detached" });
  await page.getByRole("row", { name: "create /locks NoAuth" }).waitFor();
});

test("it asks for the token, and shows nothing without the right one", async (t) => {
  const { page, open } = await start(t, { flags: ["--control-token=sesame"] });
  await open();
  await page.getByLabel("Token").fill("sésame €");
  await press(page, "Open");
  await page.getByText("That token is wrong.").waitFor();
  assert.equal(await page.getByRole("treeitem").count(), 0);
  await page.getByLabel("Token").fill("sesame");
  await press(page, "Open");
  await item(page, "zookeeper").waitFor();
});

test("it says so when the server has gone", async (t) => {
  const { page, open, server } = await start(t);
  await open();
  await item(page, "zookeeper").waitFor();
  server.stdin.end();
  await page.getByText("The server does not answer.").waitFor();
});
