// Creating, editing and deleting nodes. A change is refused if the node has moved on meanwhile.

import { call } from "./api.js";
import { bytesOf } from "./data.js";
import { ask } from "./dialog.js";
import { field, h } from "./dom.js";
import { join, nodeHref, parentOf } from "./links.js";

/** @typedef {import("./api.js").NodeInfo} NodeInfo */

/** @param {string} parent */
export function createChild(parent) {
  const name = field("Name", h("input.mono", { name: "name", required: true, autocomplete: "off" }));
  ask(`Add a child to ${parent}`, "Create", [name, ...dataFields("", "data")], async (typed) => {
    const path = join(parent, typed.name);
    await call("POST", "tree", { path }, { [typed.format]: typed.content });
    location.hash = nodeHref(path);
  });
}

/** @param {NodeInfo} node */
export function editData(node) {
  const { path, data, base64, stat } = node;
  // A text area would drop carriage returns.
  const isText = base64 === undefined && !data?.includes("\r");
  const encoded = () => btoa(Array.from(bytesOf(node), (byte) => String.fromCharCode(byte)).join(""));
  const fields = isText ? dataFields(data ?? "", "data") : dataFields(encoded(), "base64");
  const note = h("p.quiet", {}, `It is saved only if the node is still at version ${stat.version}.`);
  ask(`Edit ${path}`, "Save", [...fields, note], (typed) =>
    call("PUT", "tree", { path, version: stat.version }, { [typed.format]: typed.content }),
  );
}

/** @param {NodeInfo} node */
export function deleteNode({ path, stat }) {
  const note = h(
    "p.quiet",
    {},
    `It is deleted only if it is still at version ${stat.version}. Its watchers will be told.`,
  );
  ask(`Delete ${path}?`, "Delete", [note], async () => {
    await call("DELETE", "tree", { path, version: stat.version });
    location.hash = nodeHref(parentOf(path));
  });
}

/**
 * @param {string} content
 * @param {"data" | "base64"} format
 */
function dataFields(content, format) {
  const formats = Object.entries({ data: "Text", base64: "Base64" });
  const options = formats.map(([value, label]) => h("option", { value, selected: value === format }, label));
  return [
    field("Data", h("textarea", { name: "content", rows: 10, spellcheck: "false" }, content)),
    field("Written as", h("select", { name: "format" }, options)),
  ];
}
