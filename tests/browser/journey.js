// Run by tests/app/web_browser.rs, with the link to /setup. A line on stdout asks it to act on GitHub's side.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { inspect, launch } from "./browser.js";

const link = process.argv[2];
const browser = await launch();
const page = await browser.newPage();
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const follow = (name) => page.getByRole("link", { name }).first().click();
const findings = page.locator(".findings > li");

async function arriveAt(heading, title) {
  await page.getByRole("heading", { level: 1, name: heading }).waitFor();
  await inspect(page, title);
}

async function setUp() {
  await page.goto(link);
  await arriveAt("Set up firstapply", "setup");
  await page.getByLabel("Organisation").fill("acme");
  await page.getByLabel("Allow write access to code").check();
  await press("Continue");
  await arriveAt("Register the App", "setup-confirm");
  await page.goBack();
  assert.equal(await page.getByLabel("Organisation").inputValue(), "acme", "the browser's Back keeps the form");
  await press("Continue");
  await follow("Back");
  await arriveAt("Set up firstapply", "setup-again");
  assert.equal(await page.getByLabel("Organisation").inputValue(), "acme");
  await press("Continue");
  await page.getByText("contents: write").waitFor();
  await press("Register on GitHub");
  await press("Create GitHub App");
  await arriveAt("Install the App", "setup-install");
  await follow("Install on GitHub");
  await press("Install");
  await signInOnGitHub();
}

async function signInOnGitHub() {
  await page.getByLabel("Username").fill("admin");
  await press("Sign in");
  // The overview reloads itself until the first scan has found something.
  await page.getByRole("link", { name: "Open warnings" }).waitFor();
}

async function signInAgain() {
  // This tab's form is then of an earlier session.
  await page.evaluate(() => (document.querySelector("header [name=token]").value = "earlier"));
  await press("Sign out");
  await arriveAt("See where your Terraform will break", "welcome");
  await follow("Sign in with GitHub");
  await signInOnGitHub();
  await arriveAt("Overview", "overview");
}

async function filter() {
  await follow("Open warnings");
  await arriveAt("Findings", "findings");
  assert.equal(await findings.count(), 2);
  await page.getByLabel("Repository").selectOption("acme/payments");
  await page.getByLabel("Search").fill("operators");
  await press("Filter");
  await page.getByText("No finding matches").waitFor();
  await inspect(page, "findings-empty");
  await page.getByLabel("Search").fill("iam.tf");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=iam\.tf&repository=acme%2Fpayments/);
  assert.equal(await findings.count(), 1);

  await page.goBack();
  assert.equal(await page.getByLabel("Search").inputValue(), "operators", "Back shows the filters of its list");
  await page.goBack();
  assert.equal(await page.getByLabel("Repository").inputValue(), "", "Back shows the filters of its list");

  await page.goto(new URL("/findings?repository=acme/payments&pull_request=1", link).href);
  await page.getByLabel("Severity").selectOption("warning");
  await press("Filter");
  await page.waitForURL(/severity=warning.*pull_request=1/);
  await inspect(page, "findings-of-a-pull");

  const [download] = await Promise.all([page.waitForEvent("download"), follow("Export CSV")]);
  assert.match(await readFile(await download.path(), "utf8"), /^"id".*\n.*"acme\/payments".*\n$/);
}

async function tabTo(target) {
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    assert.ok(presses < 40, `the keyboard does not reach ${target}`);
    await page.keyboard.press("Tab");
  }
}

async function ignoreByKeyboard() {
  await tabTo(findings.getByRole("link").first());
  await page.keyboard.press("Enter");
  await arriveAt("readers", "finding");
  await page.getByRole("img", { name: "(missing)" }).waitFor();
  await tabTo(page.getByLabel("Reason to ignore it"));
  await page.keyboard.type("The secrets exist already");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Reopen" }).waitFor();
  await page.getByText("The secrets exist already").waitFor();
  await inspect(page, "finding-ignored");
}

async function visitTheRest() {
  for (const [name, heading, title] of [
    ["pull request #1", "#1", "pull"],
    ["Repositories", "Repositories", "repositories"],
    ["acme/network", "acme/network", "repository"],
    ["Rules", "Rules", "rules"],
    ["missing-dependency", "missing-dependency", "rule"],
  ]) {
    await follow(name);
    await arriveAt(heading, title);
  }
}

// A breach of the content security policy, or an asset that does not load, is an error on the console.
const errors = [];
page.on("console", (message) => {
  const ours = message.location().url.startsWith(new URL(link).origin + "/");
  if (ours && message.type() === "error") errors.push(message.text());
});

try {
  await setUp();
  console.log("open a pull request");
  await once(process.stdin, "data");
  await signInAgain();
  await filter();
  await ignoreByKeyboard();
  await visitTheRest();
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
  process.stdin.destroy();
}
