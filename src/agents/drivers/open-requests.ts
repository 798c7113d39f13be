/** The requests of a CLI that wait for an answer, each with a signal for when the CLI withdraws it. */
export class OpenRequests {
  readonly #open = new Map<unknown, AbortController>();

  async answer<Answer>(id: unknown, work: (withdrawn: AbortSignal) => Promise<Answer>): Promise<Answer> {
    const request = new AbortController();
    this.#open.set(id, request);
    return work(request.signal).finally(() => this.#open.delete(id));
  }

  withdraw(id: unknown): void {
    this.#open.get(id)?.abort();
  }
}

/** The room's note of a request that no person was shown. */
export function unsupportedNote(name: string): string {
  const named = /^[\w/$.-]{1,80}$/.test(name) ? ` (\`${name}\`)` : '';
  return `The agent sent a request that Roomful cannot show${named}, so it was refused.`;
}
