import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { type Mask, openingOf } from '../../base/secrets/mask.ts';
import { hasTask } from '../../router/activity.ts';
import type { Place } from '../../router/model/chat.ts';
import { LogDamaged } from '../../store/room-log.ts';
import type { SearchEntry } from '../../store/search-index.ts';
import type { Store } from '../../store/store.ts';
import type { RoomAtBatch } from '../room-reader.ts';
import { type Excerpt, excerptOf } from './excerpt.ts';
import { readIndex } from './read-index.ts';
import { readRoomText, wordsOfRoom } from './room-text.ts';
import { foldText, wordsIn } from './words.ts';

export interface Search {
  /** From `searchWords`. With none, every room matches. */
  words: string[];
  where?: (place: Place) => boolean;
  signal?: AbortSignal;
}

export type Match = { id: string } & Pick<SearchEntry, 'place' | 'settings' | 'activeAt'>;

export interface FoundRoom extends RoomAtBatch {
  /** Absent if the words are in no message, as when they are a name. */
  excerpt?: Excerpt;
}

interface SearchDeps {
  store: Store;
  mask: Mask;
  /** Gets each entry that had to be made from a log. */
  save?: (room: string, entry: SearchEntry) => Promise<void>;
  onDamage: (room: string, error: unknown) => void;
}

/** The one search behind `/room list`, `roomful rooms`, the control API and the page. It knows one mask. */
export class RoomSearch {
  readonly #deps: SearchDeps;
  readonly #masked: string;
  /** The words with which each secret begins. */
  readonly #openings: string[][];

  constructor(deps: SearchDeps) {
    const { unique = [], common = [] } = deps.mask.secrets ?? {};
    this.#deps = deps;
    this.#masked = hash('sha256', JSON.stringify([unique.toSorted(), common.toSorted()]), 'base64url').slice(0, 8);
    this.#openings = [...unique, ...common].map((secret) => wordsIn(openingOf(secret)));
  }

  /** The rooms that have every word, the last active first. */
  async matches({ words, where = () => true, signal }: Search): Promise<Match[]> {
    const fits = (entry: SearchEntry): boolean =>
      where(entry.place) && words.every((word) => entry.mentions.includes(word) || entry.words.includes(word));
    const matches: Match[] = [];
    for await (const { ids, entries } of readIndex(this.#deps.store)) {
      for (const [index, id] of ids.entries()) {
        signal?.throwIfAborted();
        let entry: SearchEntry | undefined = entries[index];
        if (entry && !fits(entry)) continue;
        if (!entry || (words.length > 0 && this.#mayHoldSecret(entry))) entry = await this.makeEntry(id);
        if (entry && fits(entry))
          matches.push({ id, place: entry.place, settings: entry.settings, activeAt: entry.activeAt });
      }
    }
    return matches.sort((a, b) => b.activeAt - a.activeAt);
  }

  /** Reads the first `limit` of the matches from their logs, and counts the rest. */
  async read(
    matches: Match[],
    { words, signal }: Search,
    limit: number,
  ): Promise<{ rooms: FoundRoom[]; more: number }> {
    const rooms: FoundRoom[] = [];
    let more = matches.length;
    for (const { id } of matches) {
      if (rooms.length === limit) break;
      signal?.throwIfAborted();
      more--;
      const room = await this.#unlessDamaged(id, this.#readRoom(id, words));
      if (room) rooms.push(room);
    }
    return { rooms, more };
  }

  /** Makes a room's entry from its log, and saves it. */
  makeEntry(id: string): Promise<SearchEntry | undefined> {
    return this.#unlessDamaged(id, this.#makeEntry(id));
  }

  async #makeEntry(id: string): Promise<SearchEntry | undefined> {
    const { store, mask, save } = this.#deps;
    const room = await readRoomText(store, id);
    if (!room) return undefined;
    const { place, settings, activeAt, members } = room.state;
    const entry = {
      length: room.n,
      place,
      settings: { workspace: settings.workspace, restricted: settings.restricted },
      activeAt,
      mentions: members.map((member) => foldText(`@${member.id}`)),
      masked: this.#masked,
      words: await wordsOfRoom(room, mask),
    };
    // Until a deleted message is redacted, agents' replies may quote it.
    if (!hasTask(room.state, 'redact')) await save?.(id, entry);
    return entry;
  }

  async #readRoom(id: string, words: string[]): Promise<FoundRoom | undefined> {
    const { store, mask } = this.#deps;
    if (words.length > 0) {
      const room = await readRoomText(store, id);
      return room && { n: room.n, state: room.state, excerpt: await excerptOf(room, words, mask) };
    }
    await setImmediate();
    const log = store.log(id);
    const state = await log.load();
    return state && { n: log.next - 1, state };
  }

  /** A value may have become a secret since the entry was made. Masking every entry again would take seconds. */
  #mayHoldSecret({ masked, words }: SearchEntry): boolean {
    return masked !== this.#masked && this.#openings.some((opening) => opening.every((part) => words.includes(part)));
  }

  /** A store that cannot be reached must not look like one with no such room. */
  async #unlessDamaged<Room>(id: string, reading: Promise<Room>): Promise<Room | undefined> {
    try {
      return await reading;
    } catch (error) {
      if (!(error instanceof LogDamaged)) await this.#deps.store.list.count();
      this.#deps.onDamage(id, error);
      return undefined;
    }
  }
}
