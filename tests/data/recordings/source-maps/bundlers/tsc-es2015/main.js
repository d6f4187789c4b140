var __awaiter = (this && this.__awaiter) || function (thisArg, _arguments, P, generator) {
    function adopt(value) { return value instanceof P ? value : new P(function (resolve) { resolve(value); }); }
    return new (P || (P = Promise))(function (resolve, reject) {
        function fulfilled(value) { try { step(generator.next(value)); } catch (e) { reject(e); } }
        function rejected(value) { try { step(generator["throw"](value)); } catch (e) { reject(e); } }
        function step(result) { result.done ? resolve(result.value) : adopt(result.value).then(fulfilled, rejected); }
        step((generator = generator.apply(thisArg, _arguments || [])).next());
    });
};
var _a;
import { scramble } from "@acme/mix";
import { Grid, arrow, declared, table, typed, waited } from "./shapes.js";
function main(n) {
    return __awaiter(this, void 0, void 0, function* () {
        let sum = 0;
        for (let step = 0; step < 2; step++) {
            sum += declared({ n }) + arrow(n) + typed(n) + (yield waited(n)) + scramble(n);
            sum += new Grid(n).area + Grid.method(n) + table.property(n);
            [n].forEach((m) => {
                for (let i = 1; i < m; i++)
                    sum = (sum * 23 + i) % 1063; // (anonymous)
            });
        }
        console.log(sum);
    });
}
// A second use stops a minifier from inlining them.
process.kept = [declared, arrow, typed, waited, scramble, main];
main(Number((_a = process.argv[2]) !== null && _a !== void 0 ? _a : 1e6));
//# sourceMappingURL=main.js.map