import type { Network } from '../../../base/network/network.ts';
import { proxyErrorIn } from '../../../base/network/proxy-errors.ts';
import type { Attachment } from '../../../router/model/chat.ts';
import { isOnFileHost } from './file-hosts.ts';

/** Streams an attachment. Its address is signed, so no token is sent. */
export async function download(
  { url, name, mediaType }: Attachment,
  { apiUrl, network }: { apiUrl: string; network: Network },
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  if (!isOnFileHost(url, apiUrl)) throw new Error("it is not on Discord's file host.");
  const response = await network.fetch(url, { signal, redirect: 'manual' }).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new Error(`${proxyErrorIn(error)?.message ?? "Discord's file host did not answer"}.`);
  });
  const isPage = response.headers.get('content-type')?.startsWith('text/html');
  const meantAsPage = mediaType === 'text/html' || /\.x?html?$/i.test(name);
  // `values` locks the body, which `fetch` otherwise empties once the response is garbage.
  if (response.ok && response.body && (!isPage || meantAsPage)) return response.body.values();
  await response.body?.cancel();
  if (response.ok) throw new Error('a web page, such as a sign-in page, came in its place.');
  throw new Error(`Discord's file host answered HTTP ${response.status}.`);
}
