import { at, get, Refusal, send } from "../api.js";
import { when } from "../format.js";
import { action, askFirst } from "../forms.js";
import { fromRows, pagedTable } from "../lists.js";
import { approvalInWords } from "../parts/approval-rule.js";
import { budgetBars, budgetInWords } from "../parts/budget.js";
import { ruleList, rulesEditor, rulesInBrief } from "../parts/rules.js";
import { may } from "../session.js";
import { facts, link, named, quiet, section } from "../widgets.js";

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function appsPage({ done }) {
  /** @type {Schemas["AppList"]} */
  const { apps } = await get("/v1/apps");
  /** @type {(app: Schemas["AppInfo"]) => Child} */
  const disconnect = ({ app_id, name }) => {
    const end = async () => {
      await askFirst({
        title: `Disconnect ${name}?`,
        consequence: "It must be allowed in again before it can run anything.",
        yes: "Disconnect it",
      });
      await send("DELETE", at`/v1/apps/${app_id}`);
      await done(`${name} is disconnected.`);
    };
    return action("Disconnect", end, { of: name });
  };
  const list = await pagedTable(
    fromRows("apps", apps),
    [
      ["App", (app) => named(link(at`#/apps/${app.app_id}`, app.name), app.app_id)],
      ["Scopes", (app) => app.scopes.join(", ")],
      ["Budget", (app) => [budgetInWords(app.budget), budgetBars(app.standings)]],
      ["Asks first", (app) => approvalInWords(app.approval)],
      ["Rules", (app) => rulesInBrief(app.rules), "brief"],
      ["Since", (app) => when(app.created_at), "brief"],
      ["Actions", disconnect, "actions"],
    ],
    "No app is connected.",
  );
  const about = quiet("An app is a host that you have let in by signing in. ", link("#/start", "Connect one"), ".");
  return { title: "Apps", body: [about, section("Connected apps", list)] };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function appPage(visit) {
  const latest = async () => {
    /** @type {Schemas["AppList"]} */
    const { apps } = await get("/v1/apps");
    return apps.find(({ app_id }) => app_id === visit.id);
  };
  const app = await latest();
  if (!app) throw new Refusal(404, { message: "No such app is connected." });
  const { app_id, name, rules } = app;
  const about = facts([
    ["Id", app_id],
    ["Scopes", app.scopes.join(", ")],
    ["Since", when(app.created_at)],
    ["Budget", [budgetInWords(app.budget), budgetBars(app.standings)]],
    ["Asks first", approvalInWords(app.approval)],
  ]);
  const ofRules = may("manage")
    ? rulesEditor(visit, { path: at`/v1/apps/${app_id}/rules`, name, rules, latest })
    : rules && ruleList(rules);
  return { title: name, body: [section("The app", about), ofRules && section("Rules", ofRules)] };
}
