import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { request } from 'node:http';
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { type Certificate, listen } from './loopback.ts';

/** Has characters that a URL must escape. */
export const PASSWORD = 'pr0xy/w@rd#7';

/**
 * A company's proxy, which wants Dana's password and reaches only the servers at `addresses`. Those must run in this
 * process: the test fails if one of them gets a connection from anywhere else, unless it sets `mayBypass`.
 */
export async function startFakeProxy({ onTestFinished, expect }, addresses: string[], tls?: Certificate) {
  const { server, origin } = await listen(tls);
  const ports = addresses.map((address) => Number(new URL(address).port));
  const sockets = new Set<Socket>();
  const own = new Set<number>();
  const accepted: number[] = [];
  const proxy = {
    /** With the login. */
    url: origin.replace('//', `//dana:${encodeURIComponent(PASSWORD)}@`),
    origin,
    /** Each request that it passed on, such as `CONNECT 127.0.0.1:4000`. */
    asked: [] as string[],
    /** A status for every request or for tunnels alone, or what it does in place of an answer. */
    fault: undefined as undefined | { status: number; tunnels?: boolean } | 'hang-up',
    mayBypass: false,
    bypassed: () => accepted.filter((port) => !own.has(port)).length,
    cutTunnels() {
      for (const socket of sockets) socket.destroy();
    },
    close() {
      server.close().closeAllConnections();
      proxy.cutTunnels();
    },
  };

  function refusalOf({ method, headers, socket }, target: URL) {
    const { fault } = proxy;
    if (fault === 'hang-up') return socket.destroy() && 500;
    if (headers['proxy-authorization'] !== `Basic ${btoa(`dana:${PASSWORD}`)}`) return 407;
    if (fault && (method === 'CONNECT' || !fault.tunnels)) return fault.status;
    return target.hostname === '127.0.0.1' && ports.includes(Number(target.port)) ? undefined : 403;
  }

  function open({ port }: URL) {
    const socket = connect(Number(port), '127.0.0.1', () => own.add(socket.localPort));
    return socket;
  }

  server.on('request', (asked, answer) => {
    const target = new URL(asked.url);
    const status = refusalOf(asked, target);
    if (status) return answer.writeHead(status).end('The proxy says no.');
    proxy.asked.push(`${asked.method} ${asked.url}`);
    const { 'proxy-authorization': _, ...headers } = asked.headers;
    const options = { method: asked.method, headers: { ...headers, connection: 'close' } };
    const sent = request(target, { ...options, createConnection: () => open(target) }, (reply) =>
      pipeline(reply, answer.writeHead(reply.statusCode, reply.headers), () => {}),
    );
    sent.on('error', () => answer.destroy());
    asked.pipe(sent);
  });
  server.on('connect', (asked, inside: Socket) => {
    sockets.add(inside.on('error', () => {}));
    const target = new URL(`http://${asked.url}`);
    const status = refusalOf(asked, target);
    if (status) return inside.end(`HTTP/1.1 ${status} No\r\ncontent-length: 0\r\n\r\n`);
    proxy.asked.push(`CONNECT ${asked.url}`);
    inside.write('HTTP/1.1 200 OK\r\n\r\n');
    const outside = open(target);
    sockets.add(outside);
    pipeline(inside, outside, inside, () => {});
  });

  const onAccepted = ({ socket }) => {
    if (ports.includes(socket.localPort)) accepted.push(socket.remotePort);
  };
  subscribe('net.server.socket', onAccepted);
  onTestFinished(() => {
    unsubscribe('net.server.socket', onAccepted);
    proxy.close();
    if (!proxy.mayBypass) expect(proxy.bypassed(), 'connections that went around the proxy').toBe(0);
  });
  return proxy;
}
