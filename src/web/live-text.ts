import type { FeedEvent } from '../rooms/feed.ts';

/** Tools often start several at once, and each is worth a line. */
const MAX_TOOLS = 8;

export type LiveUpdate = FeedEvent & { type: 'live' };

/** What each running turn has written, kept once for all readers. */
export class LiveText {
  readonly #rooms = new Map<string, LiveUpdate[]>();

  /** Each turn's text at each of its latest tool calls, and as it is now. Oldest first. */
  updatesOf(room: string, turns: number[]): LiveUpdate[] {
    return this.#rooms.get(room)?.filter(({ turn }) => turns.includes(turn)) ?? [];
  }

  /** Rendering costs time, so tool calls are kept only while the room may be `watched`. */
  record(event: FeedEvent, watched: boolean): void {
    if (event.type === 'batch') {
      const { id, turns } = event.state;
      const turnNumbers = turns.map(({ n }) => n);
      const running = this.updatesOf(id, turnNumbers);
      if (running.length > 0) this.#rooms.set(id, running);
      else this.#rooms.delete(id);
    } else if (event.type === 'live') {
      const all = this.#rooms.get(event.room) ?? [];
      const tools = all.filter(({ turn, tool }) => turn === event.turn && tool).slice(-MAX_TOOLS);
      const rendered = event.tool && watched ? event.draw() : undefined;
      const latest = rendered ? { ...event, draw: () => rendered } : { ...event, tool: false };
      this.#rooms.set(event.room, [...all.filter(({ turn }) => turn !== event.turn), ...tools, latest]);
    }
  }
}
