import { ANSWER_DELAY_MS } from '../../base/answer-delay.ts';
import { COMMANDS } from '../../router/commands/table.ts';
import { type BotMessage, notice, type Reply } from '../../router/model/views.ts';
import type { LiveTurn } from '../platform.ts';
import { indent, oneLine, renderBotMessage } from './render.ts';
import { ReplyPrinter } from './reply-printer.ts';
import type { Screen } from './screen.ts';
import { TypedButtons } from './typed-buttons.ts';

const COMMAND_WORDS = COMMANDS.map(({ name }) => `/${name}`);
/** Sent on as a message, a late answer would cost a turn. */
const ANSWERS = /^\/(?:approve|deny|allow|continue|reject|request|commit|push)[\w-]*$/i;
const NEVER_HELD = /^\/(?:room\s+)?(?:stop|pause|end)$/i;
const TOO_EARLY = 'That was typed before the question could be read, so it was not sent. Read it, then answer again.';

/** What a typed line asks for. A click's text is the button's action. */
export interface TypedInput {
  kind: 'message' | 'command' | 'click';
  text: string;
}

/** Draws a room in a terminal, and reads what is typed there. */
export class Terminal {
  readonly #screen: Screen;
  readonly #speech: ReplyPrinter;
  readonly #choices: TypedButtons;
  #card?: BotMessage;
  #attended = true;

  constructor(screen: Screen) {
    this.#screen = screen;
    this.#speech = new ReplyPrinter(screen);
    this.#choices = new TypedButtons(screen.clock);
    this.#refresh();
  }

  /** Whether there is a turn to stop. */
  get busy(): boolean {
    return this.#card?.buttons?.some(({ label }) => label === 'Stop') ?? false;
  }

  /** The word that would deny the oldest open request. */
  get denyWord(): string | undefined {
    return this.#choices.questionWords().find((word) => word.startsWith('/deny'));
  }

  completions(): string[] {
    return [...new Set([...this.#choices.words(), ...COMMAND_WORDS, ...COMMANDS.map(({ name }) => `/room ${name}`)])];
  }

  /** Nothing for a line that is dealt with here. `begunAt` is when a person began to type it. */
  parse(line: string, begunAt = Number.POSITIVE_INFINITY): TypedInput | undefined {
    const text = line.trim();
    if (text === '') return undefined;
    const [first = ''] = text.toLowerCase().split(/\s/);
    // A command such as `/room retry` answers a question too.
    const choice = this.#choices.match(text.replace(/^\/room\s+/i, '/'));
    if (choice && begunAt < choice.since + ANSWER_DELAY_MS && !NEVER_HELD.test(text)) {
      this.#draw(notice(TOO_EARLY), this.#choices.questionWords());
      return undefined;
    }
    if (choice && first !== '/room' && !COMMAND_WORDS.includes(first)) return { kind: 'click', text: choice.action };
    if (first === '/room') return { kind: 'command', text: text.slice(first.length).trim() || 'help' };
    if (COMMAND_WORDS.includes(first)) return { kind: 'command', text: text.slice(1) };

    const asked = this.#choices.questionWords();
    const deciding = asked.some((word) => word.startsWith('/approve'));
    if (ANSWERS.test(text) || (deciding && /^(?:\/[\w-]+|y|n|yes|no)$/i.test(text))) {
      this.#draw(
        notice(asked.length > 0 ? 'That is not one of the choices.' : 'Nothing is waiting for that answer.'),
        asked,
      );
      return undefined;
    }
    if (this.denyWord) this.#draw(notice('That is a message for the next turn. The request is still open.'), asked);
    return { kind: 'message', text: line.trimEnd() };
  }

  print(panel: BotMessage): void {
    this.#draw(panel, []);
  }

  /** Draws a panel, whose buttons replace those shown under `id` before. */
  show(id: string, panel: BotMessage): void {
    this.#draw(panel, this.#choices.replace(id, panel));
  }

  removeButtons(id: string): void {
    this.#choices.remove(id);
  }

  /** Keeps the card's last line above the prompt. */
  setCard(panel: BotMessage): void {
    this.#card = panel;
    this.#refresh();
  }

  /** What a person wrote somewhere else. */
  quote(name: string, text: string): void {
    this.#speech.flush();
    this.#screen.print(`\n${this.#screen.colors.bold(`${oneLine(name)}>`)}\n${indent(text)}`);
  }

  reply(reply: Reply): void {
    this.#speech.reply(reply);
    this.#refresh();
  }

  footnote(text: string): void {
    this.#speech.flush();
    this.#screen.print(this.#screen.colors.dim(indent(text)));
  }

  stream(turn: LiveTurn): void {
    this.#speech.stream(turn);
    this.#refresh();
  }

  /** Nobody will type any more, so choices are no longer shown. */
  hideButtons(): void {
    this.#attended = false;
  }

  #draw(panel: BotMessage, choices: string[]): void {
    this.#speech.flush();
    this.#screen.print(renderBotMessage(panel, this.#attended ? choices : [], this.#screen.colors));
    this.#refresh();
  }

  #refresh(): void {
    const screen = this.#screen;
    if (!screen.canRedraw) return;
    const unfinished = this.#speech.unfinished.trimEnd().slice(-screen.previewLength);
    const status = [this.#card?.text.split('\n').at(-1), this.busy ? 'Ctrl-C stops' : '/help · Ctrl-C leaves'];
    screen.setStatusLines([
      ...(unfinished ? [indent(unfinished)] : []),
      '',
      screen.colors.dim(oneLine(status.filter(Boolean).join(' · '))),
    ]);
  }
}
