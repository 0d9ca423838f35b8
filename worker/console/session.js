// Who the page on show was drawn for.

/** @type {Session} */
let shown = { account: null, operator: false, person: null, accounts: [], sign_in_with: [], takes_cards: false };

/**
 * @returns {Session}
 */
export function session() {
  return shown;
}

/**
 * @param {Session} latest
 */
export function setSession(latest) {
  shown = latest;
}

/**
 * @param {Need} need
 * @returns {boolean}
 */
export function may(need) {
  const { account, operator } = shown;
  switch (need) {
    case "anyone":
      return true;
    case "operator":
      return operator;
    case "key":
      return account !== null;
    // A member's own sign-in has no `manage`, and still makes keys of their own.
    case "make keys":
      return may("manage") || account?.caller.key_id === personalKeyId();
    default:
      return account?.scopes.includes(need) ?? false;
  }
}

/**
 * @returns {string | null} The key that a person's sign-in to this account stands on.
 */
export function personalKeyId() {
  const membership = shown.accounts.find(({ account_id }) => account_id === shown.account?.account_id);
  return membership?.member_id.replace("mem_", "key_") ?? null;
}

/**
 * @returns {string | null} The person whose connections this sign-in uses.
 */
export function ownPersonId() {
  return shown.account?.caller.person_id ?? null;
}

/**
 * @returns {Subject} The account that is signed in to.
 */
export function ownAccount() {
  return { path: "/v1", name: shown.account?.account_name ?? "", isOperators: false };
}
