import { scramble } from "@acme/mix";
import { Grid, arrow, declared, table, typed, waited } from "./shapes.js";
async function main(n) {
    let sum = 0;
    for (let step = 0; step < 2; step++) {
        sum += declared({ n }) + arrow(n) + typed(n) + (await waited(n)) + scramble(n);
        sum += new Grid(n).area + Grid.method(n) + table.property(n);
        [n].forEach((m) => {
            for (let i = 1; i < m; i++)
                sum = (sum * 23 + i) % 1063; // (anonymous)
        });
    }
    console.log(sum);
}
// A second use stops a minifier from inlining them.
process.kept = [declared, arrow, typed, waited, scramble, main];
main(Number(process.argv[2] ?? 1e6));
//# sourceMappingURL=main.js.map