/** The network hosts that `setup` or a check waits to reach. The bot polls for them, as a worker cannot call it. */
export class NetworkRequests {
  readonly #open = new Map<string, (allow: boolean) => void>();
  #waiting: ((host: string | undefined) => void)[] = [];

  ask(host: string): Promise<boolean> {
    for (const notify of this.#waiting.splice(0)) notify(host);
    return new Promise((answer) => this.#open.set(host, answer));
  }

  /** Applies `verdict`, and resolves to the next unanswered host, or to undefined once the command has ended. */
  async next(verdict?: { host: string; allow: boolean }): Promise<string | undefined> {
    if (verdict) this.#open.get(verdict.host)?.(verdict.allow);
    if (verdict) this.#open.delete(verdict.host);
    const [host] = this.#open.keys();
    return host ?? new Promise((notify) => this.#waiting.push(notify));
  }

  close(): void {
    for (const notify of this.#waiting.splice(0)) notify(undefined);
  }
}
