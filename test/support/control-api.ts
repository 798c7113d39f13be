import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { ApiClient, socketTransport } from '../../src/web/client.ts';
import { socketPath } from '../../src/web/socket-path.ts';
import { until } from './wait.ts';

/** The control API of a world's bot: `client` on the socket, and raw requests to the socket or, with `web`, the port. */
export function apiOf(world, home = world.machine.home) {
  const token = () => readFileSync(join(home, 'web-token'), 'utf8').trim();
  const send = (path, { body, headers = {}, web = false } = {}) =>
    new Promise((resolve, reject) => {
      const where = web ? { host: '127.0.0.1', port: new URL(world.bot().url).port } : { socketPath: socketPath(home) };
      const all = Object.entries({ ...(web && { authorization: `Bearer ${token()}` }), ...headers });
      const options = { method: body ? 'POST' : 'GET', headers: Object.fromEntries(all.filter(([, value]) => value)) };
      request({ ...where, ...options, path, agent: false }, resolve)
        .on('error', reject)
        .end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
  const client = new ApiClient(socketTransport(socketPath(home)));
  return {
    client,
    token,
    send,
    call: async (path, options?) => {
      const response = await send(path, options);
      return { status: response.statusCode, ...JSON.parse(await text(response)) };
    },
    /** Collects a stream's events. */
    listen: async (path, options?) => {
      const response = await send(path, options);
      const events = [];
      const parser = createParser({ onEvent: (event) => events.push({ ...event, data: JSON.parse(event.data) }) });
      response
        .setEncoding('utf8')
        .on('data', (chunk) => parser.feed(chunk))
        .on('error', () => {});
      await until(() => events.some(({ event }) => event === 'ready'));
      return {
        events,
        said: () =>
          events
            .flatMap(({ data }) => data.changes ?? [])
            .flatMap((change) => (change.type === 'message' ? [change.text] : [])),
        lastId: () => events.findLast(({ id }) => id).id,
        close: () => response.destroy(),
      };
    },
    /** Waits until the room has this status. */
    reach: (id, status) => until(async () => [await client.room(id)].find(({ room }) => room.status === status)),
  };
}
