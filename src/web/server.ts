import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import pDefer from 'p-defer';
import { messageOf, SetupError } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import { Monitor } from '../monitor/monitor.ts';
import type { ApiDeps } from './api-deps.ts';
import type { PortAuth } from './auth.ts';
import { EventStreams } from './event-streams.ts';
import { SignIns } from './sign-ins.ts';
import { listenPrivately } from './socket-path.ts';

/** How long readers get to take the last events at shutdown. */
const CLOSE_GRACE_MS = 500;

/** The control API's listeners. The framework is loaded at the first request, so a bot that gets none does not pay for it. */
export class ControlServer {
  readonly deps: ApiDeps;
  readonly #shutdown = pDefer<undefined>();
  /** Resolves when a caller has asked the bot to stop. */
  readonly shutdownRequested = this.#shutdown.promise;
  readonly #servers: Server[] = [];

  constructor(deps: Pick<ApiDeps, 'roomManager' | 'kind' | 'user'>) {
    const streams = new EventStreams(deps.roomManager);
    this.deps = { ...deps, streams, monitor: new Monitor(deps.roomManager), shutdown: this.#shutdown.resolve };
  }

  /** Call only with the home folder's lock held: whatever is at `path` is taken to be left over from a crash. */
  async listenOnSocket(path: string): Promise<void> {
    await listenPrivately(this.#create(), path);
  }

  /** Resolves to the address for a browser. Sign-ins outlast a restart in `signInFile`. */
  async listenOnPort(
    { host, port, origins }: NonNullable<Config['web']>,
    token: string,
    signInFile?: string,
  ): Promise<string> {
    const server = this.#create({ token, signIns: new SignIns(token, signInFile), host, origins });
    try {
      await once(server.listen(port, host), 'listening');
    } catch (error) {
      throw new SetupError(
        `Cannot listen on port ${port} of ${host}: ${messageOf(error)}. Change web.port or web.host.`,
      );
    }
    const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : host;
    const url = `http://${name.includes(':') ? `[${name}]` : name}:${(server.address() as AddressInfo).port}`;
    // In the fragment, which a browser sends to no server.
    this.deps.link = `${origins[0] ?? url}/#${new URLSearchParams({ token }).toString()}`;
    return url;
  }

  async close(): Promise<void> {
    this.deps.streams.close();
    const close = async (server: Server): Promise<void> => {
      const timer = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(timer);
    };
    await Promise.all(this.#servers.map(close));
  }

  #create(auth?: PortAuth): Server {
    const load = async (): Promise<RequestListener> => {
      const [{ getRequestListener }, { createApp }] = await Promise.all([
        import('@hono/node-server'),
        import('./app.ts'),
      ]);
      // Hono's lighter Request and Response would otherwise replace those that the chat SDKs use.
      const listener = getRequestListener(createApp(this.deps, auth).fetch, { overrideGlobalObjects: false });
      return (request, response) => void listener(request, response);
    };
    let loading: Promise<RequestListener> | undefined;
    const server = createServer((request, response) => {
      (loading ??= load())
        .then((listener) => listener(request, response))
        .catch((err: unknown) => {
          this.deps.roomManager.services.log.error({ err }, 'The control API could not be loaded');
          response.destroy();
        });
    });
    this.#servers.push(server);
    return server;
  }
}
