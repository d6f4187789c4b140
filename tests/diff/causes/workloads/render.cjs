// Has Marked render its own README.
const { marked } = require("./lib/marked.cjs");
const text = require("fs").readFileSync(`${__dirname}/README.md`, "utf8");
for (let round = 0; round < 600; round++) marked.parse(text);
