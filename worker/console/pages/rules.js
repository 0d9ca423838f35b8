import { get } from "../api.js";
import { ruleList, rulesEditor } from "../parts/rules.js";
import { may, ownAccount, session } from "../session.js";
import { empty, link, quiet, section } from "../widgets.js";

const ABOUT = "A rule says what input a tool may be sent. A call must pass all the rules that apply to it.";

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function rulesPage(visit) {
  if (!may("manage")) {
    const rules = session().account?.rules ?? [];
    const list = rules.length > 0 ? section("Those that bind you", ruleList(rules)) : empty("No rule binds you.");
    return { title: "Rules", body: [quiet(ABOUT, " Only an owner can change them."), list] };
  }
  const latest = () => get("/v1/rules");
  /** @type {Schemas["RuleList"]} */
  const { rules } = await latest();
  const about = quiet(
    ABOUT,
    [" Each ", link("#/keys", "key"), ", ", link("#/apps", "app"), " and ", link("#/members", "member")],
    " can have more of their own.",
  );
  const editor = rulesEditor(visit, { path: "/v1/rules", name: ownAccount().name, rules, latest });
  return { title: "Rules", body: [about, section("The whole account", editor)] };
}
