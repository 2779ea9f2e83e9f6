// The sessions view: who is connected, what each owns and watches, and ways to make trouble.

import { call } from "./api.js";
import { actionButton } from "./dialog.js";
import { empty, h, table } from "./dom.js";
import { journalHref, nodeLink, place, sessionLink } from "./links.js";

/** @typedef {import("./api.js").Session} Session */

const SESSIONS_MAX = 200;
const ITEMS_MAX = { among: 5, alone: 1000 };

export async function sessionsView() {
  const wanted = place().rest.slice(1);
  /** @type {Session[]} */
  const all = await call("GET", "sessions");
  const found = all.filter((session) => !wanted || session.id === wanted);
  const rows = found
    .slice(-SESSIONS_MAX)
    .map((session) => row(session, wanted ? ITEMS_MAX.alone : ITEMS_MAX.among));
  const nothing = wanted
    ? empty(
        "No such session",
        "It has been closed, or has expired. ",
        h("a", { href: journalHref({ session: wanted }) }, "See the journal"),
      )
    : empty("No client is connected", "Point a ZooKeeper client at ", h("code", {}, location.host), ".");
  return [
    h(
      "section.panel.stack",
      {},
      h(
        "div.row",
        {},
        h("h1.grow", {}, wanted ? `Session ${wanted}` : "Sessions"),
        wanted && h("a", { href: "#/sessions" }, "All sessions"),
      ),
      found.length > SESSIONS_MAX && h("p.quiet", {}, "The newest ", SESSIONS_MAX, " of ", found.length, "."),
      rows.length > 0
        ? table(["Session", "State", "Client", "Timeout", "Ephemerals", "Watches", "Actions"], rows)
        : nothing,
    ),
  ];
}

/**
 * @param {Session} session
 * @param {number} itemsMax
 */
function row({ id, address, partitioned, timeoutMs, ephemerals, watches }, itemsMax) {
  /**
   * @param {string} label
   * @param {string} [tag]
   */
  const button = (label, tag = "button.small") =>
    actionButton(tag, label, () => call("POST", `sessions/${id}/${label.toLowerCase()}`));
  /**
   * @template T
   * @param {T[]} items
   * @param {(item: T) => import("./dom.js").Child[]} show
   */
  const list = (items, show) => {
    const more =
      items.length > itemsMax &&
      h("li", {}, h("a", { href: `#/sessions/${id}` }, "and ", items.length - itemsMax, " more"));
    return items.length > 0
      ? h(
          "ul",
          {},
          items.slice(0, itemsMax).map((item) => h("li", {}, show(item))),
          more,
        )
      : h("span.quiet", {}, "–");
  };
  const [tone, state] = partitioned
    ? ["bad", "partitioned"]
    : address
      ? ["good", "connected"]
      : ["warn", "detached"];
  const actions = [
    button("Disconnect"),
    button(partitioned ? "Heal" : "Partition"),
    button("Expire", "button.small.danger"),
  ];
  return h(
    "tr",
    { key: id },
    h("td", {}, sessionLink(id), h("div", {}, h("a", { href: journalHref({ session: id }) }, "Journal"))),
    h("td", {}, h(`span.badge.${tone}`, {}, state)),
    h("td.mono", {}, address ?? "–"),
    h("td", {}, `${timeoutMs / 1000} s`),
    h(
      "td",
      {},
      list(ephemerals, (path) => [nodeLink(path)]),
    ),
    h(
      "td",
      {},
      list(watches, ({ path, kind }) => [nodeLink(path), " ", h("span.badge", {}, kind)]),
    ),
    h("td", {}, h("div.row", {}, actions)),
  );
}
