export const fib = (n: number): number => (n < 2 ? n : fib(n - 1) + fib(n - 2));

export class Collatz {
  longest: number = 0;

  search(limit: number): void {
    for (let start = 1; start < limit; start++) {
      let steps = 0;
      for (let n = start; n !== 1; steps++) {
        n = n % 2 === 0 ? n / 2 : 3 * n + 1;
      }
      this.longest = Math.max(this.longest, steps);
    }
  }
}
