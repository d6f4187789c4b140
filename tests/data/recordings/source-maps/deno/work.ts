// Types take up lines here, and none in the JavaScript that Deno runs.
interface Options {
  rounds: number;
  seed: number;
}

class Hasher {
  sum: number = 1;

  checksum(
    size: number,
    options: Options,
  ): void {
    for (let i = 0; i < size * options.rounds; i++) {
      this.sum = (this.sum * 31 + i) % 1000003; // HOT checksum
    }
  }
}

for (let step = 0; step < 40; step++) {
  for (let i = 0; i < 50000; i++) new Hasher();
  new Hasher().checksum(10000, { rounds: 50, seed: 1 });
}
