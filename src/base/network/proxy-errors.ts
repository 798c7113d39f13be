import { messageOf } from '../errors.ts';
import type { HttpProxy } from './proxy-settings.ts';

/** A request did not get past the proxy. The message names the cause and the fix, and has no full stop at its end. */
export class ProxyError extends Error {
  override name = 'ProxyError';
}

/** How long a proxy gets to open a tunnel. Less than a platform's call gets, so that the error can name the proxy. */
export const PROXY_TIMEOUT_MS = 10_000;

const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** The `ProxyError` that an error is, or was caused by. `fetch` and the SDKs each wrap it. */
export function proxyErrorIn(error: unknown): ProxyError | undefined {
  if (error instanceof ProxyError) return error;
  return error instanceof Error ? proxyErrorIn(error.cause) : undefined;
}

/** The proxy answered a request for `host` with this status. */
export function proxyRefused({ label, variable, headers }: HttpProxy, host: string, status: number): ProxyError {
  if (status === 407) {
    const problem = headers['proxy-authorization'] ? 'did not accept the user and password' : 'asks for a password';
    // A whole address as the example would be masked like a real one.
    return sentence(`${label} ${problem}. Set ${variable} to its address, with USER:PASSWORD@ before the host`);
  }
  const [problem, fix] =
    status >= 500 ? ['could not reach', 'Check that it can'] : ['refused to connect to', 'Have it allow that host'];
  return sentence(`${label} ${problem} ${host} (HTTP ${status}). ${fix}, or add the host to NO_PROXY`);
}

/** No connection to `host` came about, and the proxy gave no status. */
export function proxyFailed({ label, variable }: HttpProxy, host: string, error: unknown): ProxyError {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  if (UNTRUSTED.test(code)) {
    return sentence(
      `The certificate that came for ${host} through ${label} is not trusted (${code}). If it is your company's, start Roomful with NODE_EXTRA_CA_CERTS set to the file of its authority`,
    );
  }
  const reason = /^E[A-Z_]+$/.test(code) ? code : /TIMEOUT/.test(code) ? 'timed out' : messageOf(error);
  return sentence(
    `${label} gave no connection to ${host} (${reason}). Check that it is running, or correct ${variable}`,
  );
}

function sentence(text: string): ProxyError {
  return new ProxyError(text.charAt(0).toUpperCase() + text.slice(1));
}
