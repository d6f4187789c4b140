import "./other";

export async function later(n: number): Promise<number> {
  await null;
  let s = 1;
  return s + n;
}

export function* steps(n: number): Generator<number> {
  let s = 1;
  yield s + n;
}
