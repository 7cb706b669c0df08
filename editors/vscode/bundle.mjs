// Writes dist/: the extension as one file, the graph's page, and the licences of all that went in.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});

await build({
  entryPoints: ["graph/graph.ts", "graph/graph.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
});

const packages = Object.keys(metafile.inputs).flatMap(
  (input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
const licences = [...new Set(packages)].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
const ours = `ptxbuild\n\n${readFileSync("../../LICENSE", "utf8")}`;
writeFileSync("dist/licences.txt", [ours, ...licences].join("\n\n"));
