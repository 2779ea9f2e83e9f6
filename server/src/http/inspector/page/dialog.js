// Asking before a change, and showing why one was refused.

import { explain } from "./api.js";
import { h, refresh, values } from "./dom.js";

/**
 * Opens a form, which stays open with all that was typed for as long as `act` is refused.
 * @param {string} title
 * @param {string} verb
 * @param {Element[]} content
 * @param {(typed: Record<string, string>) => Promise<unknown>} act
 */
export function ask(title, verb, content, act) {
  const problem = h("p.notice.bad", { role: "alert" });
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await act(values(event.target));
      dialog.close();
    } catch (error) {
      problem.textContent = explain(error);
    }
    refresh();
  };
  const buttons = h("div.row.end", {}, cancel("Cancel"), h("button.primary", {}, verb));
  const dialog = open(title, h("form.stack", { onsubmit }, h("h1", {}, title), content, problem, buttons));
}

/**
 * A button that acts at once.
 * @param {string} tag
 * @param {string} label
 * @param {() => Promise<unknown>} act
 */
export function actionButton(tag, label, act) {
  /** @param {unknown} error */
  const tell = (error) => {
    const title = `${label} failed`;
    open(
      title,
      h(
        "div.stack",
        {},
        h("h1", {}, title),
        h("p", {}, explain(error)),
        h("div.row.end", {}, cancel("Close")),
      ),
    );
  };
  return h(tag, { onclick: () => act().catch(tell).then(refresh) }, label);
}

/** @param {string} label */
const cancel = (label) =>
  h("button", { type: "button", onclick: (event) => event.target.closest("dialog").close() }, label);

/**
 * @param {string} title
 * @param {Element} content
 */
function open(title, content) {
  const dialog = /** @type {HTMLDialogElement} */ (
    h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, content)
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
