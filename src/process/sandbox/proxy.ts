import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { createServer as createHttpServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { type Duplex, pipeline, type Readable } from 'node:stream';
import { messageOf } from '../../base/errors.ts';
import { ProxyError, proxyRefused } from '../../base/network/proxy-errors.ts';
import {
  decideConnection,
  isListed,
  isLoopback,
  LOOPBACK_NAMES,
  labelOf,
  type NetworkTarget,
  targetOf,
} from './network-rules.ts';
import type { AskHost, NetworkRules } from './sandbox.ts';
import { connectTo, connectToUpstream, tunnelThrough, upstreamFor } from './upstream-proxy.ts';

interface ProxyOptions {
  network: NetworkRules;
  /** The variables that name the host's own proxy. */
  env: NodeJS.ProcessEnv;
  ask: AskHost;
  onRefusal: (reason: string) => void;
}

/** In the sandbox, only root could listen below this. */
export const LOWEST_PORT = 1024;
/** Keeps one sandbox from using up the bot's file descriptors. */
const MAX_CONNECTIONS = 256;

/** A sandbox's only network access: an HTTP proxy and forwarded loopback ports, each on a socket named by port. */
export class SandboxProxy {
  readonly ports: number[];
  /** The variables that point programs at the proxy. */
  readonly variables: Record<string, string>;
  /** Called before bytes go out. Returning false breaks their connection. */
  maySend?: (bytes: number) => boolean;
  /** Called after the host's own proxy has failed, and that has gone to `onRefusal`. */
  onUpstreamFailure?: () => void;
  readonly #options: ProxyOptions;
  readonly #servers = new Map<number, Server>();
  readonly #sockets = new Set<Duplex>();
  #folder: number | undefined;

  constructor(options: ProxyOptions) {
    this.#options = options;
    const { ports, hosts, endpoints } = options.network;
    const local = endpoints.flatMap((url) => targetOf(url) ?? []).filter(({ host }) => isLoopback(host));
    for (const { host, port } of [...ports.map((each) => ({ host: 'localhost', port: each })), ...local]) {
      const forward = (inside: Socket): void => this.#join(inside, connect({ host, port, ...STREAM }));
      if (port >= LOWEST_PORT) this.#servers.set(port, createServer(STREAM, forward));
    }
    let own = 31_280;
    while (this.#servers.has(own)) own++;
    const proxy = createHttpServer({ requestTimeout: 0 }, (asked, answer) => void this.#forward(asked, answer));
    proxy.on('connect', (asked, inside, head) => void this.#tunnel(asked, inside, head));
    this.#servers.set(own, proxy);
    this.ports = [...this.#servers.keys()];

    // Servers that a test starts inside are reached directly, unless the config sends that name to the host.
    const direct = LOOPBACK_NAMES.filter(
      (host) => !isListed({ host, port: 0 }, hosts.map(withoutPort)) && !local.some(({ port }) => port < LOWEST_PORT),
    );
    const url = `http://127.0.0.1:${own}`;
    const lower = { http_proxy: url, https_proxy: url, no_proxy: direct.join() };
    const java = ['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${own}`);
    this.variables = {
      ...lower,
      ...Object.fromEntries(Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value])),
      GRADLE_OPTS: java.join(' '),
      MAVEN_OPTS: `${java.join(' ')} -Daether.connector.http.useSystemProperties=true`,
      YARN_HTTP_PROXY: url,
      YARN_HTTPS_PROXY: url,
    };
  }

  async listen(folder: string): Promise<void> {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // A socket's path may have 107 bytes, whatever the length of the folder's.
    this.#folder = openSync(folder, 'r');
    for (const [port, server] of this.#servers) {
      server.maxConnections = MAX_CONNECTIONS;
      server.on('connection', (socket: Socket) => this.#track(socket));
      await once(server.listen(`/proc/self/fd/${this.#folder}/${port}`), 'listening');
    }
  }

  close(): void {
    for (const server of this.#servers.values()) server.close();
    for (const socket of this.#sockets) socket.destroy();
    if (this.#folder !== undefined) closeSync(this.#folder);
    this.#folder = undefined;
  }

  async #tunnel({ url }: IncomingMessage, inside: Duplex, head: Buffer): Promise<void> {
    try {
      const { target, addresses } = await this.#admit(`https://${url}`);
      const upstream = upstreamFor(target, 'https', this.#options.env);
      const outside = await (upstream ? tunnelThrough(upstream, target) : connectTo(target, addresses));
      inside.write('HTTP/1.1 200 Connected\r\n\r\n');
      outside.write(head);
      this.#join(inside, outside);
    } catch (error) {
      inside.end(this.#failure(error, url));
    }
  }

  async #forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    try {
      const { target, addresses } = await this.#admit(asked.url?.startsWith('http://') ? asked.url : '');
      const { host, pathname, search } = new URL(asked.url ?? '');
      const upstream = upstreamFor(target, 'http', this.#options.env);
      const outside = await (upstream ? connectToUpstream(upstream, target) : connectTo(target, addresses));
      this.#track(outside);
      answer.on('close', () => outside.destroy());
      const sent = request({
        method: asked.method,
        path: `${upstream ? `http://${host}` : ''}${pathname}${search}`,
        headers: { ...endToEnd(asked), host, connection: 'close', ...upstream?.headers },
        createConnection: () => outside,
      });
      sent.on('error', () => answer.headersSent && answer.destroy());
      // A header that Node refuses throws here, where it is caught.
      sent.flushHeaders();
      this.#meter(asked, outside);
      asked.pipe(sent);
      const [reply] = (await once(sent, 'response')) as [IncomingMessage];
      if (upstream && reply.statusCode === 407) throw proxyRefused(upstream, labelOf(target), 407);
      pipeline(reply, answer.writeHead(reply.statusCode ?? 502, endToEnd(reply)), () => {});
    } catch (error) {
      answer.socket?.end(this.#failure(error, asked.headers.host));
    }
  }

  async #admit(url: string): Promise<{ target: NetworkTarget; addresses: string[] }> {
    const { network, ask, onRefusal } = this.#options;
    const target = targetOf(url);
    if (!target) throw new RefusedError("The sandbox's proxy takes CONNECT and http:// addresses.");
    const decision = await decideConnection(target, network, ask);
    if (this.#folder === undefined) throw new RefusedError(`The process that wanted ${labelOf(target)} has ended.`);
    if (decision.allow) return { target, addresses: decision.addresses };
    if (!decision.quiet) onRefusal(decision.reason);
    throw new RefusedError(decision.reason);
  }

  /** The response for a connection that failed. If the host's proxy is at fault, people are told too: programs only retry. */
  #failure(error: unknown, host: string | undefined): string {
    if (error instanceof ProxyError) {
      this.#options.onRefusal(`${error.message}.`);
      this.onUpstreamFailure?.();
    }
    return errorResponse(error, host);
  }

  #join(inside: Duplex, outside: Duplex): void {
    this.#track(outside);
    this.#meter(inside, outside);
    pipeline(inside, outside, () => {});
    pipeline(outside, inside, () => {});
  }

  #meter(inside: Readable, outside: Duplex): void {
    inside.on('data', ({ length }: Buffer) => this.maySend?.(length) === false && outside.destroy());
  }

  #track(socket: Duplex): void {
    this.#sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
  }
}

const STREAM = { allowHalfOpen: true, noDelay: true };

class RefusedError extends Error {}

/** The reason is in the status line too, as most programs show only that. */
function errorResponse(error: unknown, host: string | undefined): string {
  const refused = error instanceof RefusedError;
  const text = refused ? error.message : `The sandbox's proxy could not reach ${host}: ${messageOf(error)}.`;
  return `HTTP/1.1 ${refused ? 403 : 502} ${text.replace(/[^ -~]/g, ' ')}\r\nconnection: close\r\n\r\n${text}\n`;
}

function endToEnd({ headers }: IncomingMessage): IncomingMessage['headers'] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !/^(?:proxy-.*|trailer|upgrade)$/.test(name)));
}

function withoutPort(pattern: string): string {
  return pattern.replace(/:\d+$/, '');
}
