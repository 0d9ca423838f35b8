// Uses the TypeScript client as its package installs it. The first answer to its invoke is lost.
import { Toolbooth, ToolboothError } from "toolbooth";

let invokes = 0;
const client = new Toolbooth({
  async fetch(url, request) {
    const response = await fetch(url, request);
    if (url.endsWith("/invoke") && ++invokes === 1) throw new TypeError("connection reset");
    return response;
  },
});
const [flat, task] = process.argv.slice(2).map((input) => JSON.parse(input));
const { tool_id } = (await client.find("mock.seven")).candidates[0];
const retried = await client.invoke({ tool_id, input: flat });
const waited = await client.invoke({ tool_id: "mock.task", input: task }, { idempotencyKey: "task" });
const { runs } = await client.listRuns({ status: ["COMPLETED"], tool_id: "mock.task" });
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
    retrieved: await client.retrieveTools({ query: "mock.seven", topK: 1 }),
  }),
);
