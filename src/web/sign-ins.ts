import { createHmac } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { writeFileAtomic } from '../base/write-file.ts';
import { newToken } from './token.ts';

const MAX_SIGN_INS = 200;

/** A browser's access to the port. */
export interface SignIn {
  key: string;
  /** Aborts at sign-out. */
  ended: AbortSignal;
}

/**
 * The browsers that are signed in. Each trades the token for a key of its own, which can be ended by itself. Only
 * digests are kept, and they depend on the token, so a new token ends them all.
 */
export class SignIns {
  readonly #token: string;
  readonly #file: string | undefined;
  readonly #open = new Map<string, AbortController>();

  /** Without a `file`, sign-ins last as long as the process. */
  constructor(token: string, file?: string) {
    this.#token = token;
    this.#file = file;
    const saved = file !== undefined && existsSync(file) ? readFileSync(file, 'utf8') : '';
    for (const digest of saved.match(/^[\da-f]{64}$/gm) ?? []) this.#add(digest);
  }

  find(key: string): SignIn | undefined {
    const ended = this.#open.get(this.#digest(key))?.signal;
    return ended && { key, ended };
  }

  /** Returns the new key. */
  begin(): string {
    const key = newToken();
    this.#add(this.#digest(key));
    for (const oldest of [...this.#open.keys()].slice(0, -MAX_SIGN_INS)) this.#remove(oldest);
    this.#save();
    return key;
  }

  end(key: string): void {
    this.#remove(this.#digest(key));
    this.#save();
  }

  #add(digest: string): void {
    const ending = new AbortController();
    // Each open stream listens.
    setMaxListeners(0, ending.signal);
    this.#open.set(digest, ending);
  }

  #remove(digest: string): void {
    this.#open.get(digest)?.abort();
    this.#open.delete(digest);
  }

  #digest(key: string): string {
    return createHmac('sha256', this.#token).update(key).digest('hex');
  }

  #save(): void {
    const file = this.#file;
    if (file === undefined) return;
    try {
      writeFileAtomic(file, [...this.#open.keys()].join('\n'), { mode: 0o600, flush: true });
    } catch {
      // On a full disk, it is better that a restart signs everyone out than that it restores an ended sign-in.
      rmSync(file, { force: true });
    }
  }
}
