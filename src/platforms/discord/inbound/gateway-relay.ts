import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../../base/errors.ts';
import type { SocketRoute } from '../../../base/network/through-proxy.ts';

export interface GatewayRelay {
  /** What to connect to in place of the gateway. */
  url: string;
  /** Why the gateway was not reached. */
  failure(): Error | undefined;
  close(): void;
}

/**
 * Passes one WebSocket from a loopback port to the gateway, by way of a proxy. The SDK makes its socket itself, with no
 * option for an agent, so its address is all that can be chosen.
 */
export async function startRelay(gateway: string, route: SocketRoute): Promise<GatewayRelay> {
  // Only who knows this path is served, so other programs on the host cannot borrow the proxy's login.
  const path = `/${randomUUID()}`;
  const { origin, pathname } = new URL(gateway.replace(/^ws/, 'http'));
  const server = createServer((_request, response) => response.writeHead(404).end());
  let failure: Error | undefined;

  async function pass({ headers }: IncomingMessage, query: string, inside: Duplex): Promise<void> {
    const upgrade = {
      origin,
      path: `${pathname}?${query}`,
      protocol: 'websocket',
      headers: Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith('sec-websocket-'))),
    };
    const { socket: outside, headers: answer } = await route.dispatcher.upgrade(upgrade);
    const lines = Object.entries(answer).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    inside.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
    pipeline(inside, outside, inside, () => {});
  }

  server.on('upgrade', (request: IncomingMessage, inside: Duplex) => {
    inside.on('error', () => {});
    const [asked, query = ''] = (request.url ?? '').split('?');
    if (asked !== path) return void inside.destroy();
    server.close();
    pass(request, query, inside).catch((error: unknown) => {
      failure = route.failure() ?? new Error(`Discord's gateway did not answer (${messageOf(error)})`);
      inside.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    failure: () => failure,
    close() {
      server.close().closeAllConnections();
      route.close();
    },
  };
}
