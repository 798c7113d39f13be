/** The hosts that a worker's `setup` or check waits to reach. The bot fetches them, since a worker cannot call it. */
export class NetworkRequests {
  readonly #open = new Map<string, (allow: boolean) => void>();
  #waiting: ((host: string | undefined) => void)[] = [];

  ask(host: string): Promise<boolean> {
    for (const tell of this.#waiting.splice(0)) tell(host);
    return new Promise((answer) => this.#open.set(host, answer));
  }

  /** Resolves to the next host with no answer, or to nothing once the command has ended. */
  async next(verdict?: { host: string; allow: boolean }): Promise<string | undefined> {
    if (verdict) this.#open.get(verdict.host)?.(verdict.allow);
    if (verdict) this.#open.delete(verdict.host);
    const [host] = this.#open.keys();
    return host ?? new Promise((tell) => this.#waiting.push(tell));
  }

  close(): void {
    for (const tell of this.#waiting.splice(0)) tell(undefined);
  }
}
