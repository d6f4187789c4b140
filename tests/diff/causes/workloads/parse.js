// Has Acorn parse its own source.
const acorn = require("./dist/acorn.js");
const text = require("fs").readFileSync(require.resolve("./dist/acorn.mjs"), "utf8");
for (let round = 0; round < 20; round++) {
  acorn.parse(text, { ecmaVersion: 2022, sourceType: "module" });
}
