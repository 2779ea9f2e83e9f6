// The faults view: the rules in force, and a form to add one.

import { call, explain } from "./api.js";
import { actionButton } from "./dialog.js";
import { empty, field, h, refresh, table, values } from "./dom.js";
import { sessionLink } from "./links.js";

/** @typedef {import("./api.js").Rule} Rule */

export const OPERATIONS =
  `create delete exists getData setData getChildren getACL setACL multi multiRead check sync addWatch
  removeWatches checkWatches setWatches getEphemerals getAllChildrenNumber whoAmI auth sasl ping closeSession`.split(
    /\s+/,
  );
const ERRORS =
  `NoNode NodeExists BadVersion NotEmpty NoAuth ConnectionLoss SessionExpired SessionMoved OperationTimeout
  QuotaExceeded Throttled SystemError`.split(/\s+/);
const ACTIONS = {
  "drop-reply": "Lose the reply",
  "drop-request": "Lose the request",
  error: "Return an error",
  delay: "Delay it",
};
const NUMBERS = ["delayMs", "skip", "times", "probability", "seed"];

let action = "drop-reply";
let problem = "";

export async function faultsView() {
  /** @type {Rule[]} */
  const rules = await call("GET", "faults");
  const clear =
    rules.length > 0 && actionButton("button.danger", "Remove all", () => call("DELETE", "faults"));
  const list =
    rules.length > 0
      ? table(["Rule", "Action", "Operation", "Path", "Session", "When", "Fired", "Actions"], rules.map(row))
      : empty(
          "The server is behaving",
          "Add a rule to see how a client copes with a lost reply, an error or a delay.",
        );
  return [
    h("section.panel.stack", {}, h("div.row", {}, h("h1.grow", {}, "Fault rules"), clear), list),
    form(),
  ];
}

/** @param {Rule} rule */
function row({ id, action, error, delayMs, op, path, session, skip, times, probability, seed, fired }) {
  const any = () => h("span.quiet", {}, "any");
  const when = [
    skip && `after ${skip}`,
    times && (times === 1 ? "once" : `${times} times`),
    probability !== undefined && `with chance ${probability} (seed ${seed ?? 0})`,
  ];
  return h(
    "tr",
    { key: id },
    h("td", {}, id),
    h(
      "td",
      {},
      h(
        fired === times ? "span.badge" : "span.badge.bad",
        {},
        error ?? (delayMs === undefined ? action : `delay ${delayMs} ms`),
      ),
    ),
    h("td", {}, op ?? any()),
    h("td", {}, path ? h("span.path", {}, path) : any()),
    h("td", {}, session ? sessionLink(session) : any()),
    h("td", {}, when.filter(Boolean).join(", ") || "always"),
    h("td", {}, fired),
    h(
      "td",
      {},
      actionButton("button.small", "Remove", () => call("DELETE", `faults/${id}`)),
    ),
  );
}

function form() {
  /** @param {Event & { target: HTMLSelectElement }} event */
  const oninput = (event) => {
    action = event.target.value;
    refresh();
  };
  /** @param {string} name */
  const option = (name) => h("option", {}, name);
  const actions = Object.entries(ACTIONS).map(([value, label]) =>
    h("option", { value, selected: value === action }, label),
  );
  /**
   * @param {string} name
   * @param {import("./dom.js").Attributes} more
   */
  const number = (name, more) => h("input", { name, type: "number", min: 0, ...more });
  const detail =
    action === "delay"
      ? field("Milliseconds", number("delayMs", { value: 1000, required: true }))
      : field("Error", h("select", { name: "error", disabled: action !== "error" }, ERRORS.map(option)));
  return h(
    "form.panel.stack",
    { onsubmit: add },
    h("h2", {}, "Add a rule"),
    h(
      "div.fields",
      {},
      field("Action", h("select", { name: "action", oninput }, actions)),
      detail,
      field(
        "Operation",
        h("select", { name: "op" }, h("option", { value: "" }, "any"), OPERATIONS.map(option)),
      ),
      field("Path", h("input.mono", { name: "path", placeholder: "/locks/*" })),
      field("Session", h("input.mono", { name: "session", placeholder: "any" })),
    ),
    h(
      "div.fields",
      {},
      field("Skip the first", number("skip", { placeholder: "0" })),
      field("Times", number("times", { min: 1, value: 1, placeholder: "no limit" })),
      field("Probability", number("probability", { max: 1, step: "any", placeholder: "1" })),
      field("Seed", number("seed", { placeholder: "0" })),
      h("button.primary", {}, "Add rule"),
    ),
    h("p.notice.bad", { role: "alert" }, problem),
  );
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
async function add(event) {
  event.preventDefault();
  const typed = Object.entries(values(event.target)).filter(([, value]) => value.trim());
  const fault = typed.map(([name, value]) => [name, NUMBERS.includes(name) ? Number(value) : value.trim()]);
  problem = await call("POST", "faults", {}, Object.fromEntries(fault)).then(() => "", explain);
  refresh();
}
