import { messageOf } from '../../../base/errors.ts';
import type { Network } from '../../../base/network/network.ts';
import { proxyErrorIn } from '../../../base/network/proxy-errors.ts';
import type { Attachment } from '../../../router/model/chat.ts';

const FILE_HOST = 'https://files.slack.com';
const PAGE_OPENING = /^\s*<(?:!doctype html|html)/i;

/** Streams an attachment from Slack's file host, or from the server that stands in for Slack at `apiUrl`. */
export async function download(
  { url, bytes }: Attachment,
  { botToken, apiUrl, network }: { botToken: string; apiUrl: string; network: Network },
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  if (!URL.canParse(url)) throw new Error('is not available from Slack. Attach it again.');
  if (![FILE_HOST, new URL(apiUrl).origin].includes(new URL(url).origin))
    throw new Error('is stored outside Slack. Attach the file itself.');
  // `fetch` drops this header when a redirect leaves the origin.
  const response = await network
    .fetch(url, { headers: { authorization: `Bearer ${botToken}` }, signal })
    .catch((error: unknown) => {
      signal.throwIfAborted();
      const reason =
        proxyErrorIn(error)?.message ?? `Slack did not answer (${messageOf((error as Error).cause ?? error)})`;
      throw new Error(`${reason}. Attach it again.`);
    });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw new Error(`Slack answered HTTP ${response.status}. Attach it again.`);
  }
  // `values` locks the body, which `fetch` otherwise empties once the response is garbage.
  return rejectSignInPage(response.body.values(), /html/i.test(response.headers.get('content-type') ?? ''), bytes);
}

/** Throws on a sign-in page, which has status 200. People attach web pages too, so only its length gives it away. */
async function* rejectSignInPage(
  body: AsyncIterable<Uint8Array>,
  labelledPage: boolean,
  expected: number,
): AsyncGenerator<Uint8Array> {
  let isPage = labelledPage;
  let received = 0;
  for await (const chunk of body) {
    isPage ||= received === 0 && PAGE_OPENING.test(Buffer.from(chunk.subarray(0, 100)).toString());
    received += chunk.length;
    if (isPage && received > expected) break;
    yield chunk;
  }
  if (isPage && received !== expected)
    throw new Error('Slack sent a sign-in page in its place. Check that the app has the scope files:read.');
}
