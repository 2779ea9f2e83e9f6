// The timeline view: a lane for each session, and time running down the page.

import { h, pager, refresh } from "./dom.js";
import { readFinding } from "./finding.js";
import { droppedRow, journalPanel, resultBadge, timeOf } from "./journal.js";
import { sessionLink } from "./links.js";

/** @typedef {import("./api.js").Entry} Entry */
/** @typedef {import("./finding.js").Finding} Finding */

/** Further sessions share one more lane. */
const LANES_MAX = 8;
const PAGE = 200;
const CONTROLS = "0x0";

/** @type {Finding | string | undefined} A string says why a file was refused. */
let opened;
let offset = 0;

export async function timelineView() {
  if (typeof opened === "object") return findingPanels(opened);
  /** @param {Event & { target: HTMLInputElement }} event */
  const onchange = async ({ target }) => {
    const [file] = target.files ?? [];
    const found = file && (await readFinding(file));
    target.value = "";
    const fault =
      typeof found === "object" ? found.journal.findIndex(({ seq }) => seq === found.faultSeqs[0]) : 0;
    show(found, Math.max(fault - (fault % PAGE), 0));
  };
  const chooser = h(
    "label.button",
    {},
    "Open a finding",
    h("input", { type: "file", accept: ".json", onchange }),
  );
  const panels = await journalPanel("Timeline", (entries) => lanes(entries, sessionLink, []), chooser);
  return opened ? [h("p.notice.bad", { role: "alert" }, opened), ...panels] : panels;
}

/**
 * @param {Finding | string | undefined} finding
 * @param {number} first the place of the first entry to show
 */
function show(finding, first) {
  [opened, offset] = [finding, first];
  refresh();
}

/** @param {Finding} finding */
function findingPanels(finding) {
  const { kind, summary, story, faultSeqs, sessions, journal, output } = finding;
  const close = h("button", { onclick: () => show(undefined, 0) }, "Back to the live server");
  // The names that the story uses.
  const name = (/** @type {string} */ id) =>
    sessions.includes(id) ? `Session ${sessions.indexOf(id) + 1}` : id;
  return [
    h(
      "section.panel.stack",
      { key: "finding" },
      h("div.row", {}, h("span.badge.bad", {}, kind.replace("-", " ")), h("h1.grow", {}, summary), close),
      story.map((sentence) => h("p", {}, sentence)),
      pager("div", offset, PAGE, journal.length, (first) => show(finding, first)),
      lanes(journal.slice(offset, offset + PAGE), name, faultSeqs),
      output && h("section.stack.tight", {}, h("h2", {}, "The end of its output"), h("pre", {}, output)),
    ),
  ];
}

/**
 * @param {Entry[]} entries oldest first
 * @param {(session: string) => import("./dom.js").Child} name
 * @param {number[]} marked the entries at which a fault began
 */
function lanes(entries, name, marked) {
  const sessions = [...new Set(entries.filter(({ op }) => op !== "dropped").map(({ session }) => session))];
  const own = sessions.slice(0, LANES_MAX);
  const titles = own.map((id) => (id === CONTROLS ? "No session" : name(id)));
  if (sessions.length > LANES_MAX) titles.push("Other sessions");
  const rows = entries.map((entry) => {
    const { seq, session, op, path, member } = entry;
    if (op === "dropped") return droppedRow(entry, titles.length + 1);
    const lane = own.includes(session) ? own.indexOf(session) : LANES_MAX;
    const kind =
      marked.includes(seq) || entry.rule !== undefined ? "fault" : op === "event" ? "event" : "request";
    const step = h(
      `div.step.${kind}`,
      {},
      h("b", {}, op),
      path && h("span.path", {}, path),
      resultBadge(entry),
      member !== undefined && h("span.quiet", {}, "member ", member),
      lane === LANES_MAX && name(session),
    );
    const cells = titles.map((_, index) => h("td", {}, index === lane && step));
    return h("tr", { key: seq }, h("td.mono.quiet", {}, timeOf(entry)), cells);
  });
  const head = h(
    "tr",
    {},
    ["Time", ...titles].map((title) => h("th", { scope: "col" }, title)),
  );
  return h("table.lanes", {}, h("thead", {}, head), h("tbody", {}, rows));
}
