import type { Socket } from 'node:net';
import { Agent, buildConnector, type Dispatcher, Pool, ProxyAgent } from 'undici';
import type { Variables } from '../secrets/variables.ts';
import { PROXY_TIMEOUT_MS, type ProxyError, proxyErrorIn, proxyFailed, proxyRefused } from './proxy-errors.ts';
import { type HttpProxy, proxyFor } from './proxy-settings.ts';

export interface SocketRoute {
  dispatcher: Dispatcher;
  /** Why the proxy gave no connection. A WebSocket reports only that it failed. */
  failure(): ProxyError | undefined;
  /** Ends the connection at once. Closing a WebSocket waits for its peer, for ever if that is gone. */
  close(): void;
}

interface RouteOptions {
  /** Asks for a tunnel even to a plain `http:` address. Many proxies allow one only to port 443. */
  alwaysTunnel: boolean;
  /** Called with each connection, or with why there is none. */
  onConnect?: buildConnector.Callback;
}

export function proxiedFetch(env: Variables): typeof fetch {
  // Node's types are those of the older undici inside it, which takes this one's dispatchers.
  const dispatcher = dispatcherFor(env, { alwaysTunnel: false }) as unknown as RequestInit['dispatcher'];
  return (url, init) => fetch(url, { ...init, dispatcher });
}

export function socketRoute(env: Variables): SocketRoute {
  const sockets: Socket[] = [];
  let failure: ProxyError | undefined;
  const dispatcher = dispatcherFor(env, {
    alwaysTunnel: true,
    onConnect(error, socket) {
      failure = proxyErrorIn(error);
      if (socket) sockets.push(socket);
    },
  });
  return {
    dispatcher,
    failure: () => failure,
    close() {
      for (const socket of sockets) socket.destroy();
      dispatcher.destroy().catch(() => {});
    },
  };
}

/** Chooses the way for each origin, so that a redirect too goes by `NO_PROXY`. */
function dispatcherFor(env: Variables, { alwaysTunnel, onConnect }: RouteOptions): Dispatcher {
  const poolFor = (origin: string | URL, connect: buildConnector.connector, explain = (error: Error) => error): Pool =>
    new Pool(origin, {
      connect: (options, done) =>
        connect(options, (...[error, socket]) => {
          const result: Parameters<buildConnector.Callback> = error ? [explain(error), null] : [null, socket];
          onConnect?.(...result);
          done(...result);
        }),
    });

  return new Agent({
    factory(origin) {
      const proxy = proxyFor(origin, env);
      if (!proxy) return poolFor(origin, buildConnector({}));
      const { host } = new URL(origin);
      return new ProxyAgent({
        uri: proxy.origin,
        headers: proxy.headers,
        proxyTunnel: alwaysTunnel,
        clientFactory: (url, options) => new Pool(url, { ...options, headersTimeout: PROXY_TIMEOUT_MS }),
        factory: (url, options) =>
          poolFor(url, (options as { connect: buildConnector.connector }).connect, (error) =>
            explain(proxy, host, error),
          ),
      }).compose(rejectPasswordRequest(proxy, host));
    },
  });
}

function explain(proxy: HttpProxy, host: string, error: Error): ProxyError {
  // undici gives the status only in these words.
  const status = /^Proxy response \((\d+)\)/.exec(error.message)?.[1];
  return status ? proxyRefused(proxy, host, Number(status)) : proxyFailed(proxy, host, error.cause ?? error);
}

/** Without a tunnel, the proxy asks for its password in the answer to the request, of which `fetch` makes an empty error. */
function rejectPasswordRequest(proxy: HttpProxy, host: string): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) =>
    dispatch(options, {
      onRequestStart: (...args) => handler.onRequestStart?.(...args),
      onRequestUpgrade: (...args) => handler.onRequestUpgrade?.(...args),
      onResponseStart: (...args) => handler.onResponseStart?.(...args),
      onResponseData: (...args) => handler.onResponseData?.(...args),
      onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
      onResponseError: (controller, error) =>
        handler.onResponseError?.(controller, error.message.endsWith('(407)') ? proxyRefused(proxy, host, 407) : error),
    });
}
