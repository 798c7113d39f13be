import type { PostResult } from '../../src/web/api-types.ts';
import type { ApiClient } from '../../src/web/client.ts';
import { times } from './figures.ts';

export const QUESTION = 'Why does checkout double-charge on retry?';

/** Waits until people have the floor again after a request to a local room, and returns the room's id. */
export async function answered(api: ApiClient, request: Promise<PostResult>) {
  const { room, answer } = await request;
  if (!room || answer) throw new Error(`The request was refused: ${answer?.text}`);
  let { status, card } = room;
  if (status === 'working') {
    for await (const { event, data } of api.follow({ room: room.id, after: room.n })) {
      if (event === 'room') ({ status, card } = data);
      if (status !== 'working') break;
    }
  }
  if (status !== 'resting') throw new Error(`The room did not come to rest: ${card.text}`);
  return room.id;
}

/** Does `work` so many times, four at once. */
export async function repeat(count: number, work: () => Promise<unknown>) {
  let left = count;
  await Promise.all(
    times(4, async () => {
      while (left-- > 0) await work();
    }),
  );
}
