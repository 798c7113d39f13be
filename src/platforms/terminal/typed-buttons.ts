import type { Clock } from '../../base/clock.ts';
import { hasVerb, picksChoices } from '../../router/model/buttons.ts';
import type { BotMessage } from '../../router/model/views.ts';

interface TypedButton {
  message: string;
  /** As shown, such as `/allow-for-this-room`, or `/approve-2` beside another open request. */
  word: string;
  /** The label's own words, in lower case. */
  label: string;
  action: string;
  asks: boolean;
  inQuestion: boolean;
  /** When the word got this meaning, by the monotonic clock. */
  since: number;
}

/** The buttons on screen, as words that can be typed. */
export class TypedButtons {
  readonly #clock: Clock;
  #open: TypedButton[] = [];
  #settledAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Replaces the buttons of a message, and returns the words that press them. */
  replace(message: string, { kind, buttons: all = [] }: BotMessage): string[] {
    this.remove(message);
    // Several proposed notes can be open at once, and each needs a word of its own.
    const inQuestion = kind === 'question' || all.some((button) => hasVerb(button, 'remember'));
    // A button that repeats one of an open question, as in the status, keeps the word that it has there.
    const repeated = inQuestion
      ? []
      : this.#open.filter((button) => button.inQuestion && all.some(({ action }) => action === button.action));
    // An agent's label never becomes a word, which could pass for one of the bot's.
    const buttons = all.filter(
      ({ action }) => !picksChoices({ action }) && !repeated.some((button) => button.action === action),
    );
    const labels = buttons.map(({ label }) => label.toLowerCase());
    this.#open = this.#open.filter((button) => button.inQuestion || !labels.includes(button.label));
    const wordOf = (label: string, n: number): string =>
      `/${label.toLowerCase().replaceAll(' ', '-')}${n > 1 ? `-${n}` : ''}`;
    let n = 1;
    while (inQuestion && labels.some((label) => this.questionWords().includes(wordOf(label, n)))) n++;
    const added = buttons.map(({ label, action, asks }) => ({
      message,
      word: wordOf(label, n),
      label: label.toLowerCase(),
      action,
      asks: asks !== undefined,
      inQuestion,
      since: this.#clock.monotonic(),
    }));
    this.#open.push(...added);
    return [...repeated, ...added].map(({ word }) => word);
  }

  remove(message: string): void {
    if (this.#open.some((button) => button.inQuestion && button.message === message))
      this.#settledAt = this.#clock.monotonic();
    this.#open = this.#open.filter((button) => button.message !== message);
  }

  /** The words that answer an open question. */
  questionWords(): string[] {
    return this.#open.filter(({ inQuestion }) => inQuestion).map(({ word }) => word);
  }

  /** When the latest open question of an agent was shown, which any message may answer. */
  agentAskedAt(): number {
    return Math.max(
      ...this.#open.flatMap((button) => (button.inQuestion && hasVerb(button, 'decline') ? button.since : [])),
    );
  }

  words(): string[] {
    return this.#open.map(({ word }) => word);
  }

  /** The button that a typed line presses. A question also takes a label, or a label's first word after a slash. */
  match(line: string): TypedButton | undefined {
    const typed = line.trim().toLowerCase();
    // `/pick` alone names no attempt.
    const loose = this.#open.filter(
      ({ inQuestion, label, action }) =>
        inQuestion && (typed === label || typed === `/${hasVerb({ action }, 'pick') ? label : label.split(' ')[0]}`),
    );
    // `/allow` means the last button that begins with that word, Allow for this room. `/deny` is the plain Deny.
    const isOneQuestion = new Set(loose.map(({ message }) => message)).size === 1;
    const exact = this.#open.filter(({ word }) => word === typed);
    const only = isOneQuestion ? (loose.findLast(({ asks }) => !asks) ?? loose[0]) : undefined;
    // Until the last question was settled, the same line may have meant that one.
    return (
      exact.find(({ inQuestion }) => inQuestion) ??
      exact[0] ??
      (only && { ...only, since: Math.max(only.since, this.#settledAt) })
    );
  }

  /** The button that takes the reason typed after a word. After `/deny`, that is Deny with a reason. */
  matchWithReason(word: string): TypedButton | undefined {
    const typed = word.startsWith('/') ? this.match(word) : undefined;
    const asking = this.#open.find(
      ({ message, label, asks }) => asks && message === typed?.message && label.startsWith(typed.label),
    );
    return typed && asking && { ...asking, since: typed.since };
  }
}
