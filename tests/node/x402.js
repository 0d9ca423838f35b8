// A local chain with a USDC of its own, the official facilitator and a seller behind the official middleware:
// `x402.js PORT CHAIN_PORT BUYER`. `/balance` gives the buyer's tokens, and `/list` is a Bazaar list of the seller.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { x402Facilitator } from "@x402/core/facilitator";
import { HTTPFacilitatorClient } from "@x402/core/server";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { registerExactEvmScheme } from "@x402/evm/exact/facilitator";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import {
  declarePaymentIdentifierExtension,
  PAYMENT_IDENTIFIER,
  validatePaymentIdentifierRequirement,
} from "@x402/extensions/payment-identifier";
import express from "express";
import solc from "solc";
import { createTestClient, http, publicActions, walletActions } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { base } from "viem/chains";

const [port, chainPort, buyerKey] = process.argv.slice(2);
const USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const NETWORK = "eip155:8453";
const origin = `http://127.0.0.1:${port}`;
const buyer = privateKeyToAccount(buyerKey).address;
const [payee, stranger] = [1, 2].map(() => privateKeyToAccount(generatePrivateKey()).address);
const { resolve } = createRequire(import.meta.url);

function compileToken() {
  const content = `pragma solidity ^0.8.20;
    import "@openzeppelin/contracts/token/ERC20/extensions/draft-ERC3009.sol";
    contract Token is ERC3009 {
      constructor() ERC20("USD Coin", "USDC") EIP712("USD Coin", "2") {}
      function name() public pure override returns (string memory) { return "USD Coin"; }
      function version() public pure returns (string memory) { return "2"; }
      function mint(address to, uint256 units) public { _mint(to, units); }
    }`;
  const settings = {
    evmVersion: "cancun",
    outputSelection: { "Token.sol": { Token: ["abi", "evm.bytecode.object"] } },
  };
  const input = JSON.stringify({ language: "Solidity", sources: { "Token.sol": { content } }, settings });
  const output = JSON.parse(
    solc.compile(input, { import: (path) => ({ contents: readFileSync(resolve(path), "utf8") }) }),
  );
  if (!output.contracts) throw new Error(JSON.stringify(output.errors));
  return output.contracts["Token.sol"].Token;
}

const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
const anvil = new URL(`node_modules/@foundry-rs/anvil-${platform}/bin/anvil`, import.meta.url).pathname;
spawn(anvil, ["--chain-id", "8453", "--port", chainPort, "--block-time", "1", "--mixed-mining", "--silent"], {
  stdio: "inherit",
});
const { abi, evm } = compileToken();
const account = privateKeyToAccount(generatePrivateKey());
const transport = http(`http://127.0.0.1:${chainPort}`, { retryCount: 8 });
const chain = createTestClient({ mode: "anvil", account, chain: base, transport, pollingInterval: 50 })
  .extend(publicActions)
  .extend(walletActions);
const mined = async (sent) => chain.waitForTransactionReceipt({ hash: await sent });
await chain.setBalance({ address: account.address, value: 10n ** 20n });
const { contractAddress } = await mined(chain.deployContract({ abi, bytecode: `0x${evm.bytecode.object}` }));
await chain.setCode({ address: USDC, bytecode: await chain.getCode({ address: contractAddress }) });
await mined(chain.writeContract({ address: USDC, abi, functionName: "mint", args: [buyer, 1_000_000n] }));

const facilitator = new x402Facilitator();
registerExactEvmScheme(facilitator, {
  signer: toFacilitatorEvmSigner({ ...chain, address: account.address }),
  networks: NETWORK,
});
const app = express().use(express.json());
app.get("/supported", (_, response) => response.json(facilitator.getSupported()));
for (const step of ["verify", "settle"]) {
  app.post(`/${step}`, async ({ body }, response) =>
    response.json(await facilitator[step](body.paymentPayload, body.paymentRequirements)),
  );
}

const signed = [];
app.use(({ path, headers }, _, next) => {
  if (headers["payment-signature"] || headers["x-payment"]) signed.push(path);
  next();
});
app.get("/signed", (_, response) => response.json(signed));
app.get("/balance", async (_, response) => {
  response.json(Number(await chain.readContract({ address: USDC, abi, functionName: "balanceOf", args: [buyer] })));
});

const SECONDS = 10;
const entry = {
  scheme: "exact",
  asset: USDC,
  payTo: payee,
  maxTimeoutSeconds: SECONDS,
  extra: { name: "USD Coin", version: "2" },
};
const oldEntry = {
  ...entry,
  network: "base",
  maxAmountRequired: "3000",
  resource: `${origin}/moon`,
  description: "Phases of the moon",
  mimeType: "",
};
app.get("/list", (_, response) => {
  const bazaar = { info: { input: { type: "http", method: "GET", queryParams: { port: "Oban" } } } };
  const listed = (name, description) => ({
    resource: `${origin}/${name}`,
    x402Version: 2,
    description,
    accepts: [{ ...entry, network: NETWORK, amount: name === "costly" ? "2000000" : "2000" }],
    extensions: { bazaar },
  });
  const others = ["cheaper", "dearer", "moved", "fails", "takes", "identified", "costly"].map((name) =>
    listed(name, `A seller that is ${name}`),
  );
  response.json({
    items: [
      listed("tide", "Times of high and low tide at a port"),
      ...others,
      { resource: oldEntry.resource, x402Version: 1, accepts: [oldEntry] },
    ],
  });
});

// Version 1's middleware is a package of its own, so this route asks the facilitator itself.
app.get("/moon", async ({ headers }, response) => {
  const payment = headers["x-payment"] && JSON.parse(atob(headers["x-payment"]));
  const receipt = payment && (await facilitator.settle(payment, oldEntry));
  if (!receipt?.success)
    return response.status(402).json({ x402Version: 1, error: receipt?.errorReason, accepts: [oldEntry] });
  response.set("x-payment-response", btoa(JSON.stringify(receipt))).json({ phase: "full" });
});

app.listen(Number(port), "127.0.0.1", () => {
  const seller = new x402ResourceServer(new HTTPFacilitatorClient({ url: origin })).register(
    NETWORK,
    new ExactEvmScheme(),
  );
  const sold = (more) => ({
    accepts: { scheme: "exact", network: NETWORK, price: "$0.002", payTo: payee, maxTimeoutSeconds: SECONDS, ...more },
  });
  const routes = {
    "GET /tide": sold(),
    "GET /cheaper": sold({ price: "$0.0015" }),
    "GET /dearer": sold({ price: "$0.002001" }),
    "GET /moved": sold({ payTo: stranger }),
    "GET /costly": sold({ price: "$2" }),
    "GET /identified": { ...sold(), extensions: { [PAYMENT_IDENTIFIER]: declarePaymentIdentifierExtension(true) } },
    "GET /fails": sold(),
    "GET /takes": sold({ extra: { paymentFlow: "upfront" } }),
  };
  app.use(paymentMiddleware(routes, seller));
  app.get(["/fails", "/takes"], (_, response) => response.status(500).json({ error: "broken" }));
  app.get("/identified", ({ headers }, response, next) => {
    const { valid } = validatePaymentIdentifierRequirement(JSON.parse(atob(headers["payment-signature"])), true);
    return valid ? next() : response.status(400).json({ error: "The payment has no identifier." });
  });
  app.get("/:name", ({ query }, response) => response.json({ port: query.port, high: "06:12" }));
  console.log("listening on", port);
});
