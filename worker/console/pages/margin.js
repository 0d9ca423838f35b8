import { get } from "../api.js";
import { firstDay, usd } from "../format.js";
import { fromRows, pagedTable } from "../lists.js";
import { period } from "../parts/period.js";
import { figures, quiet, section, toolLink } from "../widgets.js";

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function marginPage({ query }) {
  const [days, chooser] = period("margin", query);
  /** @type {Schemas["MarginReport"]} */
  const { tools, total } = await get("/admin/v1/margin", { from: firstDay(days) });
  const list = await pagedTable(
    fromRows("tools", tools),
    [
      ["Tool", (row) => toolLink(row.tool_id ?? "")],
      ["Runs", (row) => row.takings.runs.toLocaleString("en-US"), "amount"],
      ["Charged", (row) => usd(row.takings.charged_usd), "amount"],
      ["Refunded", (row) => usd(row.takings.refunded_usd), "amount"],
      ["Owed", (row) => usd(row.takings.owed_usd), "amount"],
      ["Waived", (row) => usd(row.takings.waived_usd), "amount"],
      ["Capped", (row) => usd(row.takings.capped_usd), "amount"],
      ["Gateway's faults", (row) => usd(row.takings.platform_fault_usd ?? "0"), "amount"],
      ["Margin", (row) => usd(row.margin_usd), "amount"],
    ],
    "Nothing ran in these days. A run shows here a few seconds after it ends.",
  );
  const totals = figures([
    ["Charged", usd(total.takings.charged_usd)],
    ["Refunded", usd(total.takings.refunded_usd)],
    ["Owed to providers", usd(total.takings.owed_usd)],
    ["Lost by the gateway's faults", usd(total.takings.platform_fault_usd ?? "0")],
    ["Margin", usd(total.margin_usd)],
  ]);
  const note = quiet("Waived and capped are the parts of what is owed that no account was charged for.");
  return { title: "Margin", body: [chooser, totals, section("By tool", list, note)] };
}
