import { useMemo } from 'preact/hooks';
import { newId } from './api-client.ts';
import { readStored, writeStored } from './browser-storage.ts';
import { Observable, useObservable } from './observable.ts';

const drafts = new Map<string, TextDraft>();

/** Text that is being written. It outlasts a failed send, a visit to another room and a reload. */
class TextDraft extends Observable {
  text: string;
  sending = false;
  readonly #key: string;
  #id: string;

  constructor(key: string) {
    super();
    this.#key = key;
    this.text = readStored('sessionStorage', `draft.${key}`);
    this.#id = readStored('sessionStorage', `draft-id.${key}`) || newId();
  }

  write(text: string): void {
    this.text = text;
    this.#id = newId();
    writeStored('sessionStorage', `draft.${this.#key}`, text);
    writeStored('sessionStorage', `draft-id.${this.#key}`, text && this.#id);
    this.notify();
  }

  /**
   * `deliver` resolves to whether the text was taken. If it rejects, the request may still have arrived, so the next
   * try of the same text has the same id, and counts once.
   */
  async send(deliver: (text: string, id: string) => Promise<boolean>): Promise<void> {
    if (this.sending) return;
    const { text } = this;
    this.sending = true;
    this.notify();
    try {
      const taken = await deliver(text.trimEnd(), this.#id);
      // More may have been typed meanwhile.
      this.write(taken && this.text.startsWith(text) ? this.text.slice(text.length) : this.text);
    } finally {
      this.sending = false;
      this.notify();
    }
  }
}

export function useDraft(key: string): TextDraft {
  const draft = useMemo(() => drafts.get(key) ?? new TextDraft(key), [key]);
  drafts.set(key, draft);
  useObservable(draft);
  return draft;
}

/** Enter sends, except with Shift, while a character is being composed, or on a touch screen, which has no Shift. */
export function isSendKey(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !event.isComposing && !matchMedia('(pointer: coarse)').matches;
}

/** What follows `/room`, if the text is a command. A path such as `/etc/hosts` and the `//` of an aside are not. */
export function commandOf(text: string): string | undefined {
  return /^\s*\/(?:room(?:\s+|$)|(?=[a-z]+(?:\s|$)))([^]*)$/i.exec(text)?.[1];
}
