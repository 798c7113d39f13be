import { SetupError } from '../errors.ts';
import type { Variables } from '../secrets/variables.ts';
import { ProxyError } from './proxy-errors.ts';
import { type HttpProxy, PROXY_VARIABLE, proxyFor } from './proxy-settings.ts';
import type { SocketRoute } from './through-proxy.ts';

/**
 * The way out for every request and socket of the bot: through the proxy that the variables name, or direct. Nothing is
 * set for the whole process, so a call to the control API never meets a proxy.
 */
export class Network {
  readonly #env: Variables;
  readonly #hasProxy: boolean;
  #proxiedFetch: Promise<typeof fetch> | undefined;

  constructor(env: Variables) {
    this.#env = env;
    this.#hasProxy = Object.keys(env).some((name) => PROXY_VARIABLE.test(name) && !/^no/i.test(name) && env[name]);
  }

  /** If the proxy is at fault, `proxyErrorIn` finds that in what this throws. */
  readonly fetch: typeof fetch = async (url, init) => {
    if (!this.#hasProxy) return fetch(url, init);
    this.#proxiedFetch ??= import('./through-proxy.ts').then(({ proxiedFetch }) => proxiedFetch(this.#env));
    return (await this.#proxiedFetch)(url, init);
  };

  /** The way for one WebSocket, to be closed after it. Undefined where no proxy is set. */
  async socketRoute(): Promise<SocketRoute | undefined> {
    return this.#hasProxy ? (await import('./through-proxy.ts')).socketRoute(this.#env) : undefined;
  }

  /** Throws a `SetupError` if the variable that names the proxy for an address cannot be read. */
  checkProxy(url: string): void {
    this.proxyFor(url);
  }

  /** The proxy that an address is reached through. Throws as `checkProxy` does. */
  proxyFor(url: string): HttpProxy | undefined {
    try {
      return this.#hasProxy ? proxyFor(url, this.#env) : undefined;
    } catch (error) {
      throw error instanceof ProxyError ? new SetupError(`${error.message}.`) : error;
    }
  }
}
