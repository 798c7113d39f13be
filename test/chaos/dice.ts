import { createHash } from 'node:crypto';

/** Seeded choices. Each `name` has a sequence of its own, so what one part draws never shifts another. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(seed: number, name: string) {
    this.#name = `${seed} ${name}`;
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number) {
    const drawn = createHash('sha256')
      .update(`${this.#name} ${this.#throws++}`)
      .digest()
      .readUInt32BE();
    return least + (drawn % (most - least + 1));
  }

  oneIn(n: number) {
    return this.between(1, n) === 1;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }
}
