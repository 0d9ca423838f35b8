import { parse, stringify } from "./json.js";
import type { components } from "./schema.js";

export { ExactNumber, parse, stringify } from "./json.js";

export type Schemas = components["schemas"];
export type Run = Schemas["Run"];
export type Contract = Schemas["Contract"];
export type FindRequest = Schemas["FindRequest"];
export type FindResponse = Schemas["FindResponse"];
export type RetrievedTool = Schemas["RetrievedTool"];
export type Quote = Schemas["Quote"];
export type JobQuote = Schemas["JobQuote"];
export type RunPage = Schemas["RunPage"];
export type ResultPart = Schemas["ResultPart"];
export type Batch = Schemas["Batch"];
export type FileInfo = Schemas["FileInfo"];
export type Approval = Schemas["Approval"];
export type Connection = Schemas["ConnectionInfo"];
export type Rule = Schemas["Rule"];

export interface RunFilter {
  status?: Schemas["RunStatus"][];
  tool_id?: string;
  session_id?: string;
  idempotency_key?: string;
  limit?: number;
  cursor?: string;
}

export interface PartQuery {
  pointer?: string;
  offset?: number;
  limit?: number;
  max_bytes?: number;
  /** JSON Pointers, in which `*` is every item. */
  select?: string[];
  search?: string;
}

/** Without `pricing_version`, the tool's current price is accepted. */
export type InvokeRequest = Omit<Schemas["InvokeRequest"], "pricing_version"> & { pricing_version?: string };

/** The same goes for each call of a batch, and each step of a job. */
export type BatchRequest = Omit<Schemas["BatchRequest"], "calls"> & { calls?: Partial<InvokeRequest>[] };

export interface BatchQuery {
  /** Lists a job's calls too. */
  include_calls?: boolean;
  /** Seconds to wait for the batch to end, up to 30. */
  wait?: number;
  offset?: number;
  select?: string[];
}

export interface Options {
  /** The default is TOOLBOOTH_URL, or else http://127.0.0.1:8787. */
  url?: string;
  /** The default is TOOLBOOTH_API_KEY. */
  apiKey?: string;
  /** After a lost connection, a 429 or a 5xx. The default is 5. */
  retries?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  /** Ends the waiting, not the run. */
  signal?: AbortSignal;
}

export interface InvokeOptions extends CallOptions {
  /** The default is a new one. Give your own to make a retry safe across restarts. */
  idempotencyKey?: string;
  /** With false, the run or batch is returned as soon as it is accepted. */
  wait?: boolean;
}

export interface PersonOptions {
  /** How long to wait for an approval or a connection that the call lacks. The default is to return it blocked. */
  waitForPersonS?: number;
  /** Called before that wait, once for each link that a person must open. */
  onLink?: (url: string, run: Run) => unknown;
}

/** A refusal, or a gateway that could not be reached. A blocked or failed run is returned, not thrown. */
export class ToolboothError extends Error {
  override readonly name = "ToolboothError";
  /** Zero when there was no answer. */
  readonly status: number;
  readonly code: string;
  readonly hints: Schemas["Hint"][];
  readonly details: Record<string, unknown>;
  /** From `invoke` or `batch`: call again with it, and the call cannot be paid for twice. */
  idempotencyKey?: string;

  constructor(status: number, error: Partial<Schemas["ApiError"]> = {}, options?: ErrorOptions) {
    super(error.message ?? (status ? `The gateway answered HTTP ${status}.` : "The gateway did not answer."), options);
    this.status = status;
    this.code = error.code ?? "UNAVAILABLE";
    this.hints = error.hints ?? [];
    this.details = error.details ?? {};
  }
}

interface Call extends CallOptions {
  /** The default is POST with a body, and GET without. */
  method?: string;
  body?: unknown;
  /** In place of a JSON body. */
  file?: Blob;
  headers?: Record<string, string>;
  /** The answer is wanted as it is, not as JSON. */
  asBlob?: boolean;
}

interface Answer {
  object?: string;
  error?: Schemas["ApiError"];
}

const environment = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env ?? {};
const REQUEST_MS = 90_000;
const UPLOAD_MS = 900_000;
const BACKOFF_MS_MAX = 60_000;
const WAIT_S = 25;
/** The gateway answers at once when it asks a person a new question. */
const REPEAT_PAUSE_MS = 1_000;

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

function queryOf(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/** Where a person can approve or connect what a blocked call lacks. */
function awaitedLink(run: Run): string | undefined {
  const code = run.status === "BLOCKED" ? run.error?.code : undefined;
  if (code !== "APPROVAL_REQUIRED" && code !== "CONNECTION_REQUIRED") return undefined;
  return run.hints.map((hint) => hint.params?.url).find((url) => typeof url === "string");
}

function runPath(runId: string): string {
  return `/v1/runs/${encodeURIComponent(runId)}`;
}

function batchPath(batchId: string): string {
  return `/v1/batches/${encodeURIComponent(batchId)}`;
}

function approvalPath(approvalId: string): string {
  return `/v1/approvals/${encodeURIComponent(approvalId)}`;
}

export class Toolbooth {
  readonly #url: string;
  readonly #apiKey: string | undefined;
  readonly #retries: number;
  readonly #fetch: typeof fetch;

  constructor(options: Options = {}) {
    this.#url = (options.url ?? environment.TOOLBOOTH_URL ?? "http://127.0.0.1:8787").replace(/\/+$/, "");
    this.#apiKey = options.apiKey ?? environment.TOOLBOOTH_API_KEY;
    this.#retries = options.retries ?? 5;
    this.#fetch = options.fetch ?? ((...request) => fetch(...request));
  }

  find(request: string | FindRequest, options: CallOptions = {}): Promise<FindResponse> {
    return this.#send("/v1/find", { ...options, body: typeof request === "string" ? { query: request } : request });
  }

  describe(toolId: string, options: CallOptions = {}): Promise<Contract> {
    return this.#send("/v1/describe", { ...options, body: { tool_id: toolId } });
  }

  async retrieveTools(
    request: { query: string; topK?: number; filter?: { server?: string; category?: string; minScore?: number } },
    options: CallOptions = {},
  ): Promise<RetrievedTool[]> {
    const { server, category, minScore } = request.filter ?? {};
    const body = { query: request.query, top_k: request.topK, filter: { server, category, min_score: minScore } };
    return (await this.#send<Schemas["Retrieval"]>("/v1/retrieve_tools", { ...options, body })).data.tools;
  }

  /** Checks an input, and gives the most that it would cost. */
  quote(toolId: string, input: unknown = {}, options: CallOptions = {}): Promise<Quote> {
    return this.#send("/v1/quote", { ...options, body: { tool_id: toolId, input } });
  }

  /** Checks a job, and gives the most that it would cost. */
  quoteJob(job: Partial<BatchRequest>, options: CallOptions = {}): Promise<JobQuote> {
    return this.#send("/v1/quote", { ...options, body: job });
  }

  /** `wait` is how many seconds to wait for the run to end, up to 30. */
  getRun(runId: string, { wait, ...options }: CallOptions & { wait?: number } = {}): Promise<Run> {
    return this.#send(`${runPath(runId)}?${queryOf({ wait })}`, options);
  }

  listRuns(filter: RunFilter = {}, options: CallOptions = {}): Promise<RunPage> {
    return this.#send(`/v1/runs?${queryOf(filter)}`, options);
  }

  stop(runId: string, options: CallOptions = {}): Promise<Run> {
    return this.#send(`${runPath(runId)}/stop`, { ...options, body: {} });
  }

  /** The whole result, as the provider sent it. */
  result(runId: string, options: CallOptions = {}): Promise<Blob> {
    return this.#send(`${runPath(runId)}/result`, { ...options, asBlob: true });
  }

  resultPart(runId: string, query: PartQuery, options: CallOptions = {}): Promise<ResultPart> {
    return this.#send(`${runPath(runId)}/result?${queryOf({ offset: 0, ...query })}`, options);
  }

  /** Give the answer's `file_id` as the value of a tool's file input. A `File` brings its own name. */
  upload(file: Blob, { name, ...options }: CallOptions & { name?: string } = {}): Promise<FileInfo> {
    return this.#send(`/v1/files?${queryOf({ name: name ?? (file as Partial<File>).name })}`, { ...options, file });
  }

  deleteFile(fileId: string, options: CallOptions = {}): Promise<FileInfo> {
    return this.#send(`/v1/files/${encodeURIComponent(fileId)}`, { ...options, method: "DELETE" });
  }

  /** Runs a tool and waits for it to end. Every retry carries the same idempotency key. */
  async invoke(request: InvokeRequest, options: InvokeOptions & PersonOptions = {}): Promise<Run> {
    const { signal, wait = true, idempotencyKey = `ts-${crypto.randomUUID()}` } = options;
    try {
      const version = request.pricing_version ?? (await this.#pricingVersion(request.tool_id, options));
      const headers = { "idempotency-key": idempotencyKey, prefer: `wait=${wait ? WAIT_S : 0}` };
      const call = { signal, headers, body: { ...request, pricing_version: version } };
      const first = await this.#untilUnblocked(call, options);
      let run = first;
      while (wait && run.completed_at === null) {
        run = await this.#send(`/v1/runs/${run.run_id}?wait=30`, { signal });
      }
      if (run !== first && request.select?.length && run.result.available) {
        // A poll brings the whole output. A replay is free, and selects.
        run = await this.#send("/v1/invoke", call);
      }
      // A poll charges nothing, but the call as a whole may have.
      return {
        ...run,
        replayed: first.replayed,
        billing: { ...run.billing, charge_is_new: first.billing.charge_is_new },
      };
    } catch (error) {
      if (error instanceof ToolboothError) error.idempotencyKey = idempotencyKey;
      throw error;
    }
  }

  /** Runs many calls under one total, waits for them, and gathers their outputs. Retries keep one idempotency key. */
  async batch(request: BatchRequest, options: InvokeOptions = {}): Promise<Batch> {
    const { signal, wait = true, idempotencyKey = `ts-${crypto.randomUUID()}` } = options;
    try {
      const headers = { "idempotency-key": idempotencyKey, prefer: `wait=${wait ? WAIT_S : 0}` };
      const body = await this.#atCurrentPrices(request, { signal });
      let batch = await this.#send<Batch>("/v1/batches", { signal, headers, body });
      const { batch_id, replayed } = batch;
      const select = request.select ?? undefined;
      const include_calls = request.include_calls ?? undefined;
      while (wait && batch.completed_at === null) {
        batch = await this.getBatch(batch_id, { wait: 30, select, include_calls, signal });
      }
      while (wait && batch.next_offset !== null) {
        const page = await this.getBatch(batch_id, { offset: batch.next_offset, select, signal });
        batch = { ...page, calls: [...batch.calls.slice(0, batch.next_offset), ...page.calls] };
      }
      if (wait && batch.output_left_out) {
        const output = await this.#send<unknown>(`${batchPath(batch_id)}/result`, { signal });
        batch = { ...batch, output, output_left_out: false };
      }
      return { ...batch, replayed };
    } catch (error) {
      if (error instanceof ToolboothError) error.idempotencyKey = idempotencyKey;
      throw error;
    }
  }

  getBatch(batchId: string, { signal, ...query }: CallOptions & BatchQuery = {}): Promise<Batch> {
    return this.#send(`${batchPath(batchId)}?${queryOf(query)}`, { signal });
  }

  stopBatch(batchId: string, options: CallOptions = {}): Promise<Batch> {
    return this.#send(`${batchPath(batchId)}/stop`, { ...options, body: {} });
  }

  /** Caps what this key spends in a session. Unless the key has `manage`, the total can only be lowered. */
  capSession(sessionId: string, totalUsd: string, options: CallOptions = {}): Promise<Schemas["BudgetInfo"]> {
    const path = `/v1/budgets/sessions/${encodeURIComponent(sessionId)}`;
    return this.#send(path, { ...options, method: "PUT", body: { total_usd: totalUsd } });
  }

  /** Yours and the account's or, with `manage`, everyone's. */
  listConnections({
    signal,
    ...page
  }: CallOptions & { limit?: number; cursor?: string } = {}): Promise<Schemas["ConnectionPage"]> {
    return this.#send(`/v1/connections?${queryOf(page)}`, { signal });
  }

  /** Those that are pending. It needs `manage`. */
  listApprovals({
    signal,
    ...page
  }: CallOptions & { limit?: number; cursor?: string } = {}): Promise<Schemas["ApprovalPage"]> {
    return this.#send(`/v1/approvals?${queryOf(page)}`, { signal });
  }

  /** `wait` is how many seconds to wait for the decision, up to 30. */
  getApproval(approvalId: string, { wait, ...options }: CallOptions & { wait?: number } = {}): Promise<Approval> {
    return this.#send(`${approvalPath(approvalId)}?${queryOf({ wait })}`, options);
  }

  /** It needs `manage`. The agent sees the reason. */
  decideApproval(
    approvalId: string,
    decision: "approve" | "deny",
    { reason, ...options }: CallOptions & { reason?: string } = {},
  ): Promise<Approval> {
    return this.#send(approvalPath(approvalId), { ...options, body: { decision, reason } });
  }

  /** Sends an invoke, and again for as long as only a person is lacking. The gateway holds a repeat until they act. */
  async #untilUnblocked(call: Call, { waitForPersonS = 0, onLink }: PersonOptions): Promise<Run> {
    let run = await this.#send<Run>("/v1/invoke", call);
    const until = performance.now() + waitForPersonS * 1000;
    let told: string | undefined;
    for (let link = awaitedLink(run); link && performance.now() < until; link = awaitedLink(run)) {
      if (link !== told) await onLink?.(link, run);
      told = link;
      await pause(REPEAT_PAUSE_MS, call.signal);
      const waitS = Math.floor(Math.max(1, Math.min((until - performance.now()) / 1000, WAIT_S)));
      run = await this.#send("/v1/invoke", { ...call, headers: { ...call.headers, prefer: `wait=${waitS}` } });
    }
    return run;
  }

  /** Gives each tool that is named without a `pricing_version` its current one. */
  async #atCurrentPrices(request: BatchRequest, options: CallOptions): Promise<BatchRequest> {
    const versions = new Map<string, string>();
    if (request.tool_id && request.pricing_version) versions.set(request.tool_id, request.pricing_version);
    const priced = async <Part extends { tool_id?: string | null; pricing_version?: string | null }>(
      part: Part,
    ): Promise<Part> => {
      if (!part.tool_id || part.pricing_version) return part;
      const version = versions.get(part.tool_id) ?? (await this.#pricingVersion(part.tool_id, options));
      versions.set(part.tool_id, version);
      return { ...part, pricing_version: version };
    };
    const calls: Partial<InvokeRequest>[] = [];
    for (const call of request.calls ?? []) calls.push(await priced(call));
    const steps: NonNullable<BatchRequest["steps"]> = [];
    for (const step of request.steps ?? []) {
      const fallbacks = [];
      for (const fallback of step.fallbacks ?? []) fallbacks.push(await priced(fallback));
      steps.push({ ...(await priced(step)), ...(step.fallbacks && { fallbacks }) });
    }
    return { ...(await priced(request)), calls, steps };
  }

  /** A key that already has a run must be sent with that run's price, even if the tool's has changed since. */
  async #pricingVersion(toolId: string, { idempotencyKey, signal }: InvokeOptions): Promise<string> {
    if (idempotencyKey !== undefined) {
      const path = `/v1/runs?idempotency_key=${encodeURIComponent(idempotencyKey)}`;
      const accepted = (await this.#send<Schemas["RunPage"]>(path, { signal })).runs.find(
        (run) => run.status !== "BLOCKED" && run.tool_id === toolId,
      );
      if (accepted) return accepted.billing.pricing_version;
    }
    // With no price, the gateway's refusal says why.
    return (await this.describe(toolId, { signal })).pricing.pricing_version ?? "pending";
  }

  /** Every request here has an idempotency key or costs nothing when repeated, so any may be sent again. */
  async #send<T>(path: string, { method, body, file, headers, signal, asBlob }: Call): Promise<T> {
    const request: RequestInit = {
      method: method ?? (body === undefined && !file ? "GET" : "POST"),
      body: file ?? (body === undefined ? null : stringify(body)),
      headers: new Headers({
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(this.#apiKey && { authorization: `Bearer ${this.#apiKey}` }),
        ...headers,
      }),
    };
    for (let retry = 0; ; retry++) {
      let failure: ToolboothError;
      let waitMs = 250 * 2 ** retry * (0.5 + Math.random());
      try {
        const limits = AbortSignal.any([
          AbortSignal.timeout(file ? UPLOAD_MS : REQUEST_MS),
          ...(signal ? [signal] : []),
        ]);
        const response = await this.#fetch(this.#url + path, { ...request, signal: limits });
        if (asBlob && response.ok) return (await response.blob()) as T;
        const reading = response.text().then(parse) as Promise<Answer | null>;
        const answer = await (response.ok ? reading : reading.catch(() => null));
        if (response.ok || answer?.object === "run") return answer as T;
        failure = new ToolboothError(response.status, answer?.error);
        waitMs = Number(response.headers.get("retry-after")) * 1000 || waitMs;
      } catch (cause) {
        failure = new ToolboothError(0, {}, { cause });
      }
      const mayPass = failure.status === 0 || failure.status === 429 || failure.status >= 500;
      if (!mayPass || retry >= this.#retries || signal?.aborted) throw failure;
      await pause(Math.min(waitMs, BACKOFF_MS_MAX), signal);
    }
  }
}
