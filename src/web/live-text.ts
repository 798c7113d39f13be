import type { FeedEvent } from '../rooms/feed.ts';

/** Tools often start several at once, and each is worth a line. */
const TOOLS_KEPT = 8;

export type LiveUpdate = FeedEvent & { type: 'live' };

/** What each running turn has written, kept once for all readers. */
export class LiveText {
  readonly #rooms = new Map<string, LiveUpdate[]>();

  /** Oldest first: the turn as each of its latest tools found it, and as it is now. */
  updatesOf(room: string, turns: number[]): LiveUpdate[] {
    return this.#rooms.get(room)?.filter(({ turn }) => turns.includes(turn)) ?? [];
  }

  /** Drawing costs time, so tools are kept only while the room may be `watched`. */
  record(news: FeedEvent, watched: boolean): void {
    if (news.type === 'batch') {
      const { id, turns } = news.state;
      const running = this.updatesOf(
        id,
        turns.map(({ n }) => n),
      );
      if (running.length > 0) this.#rooms.set(id, running);
      else this.#rooms.delete(id);
    } else if (news.type === 'live') {
      const all = this.#rooms.get(news.room) ?? [];
      const tools = all.filter(({ turn, tool }) => turn === news.turn && tool).slice(-TOOLS_KEPT);
      const drawn = news.tool && watched ? news.draw() : undefined;
      const latest = drawn ? { ...news, draw: () => drawn } : { ...news, tool: false };
      this.#rooms.set(news.room, [...all.filter(({ turn }) => turn !== news.turn), ...tools, latest]);
    }
  }
}
