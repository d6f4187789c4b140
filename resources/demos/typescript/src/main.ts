// Built with: esbuild src/main.ts --bundle --minify --sourcemap --outfile=dist/app.js
import { mandelbrot } from "./fractal";
import { Collatz, fib } from "./numbers";

function main(rounds: number): number {
  const collatz = new Collatz();
  let total = 0;
  for (let round = 0; round < rounds; round++) {
    total += mandelbrot(240);
    collatz.search(8000);
    total += fib(27);
  }
  return total + collatz.longest;
}

console.log(main(60));
