import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Clock } from '../../base/clock.ts';
import type { Message, Person, Place } from '../../router/chat.ts';
import { COMMANDS } from '../../router/command-table.ts';
import { notice, type Panel, type Upload, type View } from '../../router/views.ts';
import { DeliveryError, type Inbox, type LiveTurn, type Platform, type Request } from '../platform.ts';
import { Choices } from './choices.ts';
import { drawPanel, drawWords, oneLine } from './drawing.ts';
import type { Screen } from './screen.ts';
import { Speech } from './speech.ts';

const COMMAND_WORDS = COMMANDS.map(({ name }) => `/${name}`);
/** Sent on as a message, a late answer would cost a turn. */
const ANSWERS = /^\/(?:approve|deny|allow|continue)[\w-]*$/i;

interface Options {
  screen: Screen;
  folder: string;
  user: string;
  clock: Clock;
  /** Where files for the person go. Without it, nothing is saved. */
  saveTo?: string;
}

/** One person's room in a terminal. */
export class Terminal implements Platform {
  readonly name = 'terminal';
  readonly trusted = true;
  readonly place: Place;
  readonly #screen: Screen;
  readonly #person: Person;
  readonly #clock: Clock;
  readonly #saveTo: string | undefined;
  readonly #speech: Speech;
  readonly #choices = new Choices();
  #inbox?: Inbox;
  #card?: Panel;
  #attended = true;

  constructor({ screen, folder, user, clock, saveTo }: Options) {
    this.place = { platform: this.name, channel: folder };
    this.#screen = screen;
    this.#person = { id: 'terminal', name: user };
    this.#clock = clock;
    this.#saveTo = saveTo;
    this.#speech = new Speech(screen);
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

  /** Hands a typed line to the room, as a choice, a command or a message. */
  async enter(line: string): Promise<void> {
    const inbox = this.#inbox;
    const text = line.trim();
    if (!inbox || text === '') return;
    const [first = ''] = text.toLowerCase().split(/\s/);
    const action = COMMAND_WORDS.includes(first) ? undefined : this.#choices.pick(text);
    if (action) return inbox.click(this.#request(), action);
    if (first === '/room') return inbox.command(this.#request(), text.slice(first.length).trim());
    if (COMMAND_WORDS.includes(first)) return inbox.command(this.#request(), text.slice(1));

    const asked = this.#choices.asked();
    if (ANSWERS.test(text) || (this.denial && /^(?:\/[\w-]+|y|n|yes|no)$/i.test(text))) {
      return this.#draw(
        notice(asked.length > 0 ? 'That is not one of the choices.' : 'Nothing is waiting for that answer.'),
        asked,
      );
    }
    if (this.denial) this.#draw(notice('That is a message for the next turn. The request is still open.'), asked);
    const { id, place, author, direct } = this.#request();
    const flags = { direct, fromBot: false, mentionsBot: false, opensWithMention: false };
    await inbox.message({ id, place, author, at: this.#clock.now(), text: line.trimEnd(), ...flags });
  }

  say(panel: Panel): void {
    this.#draw(panel, []);
  }

  /** Nobody will type any more, so choices are no longer shown. */
  unattend(): void {
    this.#attended = false;
  }

  async connect(inbox: Inbox): Promise<void> {
    this.#inbox = inbox;
    inbox.connected();
  }

  async close(): Promise<void> {
    this.#inbox = undefined;
    this.#speech.interrupt();
  }

  healthy(): boolean {
    return this.#inbox !== undefined;
  }

  split(view: View): View[] {
    return [view];
  }

  async post(place: Place, part: View, id: string): Promise<string> {
    if (!this.#isHere(place)) return id;
    if (part.kind === 'reply') this.#speech.reply(part);
    else if (part.kind !== 'card') this.#draw(part, this.#choices.offer(id, part));
    else {
      this.#card = part;
      this.#draw(part, []);
    }
    this.#refresh();
    return id;
  }

  /** Each upload has a folder of its own, so a repeat replaces only itself. */
  async upload(place: Place, { fileName, content, caption }: Upload, id: string): Promise<string> {
    if (this.#saveTo === undefined) throw new DeliveryError('refused', 'this room stores nothing');
    const folder = join(this.#saveTo, id);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(join(folder, fileName), content, { mode: 0o600 });
    return this.post(place, notice(`${caption}: saved as ${join(folder, fileName)}`), id);
  }

  async edit(place: Place, message: string, panel: Panel): Promise<void> {
    if (!this.#isHere(place)) return;
    if (panel.kind === 'card') this.#card = panel;
    else this.#draw(panel, this.#choices.offer(message, panel));
    this.#refresh();
  }

  async remove(_place: Place, message: string): Promise<void> {
    this.#choices.withdraw(message);
  }

  async whisper(place: Place, _person: Person, panel: Panel): Promise<void> {
    await this.post(place, panel, randomUUID());
  }

  stream(place: Place, turn: LiveTurn): void {
    if (!this.#isHere(place)) return;
    this.#speech.stream(turn);
    this.#refresh();
  }

  async openThread(): Promise<Place> {
    throw new DeliveryError('refused', 'A terminal has no threads.');
  }

  // A typed line is already on screen, and a terminal keeps no history to look things up in.
  async react(): Promise<void> {}

  async find(): Promise<undefined> {
    return undefined;
  }

  async context(): Promise<Message[]> {
    return [];
  }

  async missed(): Promise<Message[]> {
    return [];
  }

  /** A crash can leave a room open in another folder. */
  #isHere({ channel }: Place): boolean {
    return channel === this.place.channel;
  }

  #request(): Request {
    const { place } = this;
    const author = this.#person;
    return { id: randomUUID(), place, author, direct: true, respond: (panel) => this.whisper(place, author, panel) };
  }

  #draw(panel: Panel, choices: string[]): void {
    this.#speech.interrupt();
    this.#screen.print(drawPanel(panel, this.#attended ? choices : [], this.#screen.colors));
    this.#refresh();
  }

  /** The card is printed once. After that, its last line lives above the prompt. */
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
