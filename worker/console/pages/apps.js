import { at, get, send } from "../api.js";
import { when } from "../format.js";
import { action } from "../forms.js";
import { approvalInWords } from "../parts/approval-rule.js";
import { budgetBars, budgetInWords } from "../parts/budget.js";
import { code, quiet, section, table } from "../widgets.js";

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function appsPage({ reload }) {
  /** @type {Schemas["AppList"]} */
  const { apps } = await get("/v1/apps");
  /** @type {(app: Schemas["AppInfo"]) => Child} */
  const disconnect = ({ app_id, name }) =>
    action("Disconnect", () => send("DELETE", at`/v1/apps/${app_id}`).then(() => reload(`${name} is disconnected.`)), {
      of: name,
      ask: `Disconnect ${name}?`,
    });
  const list = table(
    apps,
    [
      ["App", (app) => app.name],
      ["Scopes", (app) => app.scopes.join(", ")],
      ["Budget", (app) => [budgetInWords(app.budget), budgetBars(app.standings)]],
      ["Asks first", (app) => approvalInWords(app.approval)],
      ["Since", (app) => when(app.created_at)],
      ["Actions", disconnect, "actions"],
    ],
    "No app is connected.",
  );
  const connect = [
    quiet("Give an MCP host this address. It sends you here to choose what it may spend."),
    code("MCP server", `${location.origin}/mcp/connect`),
  ];
  return { title: "Apps", body: [section("Connected apps", list), section("Connect an app", connect)] };
}
