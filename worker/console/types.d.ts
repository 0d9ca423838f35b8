type Schemas = import("../../clients/typescript/src/index.js").Schemas;

type Child = Node | string | number | false | null | undefined | Child[];

/** Values that are not set are left out of the address. */
type Query = Record<string, string | number | boolean | null | undefined>;

type AllowList = Partial<Pick<Schemas["KeyInfo"], "allowed_tools" | "allowed_providers">>;
type BudgetChange = { [Cap in keyof Schemas["Budget"]]: string | null };
type NewKey = Pick<Schemas["KeyInfo"], "name" | "scopes"> & Partial<Schemas["KeyInfo"]>;

interface Session {
  account: Schemas["Whoami"] | null;
  operator: boolean;
  person: { person_id: string; name: string; email: string | null; voucher?: string } | null;
  why_no_account?: string | null;
  accounts: { account_id: string; member_id: string; name: string; is_invitation: boolean }[];
  sign_in_with: { id: string; name: string }[];
  takes_cards: boolean;
}

type Need = "anyone" | "key" | "make keys" | "operator" | Schemas["Scope"];

/** What a page is given. */
interface Visit {
  /** The id in its address. */
  id: string;
  query: URLSearchParams;
  /** Draws the page on show again, for whoever is signed in now. The visitor's place and edits stay. */
  refresh(): Promise<void>;
  /** Ends a change. The visitor may be on another page by then, so the message must name what was changed. */
  done(message: string): Promise<void>;
}

interface Page {
  title: string;
  body: Child;
  /** The page's body has its own heading. */
  isTitled?: boolean;
  /** Even when only its query has changed. */
  startsAtTop?: boolean;
}

interface Route {
  needs: Need;
  menu?: [group: string, label: string];
  /** Said to a visitor who must sign in first, in place of the credential that it needs. */
  whySignIn?: string;
  list(visit: Visit): Promise<Page>;
  /** For an address with an id. */
  one?(visit: Visit): Promise<Page>;
}

interface Kept {
  edits: [name: string, value: string, checked: boolean][];
  opened: string[];
  focus: { name: string; section: string } | null;
}

interface Place {
  /** How many pages each list shows. */
  pages: Record<string, number>;
  scroll?: number;
  kept?: Kept;
}

interface Question {
  title: string;
  consequence: string;
  yes: string;
}

interface Source<Row> {
  name: string;
  load(cursor?: string): Promise<[rows: Row[], next: string | null]>;
}

type Column<Row> = [heading: string, cell: (row: Row) => Child, style?: "amount" | "actions" | "brief"];

/** An account as its owner's pages and the operator's both show it. */
interface Subject {
  /** `/v1`, or the account's own path under `/admin/v1`. */
  path: string;
  name: string;
  isOperators: boolean;
}

/** As much of JSON Schema as the console shows. */
interface InputSchema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, InputSchema>;
  required?: string[];
  items?: InputSchema;
  anyOf?: InputSchema[];
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
}

interface JSON {
  rawJSON?(text: string): unknown;
}
