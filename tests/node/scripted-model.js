// A model on loopback, behind the Chat Completions API. Its task is a tool's id and input as JSON. It finds the tool,
// pays for it, polls or calls again as a model would, and answers with the last result that it read.
import { createServer } from "node:http";

// Frameworks wrap a tool's text in different ways.
function unwrap(content) {
  if (Array.isArray(content)) return unwrap(content[0]);
  if (typeof content !== "string")
    return content.text === undefined && !content.content ? content : unwrap(content.text ?? content.content);
  try {
    return unwrap(JSON.parse(content));
  } catch {
    return { failure: content };
  }
}

function nextCall(messages) {
  const { tool, input } = unwrap(messages.find(({ role }) => role === "user").content);
  const [found, ...later] = messages.filter(({ role }) => role === "tool").map(({ content }) => unwrap(content));
  if (!found) return { name: "find_tools", values: { query: tool } };
  const last = later.at(-1);
  if (last?.status === "RUNNING") return { name: "get_run", values: { run_id: last.run_id, wait: 4 } };
  if (last && !last.failure) return { answer: last };
  const [{ tool_id, price }] = found.candidates;
  return { name: "invoke_tool", values: { tool_id, pricing_version: price.pricing_version, input } };
}

const server = createServer(async (request, response) => {
  const { messages } = JSON.parse(Buffer.concat(await request.toArray()));
  const { name, values, answer } = nextCall(messages);
  const call = {
    id: `call_${messages.length}`,
    type: "function",
    function: { name, arguments: JSON.stringify(values) },
  };
  const message = {
    role: "assistant",
    ...(answer ? { content: JSON.stringify(answer) } : { content: null, tool_calls: [call] }),
  };
  const choice = { index: 0, message, finish_reason: answer ? "stop" : "tool_calls" };
  response.setHeader("content-type", "application/json");
  response.end(
    JSON.stringify({ id: call.id, object: "chat.completion", created: 0, model: "scripted", choices: [choice] }),
  );
});
server.listen(0, "127.0.0.1", () => console.log(`The model is at http://127.0.0.1:${server.address().port}/v1`));
