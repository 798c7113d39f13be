import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { PROXY_TIMEOUT_MS, proxyFailed, proxyRefused } from '../../base/network/proxy-errors.ts';
import { type HttpProxy, proxyFor } from '../../base/network/proxy-settings.ts';
import { isLoopback, labelOf, type NetworkTarget, targetOf } from './network-rules.ts';

/** The proxy that the host itself must use. The host's loopback, which the config opens port by port, is never behind it. */
export function upstreamFor(
  target: NetworkTarget,
  scheme: 'http' | 'https',
  env: NodeJS.ProcessEnv,
): HttpProxy | undefined {
  return isLoopback(target.host) ? undefined : proxyFor(`${scheme}://${authorityOf(target)}`, env);
}

/** Connects to one of the addresses that were checked, with no second lookup. */
export async function connectTo({ host, port }: NetworkTarget, addresses: string[]): Promise<Socket> {
  if (addresses.length === 0) throw new Error('the name was not found');
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    host,
    port,
    allowHalfOpen: true,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, done) => process.nextTick(done, null, all),
  });
  await once(socket, 'connect');
  return socket;
}

export function connectToUpstream(upstream: HttpProxy, target: NetworkTarget): Promise<Socket> {
  return withUpstream(upstream, target, async (socket) => socket);
}

export async function tunnelThrough(upstream: HttpProxy, target: NetworkTarget): Promise<Socket> {
  const path = authorityOf(target);
  const headers = { host: path, ...upstream.headers };
  const [{ statusCode = 0 }, socket, head] = await withUpstream(upstream, target, (open) => {
    const asked = request({ method: 'CONNECT', path, headers, createConnection: () => open }).end();
    return once(asked, 'connect') as Promise<[IncomingMessage, Socket, Buffer]>;
  });
  if (statusCode !== 200) {
    socket.destroy();
    throw proxyRefused(upstream, labelOf(target), statusCode);
  }
  socket.unshift(head);
  return socket;
}

/** Connects to the proxy and runs `begin`, within one time limit. Throws a `ProxyError`. */
async function withUpstream<Result>(
  upstream: HttpProxy,
  target: NetworkTarget,
  begin: (socket: Socket) => Promise<Result>,
): Promise<Result> {
  const { host = '', port = 0 } = targetOf(upstream.origin) ?? {};
  const secure = upstream.origin.startsWith('https:');
  const socket = secure ? connectTls({ host, port, ...(!isIP(host) && { servername: host }) }) : connect(port, host);
  const timer = setTimeout(() => socket.destroy(new Error('timed out')), PROXY_TIMEOUT_MS).unref();
  try {
    await once(socket, secure ? 'secureConnect' : 'connect');
    return await begin(socket);
  } catch (error) {
    throw proxyFailed(upstream, labelOf(target), error);
  } finally {
    clearTimeout(timer);
  }
}

function authorityOf({ host, port }: NetworkTarget): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}
