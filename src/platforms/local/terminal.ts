import { STEADY_MS } from '../../base/steady.ts';
import { COMMANDS } from '../../router/command-table.ts';
import { notice, type Panel, type Reply } from '../../router/views.ts';
import type { LiveTurn } from '../platform.ts';
import { Choices } from './choices.ts';
import { drawPanel, drawWords, oneLine } from './drawing.ts';
import type { Screen } from './screen.ts';
import { Speech } from './speech.ts';

const COMMAND_WORDS = COMMANDS.map(({ name }) => `/${name}`);
/** Sent on as a message, a late answer would cost a turn. */
const ANSWERS = /^\/(?:approve|deny|allow|continue|reject|request|commit|push)[\w-]*$/i;
const NEVER_HELD = /^\/(?:room\s+)?(?:stop|pause|end)$/i;
const TOO_EARLY = 'That was typed before the question could be read, so it was not sent. Read it, then answer again.';

/** What a typed line asks for. A click's text is the button's action. */
export interface Intent {
  kind: 'message' | 'command' | 'click';
  text: string;
}

/** Draws a room in a terminal, and reads what is typed there. */
export class Terminal {
  readonly #screen: Screen;
  readonly #speech: Speech;
  readonly #choices: Choices;
  #card?: Panel;
  #attended = true;

  constructor(screen: Screen) {
    this.#screen = screen;
    this.#speech = new Speech(screen);
    this.#choices = new Choices(screen.clock);
    this.#refresh();
  }

  /** Whether there is a turn to stop. */
  get busy(): boolean {
    return this.#card?.buttons?.some(({ label }) => label === 'Stop') ?? false;
  }

  /** The word that would deny the oldest open request. */
  get denial(): string | undefined {
    return this.#choices.asked().find((word) => word.startsWith('/deny'));
  }

  words(): string[] {
    return [...new Set([...this.#choices.words(), ...COMMAND_WORDS, ...COMMANDS.map(({ name }) => `/room ${name}`)])];
  }

  /** Nothing for a line that is dealt with here. `begunAt` is when a person began to type it. */
  read(line: string, begunAt = Number.POSITIVE_INFINITY): Intent | undefined {
    const text = line.trim();
    if (text === '') return undefined;
    const [first = ''] = text.toLowerCase().split(/\s/);
    // A command such as `/room retry` answers a question too.
    const choice = this.#choices.pick(text.replace(/^\/room\s+/i, '/'));
    if (choice && begunAt < choice.since + STEADY_MS && !NEVER_HELD.test(text)) {
      this.#draw(notice(TOO_EARLY), this.#choices.asked());
      return undefined;
    }
    if (choice && first !== '/room' && !COMMAND_WORDS.includes(first)) return { kind: 'click', text: choice.action };
    if (first === '/room') return { kind: 'command', text: text.slice(first.length).trim() || 'help' };
    if (COMMAND_WORDS.includes(first)) return { kind: 'command', text: text.slice(1) };

    const asked = this.#choices.asked();
    const deciding = asked.some((word) => word.startsWith('/approve'));
    if (ANSWERS.test(text) || (deciding && /^(?:\/[\w-]+|y|n|yes|no)$/i.test(text))) {
      this.#draw(
        notice(asked.length > 0 ? 'That is not one of the choices.' : 'Nothing is waiting for that answer.'),
        asked,
      );
      return undefined;
    }
    if (this.denial) this.#draw(notice('That is a message for the next turn. The request is still open.'), asked);
    return { kind: 'message', text: line.trimEnd() };
  }

  say(panel: Panel): void {
    this.#draw(panel, []);
  }

  /** Draws a panel, whose buttons replace those shown under `id` before. */
  show(id: string, panel: Panel): void {
    this.#draw(panel, this.#choices.offer(id, panel));
  }

  withdraw(id: string): void {
    this.#choices.withdraw(id);
  }

  /** Keeps the card's last line above the prompt. */
  card(panel: Panel): void {
    this.#card = panel;
    this.#refresh();
  }

  /** What a person wrote somewhere else. */
  quote(name: string, text: string): void {
    this.#speech.interrupt();
    this.#screen.print(`\n${this.#screen.colors.bold(`${oneLine(name)}>`)}\n${drawWords(text)}`);
  }

  reply(reply: Reply): void {
    this.#speech.reply(reply);
    this.#refresh();
  }

  footnote(text: string): void {
    this.#speech.interrupt();
    this.#screen.print(this.#screen.colors.dim(drawWords(text)));
  }

  stream(turn: LiveTurn): void {
    this.#speech.stream(turn);
    this.#refresh();
  }

  /** Nobody will type any more, so choices are no longer shown. */
  unattend(): void {
    this.#attended = false;
  }

  #draw(panel: Panel, choices: string[]): void {
    this.#speech.interrupt();
    this.#screen.print(drawPanel(panel, this.#attended ? choices : [], this.#screen.colors));
    this.#refresh();
  }

  #refresh(): void {
    const screen = this.#screen;
    if (!screen.live) return;
    const unfinished = this.#speech.unfinished.trimEnd().slice(-screen.room);
    const status = [this.#card?.text.split('\n').at(-1), this.busy ? 'Ctrl-C stops' : '/help · Ctrl-C leaves'];
    screen.show([
      ...(unfinished ? [drawWords(unfinished)] : []),
      '',
      screen.colors.dim(oneLine(status.filter(Boolean).join(' · '))),
    ]);
  }
}
