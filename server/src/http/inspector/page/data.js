// A node's data, as text, formatted JSON or hex.

import { h, refresh } from "./dom.js";

/** @typedef {import("./api.js").NodeInfo} NodeInfo */

const HEX_BYTES_MAX = 64 * 1024;
const INDENT_MAX = 40;

/** What the user picked, which holds until another node is shown. */
let choice = { path: "", format: "" };

/** @param {NodeInfo} node */
export function bytesOf({ data, base64 }) {
  return base64 === undefined
    ? new TextEncoder().encode(data ?? "")
    : Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
}

/** @param {NodeInfo} node */
export function dataSection(node) {
  const { path, data, stat } = node;
  const heading = h("h2.grow", {}, "Data · ", stat.dataLength, stat.dataLength === 1 ? " byte" : " bytes");
  if (stat.dataLength === 0) {
    return h(
      "section.stack.tight",
      {},
      heading,
      h("p.quiet", {}, data === null ? "Null, which is not the same as empty." : "Empty."),
    );
  }
  const offered = data == null ? ["Hex"] : isJsonDocument(data) ? ["JSON", "Text", "Hex"] : ["Text", "Hex"];
  const format = choice.path === path && offered.includes(choice.format) ? choice.format : offered[0];
  const buttons = offered.map((name) => {
    const onclick = () => {
      choice = { path, format: name };
      refresh();
    };
    return h("button.small", { key: name, "aria-pressed": String(name === format), onclick }, name);
  });
  const text =
    data == null || format === "Hex" ? hexDump(bytesOf(node)) : format === "JSON" ? indent(data) : data;
  const shown = h(format === "Hex" ? "pre.hex" : "pre", { tabindex: 0, "aria-label": "Data" }, text);
  return h("section.stack.tight", {}, h("div.row", {}, heading, buttons), shown);
}

/** @param {string} text */
function isJsonDocument(text) {
  try {
    return JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

/**
 * Lays JSON out token by token. Parsing it would round 64-bit ids and drop repeated keys.
 * @param {string} json
 */
function indent(json) {
  let depth = 0;
  const newline = () => `\n${"  ".repeat(Math.min(depth, INDENT_MAX))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
    if (token === "{" || token === "[" || token === ",") return token + newline();
    if (token === "}" || token === "]") return newline() + token;
    return token === ":" ? ": " : token.trim();
  });
}

/** @param {Uint8Array} bytes */
function hexDump(bytes) {
  const lines = [];
  for (let offset = 0; offset < Math.min(bytes.length, HEX_BYTES_MAX); offset += 16) {
    const row = Array.from(bytes.subarray(offset, offset + 16));
    const digits = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${offset.toString(16).padStart(6, "0")}  ${digits.padEnd(47)}  ${letters}`);
  }
  if (bytes.length > HEX_BYTES_MAX) lines.push(`… and ${bytes.length - HEX_BYTES_MAX} more bytes`);
  return lines.join("\n");
}
