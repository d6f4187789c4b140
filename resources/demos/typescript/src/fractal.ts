// Counts the steps that the points of a grid take to leave the Mandelbrot set.
export interface Point {
  re: number;
  im: number;
}

function escapeTime(c: Point, limit: number): number {
  let re = 0;
  let im = 0;
  let steps = 0;
  while (steps < limit && re * re + im * im < 4) {
    const next = re * re - im * im + c.re;
    im = 2 * re * im + c.im;
    re = next;
    steps++;
  }
  return steps;
}

export function mandelbrot(size: number): number {
  let sum = 0;
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      sum += escapeTime({ re: (3 * x) / size - 2, im: (2 * y) / size - 1 }, 200);
    }
  }
  return sum;
}
