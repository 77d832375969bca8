// Starts the system's Chromium, and holds a page to what every page must meet.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const LOOKS = [
  { name: "light", colorScheme: "light", width: 1280 },
  { name: "dark", colorScheme: "dark", width: 1280 },
  { name: "phone", colorScheme: "light", width: 360 },
];

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(path.delimiter).flatMap((folder) => names.map((name) => path.join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => existsSync(file));
  assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
  return chromium.launch({
    executablePath,
    // Chromium's sandbox refuses root.
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu"],
    // Back must work as it does for people.
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });
}

// With SCREENSHOTS set to a folder, it also saves a picture of each look there.
export async function inspect(page, title) {
  await page.evaluate(axe.source);
  for (const { name, colorScheme, width } of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${title}-${name}.png`), fullPage: true });
    }
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    assert.deepEqual(found, [], `axe objects to ${title} (${name}): ${found}`);
    assert.ok(await page.evaluate(fitsTheScreen), `${title} (${name}) is wider than the screen or its card`);
  }
  await page.setViewportSize({ width: LOOKS[0].width, height: 800 });
}

function fitsTheScreen() {
  const boxes = [document.documentElement, ...document.querySelectorAll(".card")];
  return boxes.every((box) => box.scrollWidth <= box.clientWidth);
}
