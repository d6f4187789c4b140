// One function of each shape. Each divides in a loop, on the line that names it.
export const FACES = "😀😀😀😀😀😀😀😀 é";

export function declared<T extends { n: number }>(size: T): number {
  let x = FACES.length;
  for (let i = 1; i < size.n; i++) {
    x = (x * 3 + i) % 1013; // declared
  }
  return x;
}

export const arrow = (n: number): number => {
  let x = 1;
  for (let i = 1; i < n; i++) x = (x * 5 + i) % 1019; // arrow
  return x;
};

export const typed: (n: number) => number = n => {
  let x = 1;
  for (let i = 1; i < n; i++) x = (x * 9 + i) % 1021; // typed
  return x;
};

export async function waited(n: number): Promise<number> {
  let x = 1;
  for (let i = 1; i < n; i++) x = (x * 11 + i) % 1031; // waited
  return x;
}

export class Grid {
  private x = 1;

  constructor(private n: number) {
    for (let i = 1; i < n; i++) this.x = (this.x * 13 + i) % 1033; // Grid
  }

  get area(): number {
    for (let i = 1; i < this.n; i++) this.x = (this.x * 15 + i) % 1039; // get area
    return this.#hidden();
  }

  #hidden(): number {
    for (let i = 1; i < this.n; i++) this.x = (this.x * 17 + i) % 1049; // #hidden
    return this.x;
  }

  static method(n: number): number {
    let x = 1;
    for (let i = 1; i < n; i++) x = (x * 19 + i) % 1051; // method
    return x;
  }
}

export const table = {
  property: function (n: number): number {
    let x = 1;
    for (let i = 1; i < n; i++) x = (x * 21 + i) % 1061; // property
    return x;
  },
};
