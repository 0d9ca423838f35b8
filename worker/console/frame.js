// The menu, and the header that says who is signed in.

import { send } from "./api.js";
import { fill, h } from "./dom.js";
import { action } from "./forms.js";
import { redraw } from "./keeping.js";
import { hideSecrets } from "./notices.js";
import { accountChooser, signInButton } from "./parts/sign-in.js";
import { ROUTES } from "./routes.js";
import { may, session } from "./session.js";

const [nav, who, toggle] = [".menu", ".who", ".menu-toggle"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);

toggle.addEventListener("click", () => {
  toggle.ariaExpanded = String(toggle.ariaExpanded !== "true");
});
nav.addEventListener("click", () => {
  toggle.ariaExpanded = "false";
});

/**
 * @param {string} current
 * @returns {Child[]}
 */
function menu(current) {
  /** @type {Map<string, Child[]>} */
  const groups = new Map();
  for (const [name, { menu, needs }] of Object.entries(ROUTES)) {
    if (!menu || !may(needs)) continue;
    const [group, label] = menu;
    const link = h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, label);
    groups.set(group, [...(groups.get(group) ?? []), link]);
  }
  return [...groups].map(([group, links]) => h("div", {}, h("small", {}, group), links));
}

/**
 * @param {Visit} visit
 * @param {string | null} current The route on show, or null for a page with no menu.
 */
export function showFrame(visit, current) {
  const { account, operator, person } = session();
  const hasMenu = current !== null && (account !== null || operator);
  document.body.classList.toggle("has-menu", hasMenu);
  redraw(nav, () => fill(nav, hasMenu && menu(current)));

  const signOut = async () => {
    await send("DELETE", "/session");
    // Nothing that was shown to one person may stay in memory for the next.
    hideSecrets();
    location.reload();
  };
  const chooser = accountChooser(visit);
  const names = [!chooser && account?.account_name, person?.email ?? person?.name, operator && "Operator"].filter(
    Boolean,
  );
  const isSignedIn = account || operator || person;
  fill(
    who,
    isSignedIn
      ? [chooser, h("span", { title: person?.person_id }, [...new Set(names)].join(" · ")), action("Sign out", signOut)]
      : current !== null && signInButton(visit),
  );
}
