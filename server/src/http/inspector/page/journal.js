// The journal view: requests, results and events as they happen, newest first.

import { lookUp, Refusal } from "./api.js";
import { empty, field, h, refresh, table, values } from "./dom.js";
import { OPERATIONS } from "./faults.js";
import { journalHref, nodeLink, place, sessionLink } from "./links.js";

/** @typedef {import("./api.js").Entry} Entry */

const ENTRIES_MAX = 200;
const FAULTS = ["delay", "drop-request", "drop-reply", "partition"];

let isPaused = false;
/** @type {{ address: string, found: Entry[] | Refusal }} */
let latest = { address: "", found: [] };

export async function journalView() {
  const { query: filter } = place();
  const address = location.hash;
  if (!isPaused || latest.address !== address)
    latest = { address, found: await lookUp("journal", { ...filter, limit: ENTRIES_MAX }) };
  const toggle = () => {
    isPaused = !isPaused;
    refresh();
  };
  const pause = h("button", { "aria-pressed": String(isPaused), onclick: toggle }, "Pause");
  const isFiltered = Object.keys(filter).length > 0;
  return [
    h(
      "section.panel.stack",
      {},
      h("div.row", {}, h("h1.grow", {}, "Journal"), pause),
      filterForm(filter),
      stream(latest.found, isFiltered),
    ),
  ];
}

/** @param {Record<string, string>} filter */
function filterForm({ op, path, session }) {
  /** @param {Event & { currentTarget: HTMLFormElement }} event */
  const apply = (event) => {
    event.preventDefault();
    const typed = Object.entries(values(event.currentTarget)).map(([name, value]) => [name, value.trim()]);
    history.replaceState(null, "", journalHref(Object.fromEntries(typed.filter(([, value]) => value))));
    refresh();
  };
  const options = [...OPERATIONS, "connect", "disconnect", "expire", "event"].map((name) =>
    h("option", { selected: name === op }, name),
  );
  return h(
    "form.fields",
    { oninput: apply, onsubmit: apply },
    field("Operation", h("select", { name: "op" }, h("option", { value: "" }, "any"), options)),
    field("Path", h("input.mono", { name: "path", type: "search", value: path, placeholder: "/locks/**" })),
    field("Session", h("input.mono", { name: "session", value: session, placeholder: "0x…" })),
  );
}

/**
 * @param {Entry[] | Refusal} found
 * @param {boolean} isFiltered
 */
function stream(found, isFiltered) {
  if (found instanceof Refusal) return h("p.notice.warn", { role: "status" }, found.message);
  if (found.length > 0)
    return table(["Time", "Session", "Operation", "Path", "Result", "Zxid"], found.map(row).reverse());
  return isFiltered
    ? empty("Nothing matches yet", "In a path, * stays within a name and ** spans names.")
    : empty(
        "Nothing has happened yet",
        "Requests, their results and watch events show here as they happen. Pings are left out.",
      );
}

/** @param {Entry} entry */
function row({ seq, timeMs, session, op, path, result, zxid }) {
  const tone = result === "Ok" ? "good" : op === "event" ? "info" : FAULTS.includes(result) ? "bad" : "warn";
  const time = new Date(timeMs).toLocaleTimeString("en-GB", {
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    fractionalSecondDigits: 3,
  });
  return h(
    "tr",
    { key: seq },
    h("td.mono.quiet", {}, time),
    h("td", {}, sessionLink(session)),
    h("td", {}, op),
    h("td", {}, path?.startsWith("/") ? nodeLink(path) : h("span.path", {}, path)),
    h("td", {}, h(`span.badge.${tone}`, {}, result)),
    h("td.mono.quiet", {}, zxid),
  );
}
