import { ANSWER_DELAY_MS } from '../../base/answer-delay.ts';
import { COMMANDS } from '../../router/commands/table.ts';
import { isStop } from '../../router/messages/person-message.ts';
import { choiceWords } from '../../router/model/buttons.ts';
import { type BotMessage, notice, type Reply } from '../../router/model/views.ts';
import { joinWithDots } from '../../router/text/format.ts';
import type { LiveTurn } from '../platform.ts';
import { indent, oneLine, renderBotMessage } from './render.ts';
import { ReplyPrinter } from './reply-printer.ts';
import type { Screen } from './screen.ts';
import { TypedButtons } from './typed-buttons.ts';

const COMMAND_WORDS = COMMANDS.map(({ name }) => `/${name}`);
/** Words that answer a question. Sent on as a message, a late answer would cost a turn. */
const ANSWERS = /^\/(?:approve|deny|allow|continue|reject|request|edit|commit|push|remember|pick|judge|diffs)[\w-]*$/i;
const ANSWERS_WITH_REASON = /^\/(?:deny|request|edit-|pick\b)[\w-]*\s/i;
const NEVER_DELAYED = /^\/(?:room\s+)?(?:stop|pause|end)$/i;
const TOO_EARLY = 'That was typed before the question could be read, so it was not sent. Read it, then answer again.';

/** What a typed line asks for. A click's text is the button's action. */
export interface TypedInput {
  kind: 'message' | 'command' | 'click';
  text: string;
  /** What followed the word of a click. */
  reason?: string;
}

/** Draws a room in a terminal, and reads what is typed there. */
export class Terminal {
  readonly #screen: Screen;
  readonly #replies: ReplyPrinter;
  readonly #buttons: TypedButtons;
  /** The code that is on screen for each open question. */
  readonly #codes = new Map<string, string>();
  #card?: BotMessage;
  #showButtons = true;

  constructor(screen: Screen) {
    this.#screen = screen;
    this.#replies = new ReplyPrinter(screen);
    this.#buttons = new TypedButtons(screen.clock);
    this.#refresh();
  }

  /** Whether there is a turn to stop. */
  get busy(): boolean {
    return this.#card?.buttons?.some(({ label }) => label === 'Stop') ?? false;
  }

  /** The word that would deny the oldest open request. */
  get denyWord(): string | undefined {
    return this.#buttons.questionWords().find((word) => word.startsWith('/deny'));
  }

  completions(): string[] {
    return [...new Set([...this.#buttons.words(), ...COMMAND_WORDS, ...COMMANDS.map(({ name }) => `/room ${name}`)])];
  }

  /** Parses a typed line. Undefined if it is dealt with here. `begunAt` is when a person began to type it. */
  parse(line: string, begunAt = Number.POSITIVE_INFINITY): TypedInput | undefined {
    const text = line.trim();
    if (text === '') return undefined;
    const [first = ''] = text.toLowerCase().split(/\s/);
    // A command such as `/room retry` answers a question too.
    const plain = this.#buttons.match(text.replace(/^\/room\s+/i, '/'));
    const button = plain ?? this.#buttons.matchWithReason(first);
    const questionWords = this.#buttons.questionWords();
    if (button && begunAt < button.since + ANSWER_DELAY_MS && !NEVER_DELAYED.test(text)) {
      this.print(notice(TOO_EARLY), questionWords);
      return undefined;
    }
    if (button && !plain) return { kind: 'click', text: button.action, reason: text.slice(first.length).trim() };
    if (button && first !== '/room' && !COMMAND_WORDS.includes(first)) return { kind: 'click', text: button.action };
    if (first === '/room') return { kind: 'command', text: text.slice(first.length).trim() || 'help' };
    if (COMMAND_WORDS.includes(first)) return { kind: 'command', text: text.slice(1) };

    const deciding = questionWords.some((word) => word.startsWith('/approve'));
    if (ANSWERS.test(text) || ANSWERS_WITH_REASON.test(text) || (deciding && /^(?:\/[\w-]+|y|n|yes|no)$/i.test(text))) {
      const why = questionWords.length > 0 ? 'That is not one of the choices.' : 'Nothing is waiting for that answer.';
      this.print(notice(why), questionWords);
      return undefined;
    }
    if (begunAt < this.#buttons.agentAskedAt() + ANSWER_DELAY_MS && !isStop(text)) {
      this.print(notice(TOO_EARLY), questionWords);
      return undefined;
    }
    if (this.denyWord)
      this.print(notice('That is a message for the next turn. The request is still open.'), questionWords);
    return { kind: 'message', text: line.trimEnd() };
  }

  /** Prints a bot message, whose buttons replace those shown under `id` before. */
  show(id: string, message: BotMessage): void {
    if (message.kind === 'question' && message.code) this.#codes.set(id, message.code);
    const choices = choiceWords(message.buttons).map(oneLine);
    const words = [...choices, ...this.#buttons.replace(id, message)];
    if (!this.#showButtons && choices.length > 0)
      return this.print({ ...message, text: `${message.text}\nThe choices: ${choices.join(', ')}` });
    this.print(message, message.form ? words.map((word) => `${word} TEXT`) : words);
  }

  /** Returns `code`, unless the question `id` has shown it already. */
  unseen(id: string, code: string | undefined): string | undefined {
    return this.#codes.get(id) === code ? undefined : code;
  }

  removeButtons(id: string): void {
    this.#codes.delete(id);
    this.#buttons.remove(id);
  }

  /** Keeps the card's last line above the prompt. */
  setCard(message: BotMessage): void {
    this.#card = message;
    this.#refresh();
  }

  /** Prints what a person wrote somewhere else. */
  quote(name: string, text: string): void {
    this.#replies.flush();
    this.#screen.print(`\n${this.#screen.colors.bold(`${oneLine(name)}>`)}\n${indent(text)}`);
  }

  reply(reply: Reply): void {
    this.#replies.reply(reply);
    this.#refresh();
  }

  footnote(text: string): void {
    this.#replies.flush();
    this.#screen.print(this.#screen.colors.dim(indent(text)));
  }

  /** A footnote about what can be typed. */
  hint(text: string): void {
    if (this.#showButtons) this.footnote(text);
  }

  stream(turn: LiveTurn): void {
    this.#replies.stream(turn);
    this.#refresh();
  }

  /** Stops showing buttons, for when nobody will type any more. */
  hideButtons(): void {
    this.#showButtons = false;
  }

  print(message: BotMessage, buttonWords: string[] = []): void {
    this.#replies.flush();
    this.#screen.print(renderBotMessage(message, this.#showButtons ? buttonWords : [], this.#screen.colors));
    this.#refresh();
  }

  #refresh(): void {
    const screen = this.#screen;
    if (!screen.canRedraw) return;
    const unfinished = this.#replies.unfinished.trimEnd().slice(-screen.previewLength);
    const hint = this.busy ? 'Ctrl-C stops' : '/help · Ctrl-C leaves';
    const status = joinWithDots(this.#card?.text.split('\n').at(-1), hint);
    screen.setStatusLines([...(unfinished ? [indent(unfinished)] : []), '', screen.colors.dim(oneLine(status))]);
  }
}
