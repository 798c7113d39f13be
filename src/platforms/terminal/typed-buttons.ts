import type { Clock } from '../../base/clock.ts';
import type { BotMessage } from '../../router/model/views.ts';

interface Choice {
  message: string;
  /** As shown, such as `/allow-for-this-room`, or `/approve-2` beside another open request. */
  word: string;
  /** The label's own words, in lower case. */
  label: string;
  action: string;
  asked: boolean;
  /** From when the word has had this meaning, by the monotonic clock. */
  since: number;
}

/** The buttons on screen, as words that can be typed. */
export class TypedButtons {
  readonly #clock: Clock;
  #open: Choice[] = [];
  #settledAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Replaces the choices of a message with those of `panel`, and returns their words. */
  replace(message: string, { kind, buttons: all = [] }: BotMessage): string[] {
    this.remove(message);
    const asked = kind === 'question';
    // A button that repeats one of an open question, as in the status, keeps the word that it has there.
    const repeated = asked
      ? []
      : this.#open.filter((choice) => choice.asked && all.some(({ action }) => action === choice.action));
    const buttons = all.filter(({ action }) => !repeated.some((choice) => choice.action === action));
    const labels = buttons.map(({ label }) => label.toLowerCase());
    this.#open = this.#open.filter((choice) => choice.asked || !labels.includes(choice.label));
    const wordOf = (label: string, n: number): string =>
      `/${label.toLowerCase().replaceAll(' ', '-')}${n > 1 ? `-${n}` : ''}`;
    let n = 1;
    while (asked && labels.some((label) => this.questionWords().includes(wordOf(label, n)))) n++;
    const added = buttons.map(({ label, action }) => ({
      message,
      word: wordOf(label, n),
      label: label.toLowerCase(),
      action,
      asked,
      since: this.#clock.monotonic(),
    }));
    this.#open.push(...added);
    return [...repeated, ...added].map(({ word }) => word);
  }

  remove(message: string): void {
    if (this.#open.some((choice) => choice.asked && choice.message === message))
      this.#settledAt = this.#clock.monotonic();
    this.#open = this.#open.filter((choice) => choice.message !== message);
  }

  /** The words that answer an open question. */
  questionWords(): string[] {
    return this.#open.filter(({ asked }) => asked).map(({ word }) => word);
  }

  words(): string[] {
    return this.#open.map(({ word }) => word);
  }

  /** The choice that a line picks. An open question also takes its label, or the label's first word after a slash. */
  match(line: string): Pick<Choice, 'action' | 'since'> | undefined {
    const typed = line.trim().toLowerCase();
    const loose = this.#open.filter(
      ({ asked, label }) => asked && (typed === label || typed === `/${label.split(' ')[0]}`),
    );
    // `/allow` is the last that begins so, Allow for this room.
    const isOneQuestion = new Set(loose.map(({ message }) => message)).size === 1;
    const exact = this.#open.filter(({ word }) => word === typed);
    const only = isOneQuestion ? loose.at(-1) : undefined;
    // Until the last question was settled, the same line may have meant that one.
    return (
      exact.find(({ asked }) => asked) ??
      exact[0] ??
      (only && { ...only, since: Math.max(only.since, this.#settledAt) })
    );
  }
}
