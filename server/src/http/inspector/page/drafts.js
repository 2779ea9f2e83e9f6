// What was typed in each form and not saved. It outlives a reload, and goes with the tab.

/** @typedef {Record<string, string>} Typed */

/**
 * The drafts for which the tab's storage has no room.
 * @type {Map<string, Typed>}
 */
const unstored = new Map();

/** @param {string} key */
const slot = (key) => `draft ${key}`;

export const drafts = {
  /**
   * @param {string} key
   * @returns {Typed | null}
   */
  get: (key) => unstored.get(key) ?? JSON.parse(sessionStorage.getItem(slot(key)) ?? "null"),

  /**
   * False if the draft will last only until a reload.
   * @param {string} key
   * @param {Typed} typed
   */
  set(key, typed) {
    drafts.delete(key);
    try {
      sessionStorage.setItem(slot(key), JSON.stringify(typed));
    } catch {
      unstored.set(key, typed);
    }
    return !unstored.has(key);
  },

  /** @param {string} key */
  delete(key) {
    unstored.delete(key);
    sessionStorage.removeItem(slot(key));
  },
};

addEventListener("beforeunload", (event) => unstored.size > 0 && event.preventDefault());
