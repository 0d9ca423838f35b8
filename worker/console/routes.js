// Each page: its address, who may see it, and where the menu has it.

import { accountPage } from "./pages/account.js";
import { accountsPage } from "./pages/accounts.js";
import { allRunsPage, anyRunPage } from "./pages/all-runs.js";
import { approvalPage, approvalsPage } from "./pages/approvals.js";
import { appPage, appsPage } from "./pages/apps.js";
import { availabilityPage } from "./pages/availability.js";
import { batchesPage, batchPage } from "./pages/batches.js";
import { budgetsPage } from "./pages/budgets.js";
import { catalogPage } from "./pages/catalog.js";
import { changesPage, operatorChangesPage } from "./pages/changes.js";
import { connectionsPage } from "./pages/connections.js";
import { contactPage, feedbackPage } from "./pages/feedback.js";
import { keyPage, keysPage } from "./pages/keys.js";
import { marginPage } from "./pages/margin.js";
import { membersPage } from "./pages/members.js";
import { rulesPage } from "./pages/rules.js";
import { runPage, runsPage } from "./pages/runs.js";
import { signedInPage, signInPage } from "./pages/sign-in.js";
import { spendPage } from "./pages/spend.js";
import { startPage } from "./pages/start.js";
import { toolPage } from "./pages/tool.js";
import { paidPage, walletPage } from "./pages/wallet.js";
import { webhookPage, webhooksPage } from "./pages/webhooks.js";

/** @type {Record<string, Route>} */
export const ROUTES = {
  start: { needs: "key", menu: ["Use", "Connect"], list: startPage },
  tools: { needs: "anyone", menu: ["Use", "Tools"], list: catalogPage, one: toolPage },
  runs: { needs: "key", menu: ["Use", "Runs"], list: runsPage, one: runPage },
  batches: { needs: "key", menu: ["Use", "Batches"], list: batchesPage, one: batchPage },
  approvals: { needs: "manage", menu: ["Use", "Approvals"], list: approvalsPage, one: approvalPage },
  spend: { needs: "read", menu: ["Money", "Spend"], list: spendPage },
  wallet: { needs: "key", menu: ["Money", "Wallet"], list: walletPage },
  budgets: { needs: "key", menu: ["Money", "Budgets"], list: budgetsPage },
  keys: { needs: "make keys", menu: ["Access", "Keys"], list: keysPage, one: keyPage },
  apps: { needs: "key", menu: ["Access", "Apps"], list: appsPage, one: appPage },
  members: { needs: "manage", menu: ["Access", "Members"], list: membersPage },
  connections: {
    needs: "key",
    menu: ["Access", "Connections"],
    list: connectionsPage,
    whySignIn: "Sign in to connect an account of yours.",
  },
  "provider-keys": { needs: "key", list: connectionsPage },
  rules: { needs: "key", menu: ["Access", "Rules"], list: rulesPage },
  webhooks: { needs: "manage", menu: ["Access", "Webhooks"], list: webhooksPage, one: webhookPage },
  changes: { needs: "manage", menu: ["Access", "Changes"], list: changesPage },
  accounts: { needs: "operator", menu: ["Operate", "Accounts"], list: accountsPage, one: accountPage },
  "all-runs": { needs: "operator", menu: ["Operate", "All runs"], list: allRunsPage, one: anyRunPage },
  availability: { needs: "operator", menu: ["Operate", "Availability"], list: availabilityPage },
  margin: { needs: "operator", menu: ["Operate", "Margin"], list: marginPage },
  feedback: { needs: "operator", menu: ["Operate", "Feedback"], list: feedbackPage },
  "change-log": { needs: "operator", menu: ["Operate", "Change log"], list: operatorChangesPage },
  contact: { needs: "anyone", list: contactPage },
  paid: { needs: "anyone", list: paidPage },
  "sign-in": { needs: "anyone", list: (visit) => signInPage(visit) },
  "signed-in": { needs: "anyone", list: signedInPage },
};
