// Run by tests/app/web_browser.rs, with the server's address and a JSON object of titles and paths.

import assert from "node:assert/strict";
import { inspect, launch } from "./browser.js";

const [server, pages] = process.argv.slice(2);
const browser = await launch();

try {
  const page = await browser.newPage();
  await page.goto(new URL("/login", server).href);
  for (const [title, path] of Object.entries(JSON.parse(pages))) {
    const { href } = new URL(path, server);
    const answer = await page.goto(href);
    assert.deepEqual([answer.status(), page.url()], [200, href]);
    await inspect(page, title);
  }
} finally {
  await browser.close();
}
