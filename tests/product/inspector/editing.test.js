import assert from "node:assert/strict";
import { after, test } from "node:test";
import { button, EPHEMERAL_SEQUENTIAL, item, launchBrowser, press, stage } from "./stage.js";

const browser = await launchBrowser();
after(() => browser.close());

const start = (t, options) => stage(browser, (undo) => t.after(undo), options);
const typed = (page) => page.getByRole("textbox", { name: "Data" });
const closed = (page) => page.getByRole("dialog").waitFor({ state: "detached" });

test("a node that was deleted and made again is neither overwritten nor deleted", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  await app.create("/lock", "first");
  for (const [action, verb] of [
    ["Edit", "Save"],
    ["Delete", "Delete"],
  ]) {
    await open("#/tree/lock");
    await page.reload();
    await press(page, action);
    await page.getByRole("dialog").waitFor();
    await app.call("remove", "/lock");
    await app.create("/lock", action);
    await press(page.getByRole("dialog"), verb);
    await page.getByRole("alert").getByText("/lock").waitFor();
    assert.equal(String(await app.read("/lock")), action);
  }
});

test("null stays null, and can be chosen", async (t) => {
  const { page, open, control } = await start(t);
  await control("POST", "tree?path=/none", { data: null });
  await control("POST", "tree?path=/some", { data: "text" });
  for (const path of ["/none", "/some"]) {
    await open(`#/tree${path}`);
    await page.getByRole("heading", { name: path, exact: true }).waitFor();
    await press(page, "Edit");
    if (path === "/some") await page.getByLabel("Written as").selectOption("Null");
    await press(page, "Save");
    await closed(page);
    const { data, stat } = await control("GET", `tree?path=${path}`);
    assert.deepEqual([data, stat.version], [null, 1]);
  }
});

test("switching between text and base64 keeps the bytes", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  for (const [path, bytes, format, shown] of [
    ["/text", Buffer.from("\ufeffgrüß"), "Base64", "77u/Z3LDvMOf"],
    ["/binary", Buffer.from([0xff, 0]), "Text", "/wA="],
  ]) {
    await app.create(path, bytes);
    await open(`#/tree${path}`);
    await page.getByRole("heading", { name: path, exact: true }).waitFor();
    await press(page, "Edit");
    await page.getByLabel("Written as").selectOption(format);
    assert.equal(await typed(page).inputValue(), shown);
    await press(page, "Save");
    await closed(page);
    assert.deepEqual(await app.read(path), bytes);
  }
});

test("a conflict shows the other value and can be saved over, and closing loses no text", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  await app.create("/shared", "first");
  await open("#/tree/shared");
  await press(page, "Edit");
  await typed(page).fill("mine");
  await page.keyboard.press("Escape");
  await closed(page);
  await press(page, "Edit");
  assert.equal(await typed(page).inputValue(), "mine");

  await app.call("setData", "/shared", Buffer.from("theirs"));
  await press(page, "Save");
  assert.equal(await page.getByLabel("Its data now").textContent(), "theirs");
  assert.equal(String(await app.read("/shared")), "theirs");
  await press(page, "Save");
  await closed(page);
  assert.equal(String(await app.read("/shared")), "mine");
});

test("a subtree is deleted in one action, which gives the count", async (t) => {
  const { page, open, control } = await start(t);
  for (let index = 0; index < 15; index += 1)
    await control("POST", `tree?path=/top/${index}/leaf&parents=true`, { data: "" });
  await open("#/tree/top");
  await press(page, "Delete");
  await press(page.getByRole("dialog", { name: "Delete /top and the 30 nodes below it?" }), "Delete");
  await closed(page);
  assert.deepEqual((await control("GET", "tree/search?text=top")).paths, []);
});

test("text with a stray byte shows as text, and hex has pages", async (t) => {
  const { page, open, connect } = await start(t);
  await (await connect()).create("/large", Buffer.concat([Buffer.alloc(70_000, "a"), Buffer.from([0xff])]));
  await open("#/tree/large");
  await page.locator("pre", { hasText: "aaa\ufffd" }).waitFor();
  await press(page, "Hex");
  await button(page, "Last").click();
  await page.locator("pre", { hasText: "011170  ff" }).waitFor();
});

test("the best match comes first, and a link reveals its node with its number and owner", async (t) => {
  const { page, open, connect } = await start(t);
  const app = await connect();
  await app.create("/a");
  const prefix = `/a/job-${"x".repeat(80)}`;
  await Promise.all(Array.from({ length: 750 }, () => app.create(prefix, "", EPHEMERAL_SEQUENTIAL)));
  await app.create("/job");
  await open(`#/tree${prefix}0000000678`);
  const selected = page.getByRole("treeitem", { selected: true });
  await selected.getByText(`…${app.id.slice(-6)}`).waitFor();
  const [number, list] = [
    await selected.getByText("0000000678").boundingBox(),
    await page.getByRole("tree").boundingBox(),
  ];
  assert.ok(number.x + number.width < list.x + list.width && number.y < list.y + list.height);
  assert.equal(await item(page, /job-x/).count(), 100);

  await page.getByRole("searchbox").fill("/job");
  assert.equal(await page.getByLabel("Matches").getByRole("link").first().textContent(), "/job");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "/job", exact: true }).waitFor();
});
