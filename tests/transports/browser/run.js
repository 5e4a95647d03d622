// Serves a page from two origins, runs page.js in Chromium on each, and prints what it saw.
import { createServer } from "node:http";
import { chromium } from "playwright-core";

const settings = JSON.parse(process.env.SETTINGS);
const servers = [settings.allowed, settings.foreign].map((port) =>
  createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<p>")).listen(port, "127.0.0.1"),
);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
});
try {
  const page = await browser.newPage();
  const run = async (port, name) => {
    await page.goto(`http://127.0.0.1:${port}/`);
    await page.addScriptTag({ path: "node_modules/rhea/dist/rhea-umd.js" });
    await page.addScriptTag({ path: "page.js" });
    return page.evaluate(`${name}(${JSON.stringify(settings)})`);
  };
  const seen = await run(settings.allowed, "useEverything");
  console.log(JSON.stringify({ ...seen, foreign: await run(settings.foreign, "getRefused") }));
} finally {
  await browser.close();
  servers.forEach((server) => server.close());
}
