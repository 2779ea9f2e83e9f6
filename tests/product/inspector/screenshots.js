// Usage: node screenshots.js DIRECTORY
// Pictures every view, light, dark and narrow, while clients work. docs/inspector.png is its tree-light.png.

import { setTimeout as sleep } from "node:timers/promises";
import { EPHEMERAL, EPHEMERAL_SEQUENTIAL, launchBrowser, PERSISTENT_SEQUENTIAL, stage } from "./stage.js";

const browser = await launchBrowser();
let end;
const look = { viewport: { width: 1400, height: 700 } };
const flags = ["--ensemble=3"];
const { page, open, connect, control } = await stage(browser, (undo) => (end = undo), { look, flags });

async function shoot(name, place, prepare = () => {}) {
  await open(place);
  await sleep(1500);
  await prepare();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await sleep(700);
    await page.screenshot({ path: `${process.argv[2]}/${name}-${colorScheme}.png` });
  }
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 390, height: 780 });
  await page.screenshot({ path: `${process.argv[2]}/${name}-narrow.png` });
  await page.setViewportSize(look.viewport);
}

await shoot("empty", "#/tree");
const workers = [await connect(), await connect(), await connect()];
const [first, second] = workers;
for (const path of ["/app", "/app/jobs", "/app/lock", "/app/workers"]) await first.create(path);
for (const [index, worker] of workers.entries()) {
  const about = { host: `worker-${index}.internal`, port: 9092, roles: ["index", "query"] };
  await worker.create(`/app/workers/worker-${index}`, JSON.stringify(about), EPHEMERAL);
  await worker.create("/app/lock/lock-", "", EPHEMERAL_SEQUENTIAL);
  await worker.create("/app/jobs/job-", "resize", PERSISTENT_SEQUENTIAL);
}
await second.call("getData", "/app/workers/worker-0", () => {});
await second.call("getChildren", "/app/jobs", () => {});
const rule = { action: "error", error: "BadVersion", op: "setData", path: "/app/*", times: 1 };
await control("POST", "faults", rule);
await first.call("setData", "/app/jobs", Buffer.from("x")).catch(() => {});
await first.create("/app/jobs/job-", "resize", PERSISTENT_SEQUENTIAL);
await shoot("journal", "#/journal");
await shoot("timeline", "#/timeline");

// A minute of uneven traffic fills the charts.
await open("#/tree/app/lock");
for (let step = 0; step < 300; step += 1) {
  const burst = Array.from({ length: 30 + 20 * Math.sin(step / 17) + (step % 7) }, () => first.read("/app"));
  await Promise.all([...burst, sleep(200)]);
}
const traffic = setInterval(() => first.read("/app"), 6);
await shoot("jobs", "#/tree/app/jobs");
await shoot("tree", "#/tree/app/workers/worker-0");
await shoot("sessions", "#/sessions");
await control("POST", "members/2/lag", {});
await control("POST", "endpoints", { name: "worker" });
await control("POST", "endpoints/worker/silence");
await control("POST", "faults", { action: "hold", op: "delete" });
second.call("remove", "/app/jobs").catch(() => {});
for (const view of ["faults", "endpoints", "members"]) await shoot(view, `#/${view}`);
await control("DELETE", "faults");
await shoot("edit", "#/tree/app/workers/worker-0", () => page.getByRole("button", { name: "Edit" }).click());
clearInterval(traffic);
await end();
await browser.close();
