import { EventEmitter, once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pDefer from 'p-defer';
import { messageOf } from '../../base/errors.ts';
import type { Terminal, TypedInput } from '../../platforms/terminal/terminal.ts';
import { notice } from '../../router/model/views.ts';
import type { Notice, PostResult, RoomChange, RoomSummary, StreamEvent } from '../../web/api-types.ts';
import type { ApiClient } from '../../web/client.ts';
import type { OpenBody } from '../../web/request-schemas.ts';
import { drawChange, drawLive, hasOneSpeaker } from './draw-changes.ts';
import { offerToJudge, RaceLines } from './race-lines.ts';

interface RoomClientOptions {
  client: ApiClient;
  /** Where the room is drawn. Without a terminal, nothing is. */
  terminal?: Terminal;
  /** The key that rooms are opened under, so that the last one can be found again. */
  key?: string;
  choices?: OpenBody['choices'];
  /** Where files for the person go. Without it, nothing is saved. */
  saveTo?: string;
}

/** One person's side of a room, over the control API: follows it, draws it and writes in it. */
export class RoomClient {
  /** The room, as far as it has been drawn. */
  room?: RoomSummary;
  /** The open questions, oldest first. */
  readonly questions = new Map<number, Notice>();
  readonly #failed = pDefer<Error>();
  /** Resolves if the room can no longer be followed. */
  readonly failure = this.#failed.promise;
  readonly #options: RoomClientOptions;
  readonly #updates = new EventEmitter();
  /** Messages that were typed here, and so are on screen already. */
  readonly #ownMessages = new Set<number>();
  /** Turns that have run beside others. Their replies come in roster order, so streaming one would split it. */
  readonly #parallelTurns = new Set<number>();
  readonly #raceLines = new RaceLines();
  #following = new AbortController();
  #sending: Promise<unknown> = Promise.resolve();
  /** The room as the last POST returned it. */
  #latest?: RoomSummary;
  #cardPrinted = false;

  constructor(options: RoomClientOptions) {
    this.#options = options;
  }

  /**
   * Opens a local room with a first message or a command. If none opens, the result's `answer` says why, and `quiet`
   * leaves showing that to the caller.
   */
  open(first: Pick<OpenBody, 'text' | 'command' | 'run'>, { quiet = false } = {}): Promise<PostResult> {
    const { client, key, choices } = this.#options;
    return this.#track(client.open({ ...first, key, choices }), quiet);
  }

  /** Follows a room that exists, from now on or with its history. */
  async join(id: string, { history = false } = {}): Promise<RoomSummary> {
    const { room, questions } = await this.#options.client.room(id);
    this.#follow(room, history ? 0 : room.n);
    if (!history) for (const question of questions) await this.#onChange(id, { type: 'notice', ...question });
    return room;
  }

  /** Joins the key's last room, and reopens it if it has ended. */
  async reopen({ history = false }): Promise<void> {
    const room = await this.#joinLast(history);
    if (room?.open === false) await this.send({ kind: 'command', text: 'resume' });
  }

  /** Sends a message, a command or a click. With no room open, it opens one. */
  async send({ kind, text, reason }: TypedInput): Promise<PostResult> {
    const { client } = this.#options;
    // With no room yet, a Resume button is from the answer to `list`.
    if (kind === 'click' && !this.#latest && text.startsWith('resume:'))
      return this.open({ command: text.replace(':', ' ') });
    const worksOnEndedRoom = kind === 'click' || (kind === 'command' && /^(?:resume|export)\b/i.test(text));
    if (worksOnEndedRoom && !this.#latest) await this.#joinLast();
    const room = this.#newestRoom();
    if (!room || !(room.open || worksOnEndedRoom)) return this.open(kind === 'message' ? { text } : { command: text });
    if (kind === 'message') return this.#track(client.post(room.id, { text }));
    return this.#track(kind === 'click' ? client.answer(room.id, text, reason) : client.command(room.id, text));
  }

  /** Resolves once all that was sent has been drawn and the room needs a person. Its `status` and `why` give the reason. */
  async untilIdle(): Promise<RoomSummary | undefined> {
    while (this.#latest && (!this.room || this.room.n < this.#latest.n || this.room.status === 'working'))
      await this.untilChanged();
    return this.room;
  }

  async untilChanged(): Promise<void> {
    const failure = await Promise.race([once(this.#updates, 'room'), this.failure]);
    if (failure instanceof Error) throw failure;
  }

  /** Ends the room for a person who is leaving, so the summary is shown without buttons. */
  async end(): Promise<void> {
    await this.#sending;
    if (!this.#newestRoom()?.open) return;
    this.#options.terminal?.hideButtons();
    await this.send({ kind: 'command', text: 'end' });
    await this.untilIdle();
  }

  /** Stops following. The room goes on. */
  close(): void {
    this.#following.abort();
  }

  #newestRoom(): RoomSummary | undefined {
    return this.room && this.room.n > (this.#latest?.n ?? 0) ? this.room : this.#latest;
  }

  async #joinLast(history = false): Promise<RoomSummary | undefined> {
    const { client, key } = this.#options;
    const [last] = key === undefined ? [] : await client.rooms({ key, limit: '1' });
    return last && this.join(last.id, { history });
  }

  #track(request: Promise<PostResult>, quiet = false): Promise<PostResult> {
    const tracked = request.then((result) => {
      const { room, message, answer } = result;
      if (room && room.id !== this.#latest?.id) this.#follow(room, 0);
      this.#latest = room ?? this.#latest;
      if (message !== undefined) this.#ownMessages.add(message);
      const { terminal } = this.#options;
      if (answer && !quiet) terminal?.show('answer', answer);
      // Shown under their own ids, so that their buttons go when they are settled.
      if (answer?.questions) for (const [id, question] of this.questions) terminal?.show(`${room?.id}/${id}`, question);
      return result;
    });
    this.#sending = tracked.catch(() => undefined);
    return tracked;
  }

  #follow(room: RoomSummary, after: number): void {
    const { client } = this.#options;
    this.#following.abort();
    const { signal } = (this.#following = new AbortController());
    this.#latest = room;
    this.room = undefined;
    this.#ownMessages.clear();
    this.#parallelTurns.clear();
    this.questions.clear();
    this.#cardPrinted = false;
    this.#printCard(room);
    const follow = async (): Promise<void> => {
      for await (const event of client.follow({ room: room.id, after, signal })) {
        if (!signal.aborted) await this.#onEvent(event);
      }
    };
    follow().catch((error: Error) => signal.aborted || this.#failed.resolve(error));
  }

  async #onEvent({ event, data }: StreamEvent): Promise<void> {
    const { terminal } = this.#options;
    if (event === 'changes') for (const change of data.changes) await this.#onChange(data.room, change);
    if (event === 'live' && terminal && hasOneSpeaker(this.room) && !this.#parallelTurns.has(data.turn))
      drawLive(terminal, data);
    if (event !== 'room') return;
    if (data.speaking.length > 1) for (const { turn } of data.speaking) this.#parallelTurns.add(turn);
    const before = this.room;
    this.room = data;
    this.#printCard(data);
    for (const line of this.#raceLines.next(data)) terminal?.footnote(line);
    if (terminal) offerToJudge(terminal, before, data);
    terminal?.setCard({ kind: 'card', ...data.card });
    this.#updates.emit('room');
  }

  /** Prints the card once each time the room opens. */
  #printCard({ open, card }: RoomSummary): void {
    if (open && !this.#cardPrinted) this.#options.terminal?.print({ kind: 'card', ...card });
    this.#cardPrinted = open;
  }

  async #onChange(room: string, change: RoomChange): Promise<void> {
    const { terminal } = this.#options;
    if (change.type === 'notice' && change.kind === 'question') this.questions.set(change.id, change);
    if (change.type === 'settled') this.questions.delete(change.id);
    if (change.type === 'message' && change.from === 'person') {
      // The change can arrive before the POST result that gives the message's number.
      await this.#sending;
      if (this.#ownMessages.delete(change.n)) return;
    }
    if (!terminal) return;
    if (change.type !== 'notice' || change.file === undefined) return drawChange(terminal, room, change);
    const where = await this.#saveFile(room, change.id, change.file).catch(
      (error: unknown) => `not saved (${messageOf(error)})`,
    );
    terminal.print(notice(`${change.text}: ${where}`));
  }

  /** Saves a posted file. Each file has a folder of its own, so a repeat replaces only itself. */
  async #saveFile(room: string, id: number, name: string): Promise<string> {
    const { client, saveTo } = this.#options;
    if (saveTo === undefined) throw new Error('this room stores nothing');
    const folder = join(saveTo, `${room}-${id}`);
    const path = join(folder, basename(name));
    const content = await client.file(room, id);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(path, content, { mode: 0o600 });
    return `saved as ${path}`;
  }
}
