// Headless Chromium, and what the console's tests do with it.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

export async function openPage(options = {}) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = [process.env.CHROMIUM, ...onPath, MACOS].find((path) => path && existsSync(path));
  assert.ok(executablePath, "Install Chromium or Chrome, or set CHROMIUM to its path.");
  const hosts = "MAP * ~NOTFOUND , EXCLUDE 127.0.0.1 , EXCLUDE localhost";
  const args = ["--disable-gpu", "--disable-quic", `--host-resolver-rules=${hosts}`];
  const browser = await chromium.launch({ executablePath, args });
  const context = await browser.newContext({
    baseURL: process.env.TOOLBOOTH_URL,
    viewport: { width: 1280, height: 860 },
    ...options,
  });
  context.setDefaultTimeout(Number(process.env.BROWSER_WAIT_MS ?? 60_000));
  const troubles = [];
  context.on("weberror", (error) => troubles.push(error.error().stack));
  context.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && troubles.push(line.text()));
  context.on("dialog", (dialog) =>
    dialog.type() === "beforeunload" ? dialog.accept() : troubles.push(dialog.message()) && dialog.dismiss(),
  );
  const page = await context.newPage();
  const close = async () => {
    await browser.close();
    assert.deepEqual(troubles, []);
  };
  return { page, close };
}

export async function signIn(page, credential) {
  await page.getByLabel("API key or admin token").fill(credential);
  await page.keyboard.press("Enter");
  await page.getByLabel("API key or admin token").waitFor({ state: "detached" });
}

export async function signInAtProvider(page, login) {
  await page.getByRole("link", { name: "Sign in with Example ID" }).click();
  await logInAndAllow(page, login);
}

/** On the pages of `oidc-provider`. */
export async function logInAndAllow(page, login) {
  await page.getByPlaceholder("Enter any login").fill(login);
  await page.getByPlaceholder("and password").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
}

export const LOOKS = [
  [375, "dark"],
  [1280, "light"],
];

/** Checks the page as it stands, in each of `looks`, and saves the pictures in SCREENSHOTS. */
export async function inspect(page, name, looks = LOOKS) {
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of looks) {
    await page.setViewportSize({ width, height: 860 });
    await page.emulateMedia({ colorScheme });
    const path = join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`);
    await page.screenshot({ path, fullPage: true, caret: "initial" });
    const { violations } = await page.evaluate(() =>
      globalThis.axe.run({ preload: false, resultTypes: ["violations"] }),
    );
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${name} at ${width}: ${id}: ${nodes[0].html}`),
      [],
    );
    assert.ok(
      (await page.evaluate(() => document.documentElement.scrollWidth)) <= width,
      `${name} is wider than ${width}`,
    );
  }
}
