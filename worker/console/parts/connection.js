// A connection in words, and the way to make one.

import { queryString } from "../api.js";
import { link } from "../widgets.js";

/**
 * @param {{name?: string | null, identity?: string | null, shared?: boolean}} connection
 * @returns {string}
 */
export function connectionInWords({ name, identity, shared }) {
  return `${name}${identity ? ` (${identity})` : ""}${shared ? ", shared by the account" : ""}`;
}

/**
 * It leads to the form, filled in. Nothing is begun until that is sent.
 * @param {{provider: string, name?: string | null, shared?: boolean}} wanted
 * @param {string} text
 * @returns {HTMLElement}
 */
export function connectLink({ provider, name, shared }, text) {
  return link(`#/connections${queryString({ provider, name, shared })}`, text);
}
