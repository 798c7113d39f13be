import { randomUUID } from 'node:crypto';
import { type Context, Hono } from 'hono';
import { z } from 'zod';
import type { ApiRequest } from '../rooms/inbound/api-handler.ts';
import type { RoomAtBatch } from '../rooms/room-reader.ts';
import { beginTakeover, takeoverStatus } from '../rooms/takeover/requests.ts';
import type { ApiDeps } from './api-deps.ts';
import { refuse } from './auth.ts';
import { caller } from './request-schemas.ts';

const takeoverBody = z.strictObject({
  ...caller,
  step: z.enum(['begin', 'status', 'end']),
  pid: z.int().min(1),
  agent: z.string().min(1).max(200).optional(),
});
export type TakeoverBody = z.input<typeof takeoverBody>;

/** The route of `roomful takeover`, which is for that command alone. */
export function takeoverRoutes(
  { roomManager, user }: ApiDeps,
  via: ApiRequest['via'],
  read: { room: (c: Context) => Promise<RoomAtBatch>; body: (c: Context) => Promise<unknown> },
): Hono {
  return new Hono().post('/rooms/:room/takeover', async (c) => {
    if (via === 'web') refuse(403, 'Only a caller on the socket can take a room over.');
    const { step, pid, agent, id = randomUUID(), from = user } = takeoverBody.parse(await read.body(c));
    const { state } = await read.room(c);
    if (step === 'begin') await beginTakeover(roomManager, state, { id, from, via }, { pid, agent });
    else if (step === 'end' && state.takeover)
      await roomManager.apiHandler.submit(state, { type: 'takeover', step: 'left', pid });
    // Not masked as a whole, since the CLI needs its keys.
    return c.json(takeoverStatus(roomManager, (await read.room(c)).state, pid));
  });
}
