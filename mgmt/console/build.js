// Bundles the console into dist/, or the folder that is given. dist/ is committed, so that Rust alone builds the agent.
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const notice = readFileSync(`${import.meta.dirname}/node_modules/preact/LICENSE`, "utf8").trim();
await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["src/main.tsx", "src/style/main.css"],
  entryNames: "[name]",
  outdir: process.argv[2] ?? "dist",
  bundle: true,
  minify: true,
  lineLimit: 160,
  format: "esm",
  target: ["chrome120", "firefox120", "safari17.5"],
  banner: { js: `/* Built from mgmt/console/src by \`npm run build\`. It includes Preact:\n\n${notice}\n*/` },
});
