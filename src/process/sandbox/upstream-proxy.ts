import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { isListed, isLoopback, type NetworkTarget, targetOf } from './network-rules.ts';

/** The proxy that the host itself must use. */
interface UpstreamProxy {
  url: URL;
  headers: Record<string, string>;
}

export function upstreamFor(
  target: NetworkTarget,
  scheme: 'http' | 'https',
  env: NodeJS.ProcessEnv,
): UpstreamProxy | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const written = read(`${scheme}_proxy`) ?? read('all_proxy');
  const exempt = (read('no_proxy') ?? '').split(/[\s,]+/).map((name) => name.replace(/^\*?\./, ''));
  const patterns = exempt.flatMap((name) => [name, `*.${name}`]);
  if (!written || isLoopback(target.host) || exempt.includes('*') || isListed(target, patterns)) return undefined;
  const url = new URL(written.includes('://') ? written : `http://${written}`);
  if (!/^https?:$/.test(url.protocol))
    throw new Error(`the host's proxy is ${url.protocol}, and the sandbox needs http: or https: in HTTPS_PROXY`);
  const login = Buffer.from(`${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`);
  return { url, headers: url.username ? { 'proxy-authorization': `Basic ${login.toString('base64')}` } : {} };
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

export async function connectToUpstream({ url }: UpstreamProxy): Promise<Socket> {
  const { host = '', port = 0 } = targetOf(url.href) ?? {};
  const secure = url.protocol === 'https:';
  const socket = secure ? connectTls({ host, port, ...(!isIP(host) && { servername: host }) }) : connect(port, host);
  await once(socket, secure ? 'secureConnect' : 'connect');
  return socket;
}

export async function tunnelThrough(upstream: UpstreamProxy, { host, port }: NetworkTarget): Promise<Socket> {
  const socket = await connectToUpstream(upstream);
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const headers = { host: path, ...upstream.headers };
  const asked = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode }, , head] = (await once(asked, 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the host's proxy answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}
