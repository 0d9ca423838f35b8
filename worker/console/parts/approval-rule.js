// Which calls of a key or app wait for the owner: as fields, and in words.
import { h } from "../dom.js";
import { usd } from "../format.js";
import { amountInput, amountOf } from "../forms.js";

/**
 * @returns {HTMLElement}
 */
export function approvalFields() {
  const writes = h("input", { type: "checkbox", name: "approve_writes" });
  return h(
    "fieldset",
    {},
    h("legend", {}, "Ask me first"),
    h("label", { class: "check" }, writes, "Before it changes or sends anything"),
    amountInput("approve_above", "Before a call that may cost more than", { placeholder: "Any amount is fine" }),
  );
}

/**
 * @param {FormData} values
 * @returns {Schemas["ApprovalRule"]}
 */
export function approvalOf(values) {
  return { writes: values.has("approve_writes"), above_usd: amountOf(values, "approve_above") };
}

/**
 * @param {Schemas["ApprovalRule"] | null | undefined} rule
 * @returns {string}
 */
export function approvalInWords(rule) {
  const parts = [rule?.writes && "Writes", rule?.above_usd && `Above ${usd(rule.above_usd)}`];
  return parts.filter(Boolean).join(", ") || "Never";
}
