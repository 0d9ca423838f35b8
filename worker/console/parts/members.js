// An account's people, for its owners or the operator.

import { at, get, send } from "../api.js";
import { h } from "../dom.js";
import { FieldError, input, row, select } from "../fields.js";
import { action, askFirst, form } from "../forms.js";
import { fromRows, paged } from "../lists.js";
import { session } from "../session.js";
import { badge, disclosure, empty, notice, section } from "../widgets.js";
import { budgetBars, budgetChangeOf, budgetFields, budgetInWords, budgetOf } from "./budget.js";
import { ruleList, rulesEditor, rulesInBrief } from "./rules.js";

/**
 * @param {Schemas["MemberInfo"]} member
 * @returns {string}
 */
export function nameOfMember(member) {
  return member.email ?? member.name ?? member.person_id ?? member.member_id;
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @param {Schemas["MemberInfo"]} member
 * @returns {HTMLElement}
 */
function item(visit, subject, member) {
  const [path, name, isOwner] = [
    subject.path + at`/members/${member.member_id}`,
    nameOfMember(member),
    member.role === "owner",
  ];
  const changeRole = async () => {
    const role = isOwner ? "member" : "owner";
    const consequence = isOwner
      ? "Their keys that manage the account end."
      : "They lose their budget, and can change anything in the account.";
    await askFirst({ title: `Make ${name} ${isOwner ? "a" : "an"} ${role}?`, consequence, yes: "Change their role" });
    await send("PATCH", path, { role });
    await visit.done(`${name} is now ${isOwner ? "a" : "an"} ${role} of ${subject.name}.`);
  };
  const remove = async () => {
    await askFirst({
      title: `Remove ${name}?`,
      consequence: "Their keys, apps, connections and sign-ins end at once.",
      yes: "Remove them",
    });
    await send("DELETE", path);
    await visit.done(`${name} is removed from ${subject.name}.`);
  };
  const buttons = [
    action(isOwner ? "Make a member" : "Make an owner", changeRole, { style: "" }),
    action("Remove", remove, { of: name, style: "" }),
  ];
  /** @param {import("../fields.js").Values} values */
  const saveBudget = async (values) => {
    await send("PATCH", path, { budget_change: budgetChangeOf(values) });
    await visit.done(`The budget of ${name} in ${subject.name} is saved.`);
  };
  const latest = async () => {
    /** @type {Schemas["MemberList"]} */
    const { members } = await get(`${subject.path}/members`);
    return members.find(({ member_id }) => member_id === member.member_id);
  };
  const rules = subject.isOperators
    ? member.rules && ruleList(member.rules)
    : rulesEditor(visit, { path: `${path}/rules`, name, rules: member.rules, latest });
  const controls = isOwner
    ? h("div", { class: "buttons" }, buttons)
    : [
        budgetBars(member.standings),
        form("Save", budgetFields("member", member.budget), saveBudget, { beside: buttons }),
      ];
  const summary = [
    h("strong", {}, name),
    " ",
    badge(member.role),
    " ",
    !member.joined_at && badge("invited"),
    !isOwner && ` ${budgetInWords(member.budget)}`,
    member.rules && ` · ${rulesInBrief(member.rules)}`,
  ];
  const ofRules = rules && h("div", { class: "inner" }, h("h3", {}, "Rules"), rules);
  return h("div", { class: "item" }, disclosure(member.member_id, summary, controls, ofRules));
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @returns {HTMLElement}
 */
function invitation(visit, subject) {
  const person = input("email", "E-mail address or person id", { required: true, autocapitalize: "none" });
  const fields = [row(person, select("role", "Role", { member: "Member", owner: "Owner" })), budgetFields("member")];
  return form("Invite", fields, async (values) => {
    const [who = "", role, budget] = [values.text("email"), values.text("role"), budgetOf(values)];
    if (role === "owner" && Object.values(budget).some(Boolean))
      throw new FieldError("role", "An owner has no budget. Clear it, or invite a member.");
    await send("POST", `${subject.path}/members`, {
      [/^per_\w+$/.test(who) ? "person_id" : "email"]: who,
      role,
      budget,
    });
    await visit.done(
      `${who} is invited to ${subject.name}. No e-mail is sent, so ask them to sign in at ${location.origin}.`,
    );
  });
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @returns {Promise<Child>}
 */
export async function memberSections(visit, subject) {
  /** @type {Schemas["MemberList"]} */
  const { members } = await get(`${subject.path}/members`);
  const none = empty("The account has no members. Its keys are the only way in.");
  const list = await paged(fromRows("members", members), (rows) =>
    rows.length > 0 ? rows.map((member) => item(visit, subject, member)) : none,
  );
  const canSignIn = session().sign_in_with.length > 0;
  return [
    !canSignIn &&
      notice(
        "warn",
        h("p", {}, "The operator has set up no identity provider, so nobody who is invited can sign in yet."),
      ),
    section("People", list),
    section("Invite someone", invitation(visit, subject)),
  ];
}
