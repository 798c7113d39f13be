import type { Panel } from '../../router/views.ts';

interface Choice {
  message: string;
  /** As shown, such as `/allow-for-this-room`, or `/approve-2` beside another open request. */
  word: string;
  /** The label's own words, in lower case. */
  label: string;
  action: string;
  asked: boolean;
}

/** The buttons on screen, as words that can be typed. */
export class Choices {
  #open: Choice[] = [];

  /** Replaces the choices of a message with those of `panel`, and returns their words. */
  offer(message: string, { kind, buttons = [] }: Panel): string[] {
    this.withdraw(message);
    const asked = kind === 'question';
    const labels = buttons.map(({ label }) => label.toLowerCase());
    this.#open = this.#open.filter((choice) => choice.asked || !labels.includes(choice.label));
    const wordOf = (label: string, n: number): string =>
      `/${label.toLowerCase().replaceAll(' ', '-')}${n > 1 ? `-${n}` : ''}`;
    let n = 1;
    while (asked && labels.some((label) => this.asked().includes(wordOf(label, n)))) n++;
    const added = buttons.map(({ label, action }) => ({
      message,
      word: wordOf(label, n),
      label: label.toLowerCase(),
      action,
      asked,
    }));
    this.#open.push(...added);
    return added.map(({ word }) => word);
  }

  withdraw(message: string): void {
    this.#open = this.#open.filter((choice) => choice.message !== message);
  }

  /** The words that answer an open question. */
  asked(): string[] {
    return this.#open.filter(({ asked }) => asked).map(({ word }) => word);
  }

  words(): string[] {
    return this.#open.map(({ word }) => word);
  }

  /** The action that a line picks. An open question also takes its label, or the label's first word after a slash. */
  pick(line: string): string | undefined {
    const typed = line.trim().toLowerCase();
    const loose = this.#open.filter(
      ({ asked, label }) => asked && (typed === label || typed === `/${label.split(' ')[0]}`),
    );
    // `/allow` is the last that begins so, Allow for this room.
    const isOneQuestion = new Set(loose.map(({ message }) => message)).size === 1;
    const exact = this.#open.filter(({ word }) => word === typed);
    return (exact.find(({ asked }) => asked) ?? exact[0] ?? (isOneQuestion ? loose.at(-1) : undefined))?.action;
  }
}
