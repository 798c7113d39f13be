import { type Attachment, MAX_FILE_BYTES } from '../../router/model/chat.ts';
import { TOO_LARGE } from '../../router/text/format.ts';
import type { SendDeps } from '../outbox/retry.ts';

/** The timeout grows with the size. It starts short, since a paste is fetched while its channel waits. */
const MIN_TIMEOUT_MS = 30_000;
const BYTES_PER_MS = 200;

/** Hands an attachment's bytes to `consume`, within a deadline and the size limit. */
export async function download<Result>(
  { platform, services, closing }: SendDeps,
  attachment: Attachment,
  consume: (body: AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result> {
  if (!platform.download) throw new Error(`${platform.name} has no files`);
  if (attachment.bytes > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
  const deadline = new AbortController();
  const cancel = services.clock.after(MIN_TIMEOUT_MS + attachment.bytes / BYTES_PER_MS, () =>
    deadline.abort(new Error('the download took too long.')),
  );
  const stop = (): void => deadline.abort();
  closing.addEventListener('abort', stop);
  try {
    return await consume(limitSize(await platform.download(attachment, deadline.signal)));
  } finally {
    cancel();
    stop();
    closing.removeEventListener('abort', stop);
  }
}

/** Counts the bytes as they come, since the size that a platform reports may be wrong. */
async function* limitSize(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
    yield chunk;
  }
}
