// The journal view: requests, results and events as they happen, newest first.

import { lookUp, Refusal } from "./api.js";
import { empty, field, h, refresh, table, values } from "./dom.js";
import { nodeLink, place, sessionLink } from "./links.js";
import { OPERATIONS } from "./rule-form.js";

/** @typedef {import("./api.js").Entry} Entry */

const ENTRIES_MAX = 200;
const HEADINGS = ["Time", "Session", "Operation", "Path", "Result", "Zxid"];
const FAULTS = ["delay", "drop-request", "drop-reply", "partition", "hold", "expire", "elect"];

let isPaused = false;
/** @type {{ address: string, found: Entry[] | Refusal }} */
let latest = { address: "", found: [] };

export const journalView = () =>
  journalPanel("Journal", (entries) => table(HEADINGS, entries.map(row).reverse()));

/**
 * The filters, the pause and the pages, around whatever `show` makes of the entries.
 * @param {string} title
 * @param {(entries: Entry[]) => Element} show
 * @param {Element[]} buttons
 */
export async function journalPanel(title, show, ...buttons) {
  const { query: filter } = place();
  const address = location.hash;
  // One more than is shown tells whether there are older ones.
  if (!isPaused || latest.address !== address)
    latest = { address, found: await lookUp("journal", { ...filter, limit: ENTRIES_MAX + 1 }) };
  const toggle = () => {
    isPaused = !isPaused;
    refresh();
  };
  const pause = h("button", { "aria-pressed": String(isPaused), onclick: toggle }, "Pause");
  return [
    h(
      "section.panel.stack",
      {},
      h("div.row", {}, h("h1.grow", {}, title), buttons, pause),
      filterForm(filter),
      isPaused &&
        h("div.notice.warn", { key: "paused", role: "status" }, "Paused. New entries are not shown."),
      page(latest.found, filter, show),
    ),
  ];
}

/** @param {Record<string, string>} filter */
const hrefWith = (filter) => `#/${place().view}?${new URLSearchParams(filter)}`;

/** @param {Record<string, string>} filter */
function filterForm({ op, path, session, result }) {
  /** @param {Event & { currentTarget: HTMLFormElement }} event */
  const apply = (event) => {
    event.preventDefault();
    const typed = Object.entries(values(event.currentTarget)).map(([name, value]) => [name, value.trim()]);
    history.replaceState(null, "", hrefWith(Object.fromEntries(typed.filter(([, value]) => value))));
    refresh();
  };
  const options = [...OPERATIONS, "disconnect", "expire", "reply"].map((name) =>
    h("option", { selected: name === op }, name),
  );
  return h(
    "form.fields",
    { oninput: apply, onsubmit: apply },
    field("Operation", h("select", { name: "op" }, h("option", { value: "" }, "any"), options)),
    field("Path", h("input.mono", { name: "path", type: "search", value: path, placeholder: "/locks/**" })),
    field("Session", h("input.mono", { name: "session", value: session, placeholder: "0x…" })),
    field("Result", h("input.mono", { name: "result", value: result, placeholder: "NoAuth" })),
  );
}

/**
 * @param {Entry[] | Refusal} found
 * @param {Record<string, string>} query
 * @param {(entries: Entry[]) => Element} show
 */
function page(found, query, show) {
  if (found instanceof Refusal) return h("p.notice.warn", { role: "status" }, found.message);
  const { before, ...filter } = query;
  const entries = found.slice(-ENTRIES_MAX);
  const links = h(
    "nav.row",
    { "aria-label": "Pages" },
    before && h("a", { href: hrefWith(filter) }, "Newest entries"),
    found.length > ENTRIES_MAX &&
      h("a", { href: hrefWith({ ...filter, before: String(entries[0].seq) }) }, "Older entries"),
  );
  const nothing =
    Object.keys(query).length > 0
      ? empty("Nothing matches yet", "In a path, * stays within a name and ** spans names.")
      : empty(
          "Nothing has happened yet",
          "Requests, their results and watch events show here as they happen. Pings are left out.",
        );
  return [links, entries.length > 0 ? show(entries) : nothing];
}

/** @param {Entry} entry */
export function resultBadge({ op, result, appliedResult, rule }) {
  const isFault = rule !== undefined || FAULTS.includes(result);
  const tone = isFault ? "bad" : result === "Ok" ? "good" : op === "event" ? "info" : "warn";
  return h(`span.badge.${tone}`, {}, result, appliedResult && ` (${appliedResult})`);
}

/** @param {Entry} entry */
export const timeOf = ({ timeMs }) =>
  new Date(timeMs).toLocaleTimeString("en-GB", {
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    fractionalSecondDigits: 3,
  });

/**
 * Stands for entries that the journal no longer has, which belong to no one session.
 * @param {Entry} entry
 * @param {number} columns
 */
export const droppedRow = ({ seq, result }, columns) =>
  h(
    "tr",
    { key: `dropped ${seq}` },
    h("td", { colspan: columns }, h("div.notice.warn", {}, `Up to here, the journal has dropped ${result}.`)),
  );

/** @param {Entry} entry */
function row(entry) {
  const { seq, session, op, path, zxid } = entry;
  if (op === "dropped") return droppedRow(entry, HEADINGS.length);
  return h(
    "tr",
    { key: seq },
    h("td.mono.quiet", {}, timeOf(entry)),
    h("td", {}, sessionLink(session)),
    h("td", {}, op),
    h("td", {}, path?.startsWith("/") ? nodeLink(path) : h("span.path", {}, path)),
    h("td", {}, resultBadge(entry)),
    h("td.mono.quiet", {}, zxid),
  );
}
