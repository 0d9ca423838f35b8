// The Vercel AI SDK goes from find to a result, led by the scripted model: `ai-sdk.js PATH TASK`.
import { createMCPClient } from "@ai-sdk/mcp";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";

const [path, prompt] = process.argv.slice(2);
const headers = { authorization: `Bearer ${process.env.TOOLBOOTH_API_KEY}` };
const server = await createMCPClient({ transport: { type: "http", url: process.env.TOOLBOOTH_URL + path, headers } });
const model = createOpenAICompatible({ name: "scripted", baseURL: process.env.MODEL_URL })("scripted");
const tools = await server.tools();
const { text } = await generateText({
  model,
  tools,
  prompt,
  stopWhen: stepCountIs(20),
  telemetry: { isEnabled: false },
});
console.log(JSON.stringify(text));
await server.close();
