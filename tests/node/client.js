// Uses the TypeScript client as its package installs it. The first answer to its invoke is lost.
import { stringify, Toolbooth, ToolboothError } from "toolbooth";

let invokes = 0;
const client = new Toolbooth({
  async fetch(url, request) {
    const response = await fetch(url, request);
    if (url.endsWith("/invoke") && ++invokes === 1) throw new TypeError("connection reset");
    return response;
  },
});
const [flat, task] = process.argv.slice(2, 4).map((input) => JSON.parse(input));
const { tool_id } = (await client.find("mock.seven")).candidates[0];
const retried = await client.invoke({ tool_id, input: flat });
const waited = await client.invoke({ tool_id: "mock.task", input: task }, { idempotencyKey: "task" });
const { runs } = await client.listRuns({ status: ["COMPLETED"], tool_id: "mock.task" });
const batch = await client.batch({
  tool_id: "mock.task",
  inputs: [task, task],
  max_total_usd: "0.12",
  select: ["/units"],
});
const calls = [
  { tool_id: "mock.finder", input: task },
  { tool_id: "mock.free", input: task },
];
const waterfall = await client.batch({ calls, max_total_usd: "1", mode: "first_success" });
const steps = [
  { id: "first", tool_id: "mock.free", input: task },
  { id: "second", tool_id: "mock.free", input: task, bind: { "/data": "first" }, for_each: "data" },
];
const job = { steps, data: [1n << 63n], output: "second[].{n: item, status: status}", max_total_usd: "0" };
const asking = new Toolbooth({ apiKey: process.argv[4] });
await asking.invoke({ tool_id: "mock.write", input: task });
const [{ approval_id }] = (await client.listApprovals()).approvals;
await client.decideApproval(approval_id, "deny", { reason: "No." });
console.log(
  JSON.stringify({
    price: (await client.describe(tool_id)).pricing.max_per_call_usd,
    retried,
    waited,
    blocked: await client.invoke({ tool_id, input: flat, max_cost_usd: "0.01" }),
    refused: await client
      .invoke({ tool_id, input: {} })
      .catch((error) => error instanceof ToolboothError && error.code),
    quoted: await client.quote(tool_id, flat),
    stopped: await client.stop(runs[0].run_id),
    whole: await (await client.result(runs[0].run_id)).text(),
    part: await client.resultPart(runs[0].run_id, { select: ["/units"] }),
    batch,
    waterfall: await client.stopBatch(waterfall.batch_id),
    job: stringify((await client.batch(job)).output),
    ceiling: await client.quoteJob(job),
    capped: await asking.capSession("job", "0.5"),
    approval: await asking.getApproval(approval_id, { wait: 30 }),
    retrieved: await client.retrieveTools({ query: "mock.seven", topK: 1 }),
  }),
);
