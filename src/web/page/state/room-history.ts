import pDefer from 'p-defer';
import { sleep, systemClock } from '../../../base/clock.ts';
import { joinWithDots } from '../../../router/text/format.ts';
import { ApiError } from '../../api-error.ts';
import type { Notice, RoomChange, RoomMessage, RoomSummary } from '../../api-types.ts';
import type { BotState } from './bot-state.ts';
import { Observable } from './observable.ts';

const RETRY_MS = 1000;

/** One item of the conversation. Items are replaced, never changed, so that an unchanged one is not rendered again. */
export type ConversationItem = { key: string } & (
  | ({ type: 'message' } & RoomMessage)
  | ({ type: 'notice' } & Notice)
  | { type: 'failure'; name: string; reason: string; text: string }
);

type Question = ConversationItem & { type: 'notice'; kind: 'question' };

/** A room's conversation. It asks for the records after the last that it has, so none is missed or taken twice. */
export class RoomHistory extends Observable {
  /** The room as of the same record as `items`. Absent until the first read. */
  room?: RoomSummary;
  items: ConversationItem[] = [];
  questions: Question[] = [];
  missing = false;
  readonly #bot: BotState;
  readonly #id: string;
  readonly #items = new Map<string, ConversationItem>();
  #n = 0;

  constructor(bot: BotState, id: string) {
    super();
    this.#bot = bot;
    this.#id = id;
  }

  /** Reads on whenever the bot says that there is more, until `signal` aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    let botChanged = pDefer<void>();
    const unsubscribe = this.#bot.subscribe(() => botChanged.resolve());
    signal.addEventListener('abort', unsubscribe);
    while (!signal.aborted && !this.missing) {
      if (this.room && (this.#bot.rooms.get(this.#id)?.n ?? 0) <= this.room.n) {
        botChanged = pDefer();
        await botChanged.promise;
        continue;
      }
      try {
        await this.#read(signal);
      } catch (error) {
        this.missing = error instanceof ApiError && error.status === 404;
        if (!this.missing) await sleep(systemClock, RETRY_MS, signal);
      }
      this.notify();
    }
  }

  async #read(signal: AbortSignal): Promise<void> {
    const path = `/rooms/${encodeURIComponent(this.#id)}/events?after=${this.#n}`;
    for await (const { event, data } of this.#bot.api.events(path, signal)) {
      if (event === 'changes') {
        for (const change of data.changes) this.#apply(change);
        this.#n = data.n;
      } else if (event === 'room') {
        const all = [...this.#items.values()];
        this.room = data;
        // The result of a race that is decided asks nothing, so it keeps its buttons in the conversation.
        const decided = data.openQuestions.find(({ kind }) => kind === 'attempts')?.notice;
        this.items = all.filter((item) => !isQuestion(item) || item.id === decided);
        this.questions = all.filter(isQuestion).filter(({ id }) => id !== decided);
        return;
      }
    }
  }

  #apply(change: RoomChange): void {
    if (change.type === 'message') this.#put({ ...change, key: `message ${change.n}` });
    else if (change.type === 'notice') this.#put({ ...change, key: `notice ${change.id}` });
    else if (change.type === 'turn') {
      const { n, agent: name = '', error, changed } = change;
      if (changed) this.#addToFooter(n, changed);
      if (error) this.#put({ type: 'failure', key: `turn ${n}`, name, reason: error.kind, text: error.message });
    } else if (change.type === 'amended') {
      const message = this.#items.get(`message ${change.n}`);
      if (message?.type !== 'message') return;
      if (change.deleted) this.#put({ ...message, text: '', files: undefined, deleted: true });
      else this.#put({ ...message, text: change.text ?? message.text, files: change.files ?? message.files });
    } else {
      const { id, text, code } = change;
      const open = this.#items.get(`notice ${id}`);
      if (open?.type !== 'notice') return;
      if (text === undefined) this.#items.delete(open.key);
      else this.#put({ type: 'notice', kind: 'notice', key: open.key, id, at: open.at, text, code });
    }
  }

  /** What a turn changed is known only after its reply. */
  #addToFooter(turn: number, text: string): void {
    const reply = [...this.#items.values()].findLast((item) => item.type === 'message' && item.turn === turn);
    if (reply?.type === 'message') this.#put({ ...reply, footer: joinWithDots(reply.footer, text) });
  }

  #put(item: ConversationItem): void {
    this.#items.set(item.key, item);
  }
}

function isQuestion(item: ConversationItem): item is Question {
  return item.type === 'notice' && item.kind === 'question';
}

/** The items that hold `search`, whatever the letter case, and with `agent`, only that agent's. */
export function filterItems(items: ConversationItem[], search: string, agent: string | undefined): ConversationItem[] {
  if (search === '' && agent === undefined) return items;
  const wanted = searchPattern(search);
  return items.filter((item) => {
    const isAgent = item.type === 'failure' || (item.type === 'message' && item.from === 'agent');
    if (agent !== undefined && !(isAgent && item.name === agent)) return false;
    const more = item.type === 'notice' ? [item.title, item.code, item.file] : [item.name];
    return [item.text, ...more].some((text) => text !== undefined && text.search(wanted) >= 0);
  });
}

export function searchPattern(search: string): RegExp {
  return new RegExp(search.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'giu');
}
