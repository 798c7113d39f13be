export interface Cached {
  etag: string;
  json: string;
  headers: Headers;
}

const MAX_CHARACTERS = 8_000_000;
/** What the address and the headers of an entry count as. */
const OVERHEAD = 1500;

/** The last answer for each address. When it is full, those that were used longest ago go. */
export class EtagCache {
  readonly #entries = new Map<string, Cached>();
  #size = 0;

  get(url: string): Cached | undefined {
    return this.#entries.get(url);
  }

  set(url: string, entry: Cached): void {
    this.#drop(url);
    this.#entries.set(url, entry);
    this.#size += entry.json.length + OVERHEAD;
    for (const oldest of this.#entries.keys()) {
      if (this.#size <= MAX_CHARACTERS) return;
      this.#drop(oldest);
    }
  }

  #drop(url: string): void {
    const entry = this.#entries.get(url);
    if (entry) this.#size -= entry.json.length + OVERHEAD;
    this.#entries.delete(url);
  }
}
