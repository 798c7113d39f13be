import { type Clock, sleep } from '../../../base/clock.ts';
import type { Place } from '../../../router/model/chat.ts';
import type { Upload } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import { isRefusal, type SlackApi, SlackError } from '../api.ts';
import { PLACE_ERRORS } from '../error-codes.ts';
import { LIMITS } from '../limits.ts';
import { type NameAndAvatar, namesAndAvatars } from './name-and-avatar.ts';

interface UploadDeps {
  api: SlackApi;
  clock: Clock;
  signal: AbortSignal;
}

const UPLOAD_TIMEOUT_MS = 5 * 60_000;
const SHARE_WAITS_MS = [0, 500, 1000, 2000];
/** A place that refuses a file with one of these may well take messages. */
const FILE_ERRORS = /^(?:access_denied|restricted_action|no_permission)$/;

/** A file's message takes no metadata, so the post's id goes in its caption's block. */
export function captionId(id: string): string {
  return `roomful_upload:${id}`;
}

/** Posts a file under its agent's name, or under the bot's if Slack refuses that. The caption names the agent anyway. */
export async function upload(deps: UploadDeps, place: Place, file: Upload, id: string): Promise<string | undefined> {
  const [identity] = file.from ? namesAndAvatars(file.from) : [];
  const shared = await share(deps, place, file, id, identity)
    .catch((error: unknown) => {
      if (!identity || !isRefusal(error) || PLACE_ERRORS.test(error.code)) throw error;
      return share(deps, place, file, id);
    })
    .catch((error: unknown) => {
      if (isRefusal(error) && FILE_ERRORS.test(error.code)) error.placeClosed = false;
      throw error;
    });
  return waitForMessage(deps, place, shared);
}

async function share(
  { api, signal }: UploadDeps,
  { channel, thread }: Place,
  { fileName, content, caption }: Upload,
  id: string,
  identity?: NameAndAvatar,
): Promise<string> {
  const { upload_url: url, file_id: file } = await api(({ files }) =>
    files.getUploadURLExternal({ filename: fileName, length: content.length }),
  );
  if (!url || !file) throw new SlackError('refused', '', 'Slack did not say where to send the file');
  await api.postToUrl(url, 'application/octet-stream', content, signal, UPLOAD_TIMEOUT_MS);
  const text = { type: 'plain_text', text: shorten(caption, LIMITS.footer), emoji: false };
  // The SDK's types lack the name and the icon, which the method's documentation lists.
  await api((client) =>
    client.apiCall('files.completeUploadExternal', {
      files: [{ id: file, title: fileName }],
      channel_id: channel,
      thread_ts: thread,
      blocks: [{ type: 'section', block_id: captionId(id), text }],
      ...identity,
    }),
  );
  return file;
}

/** Waits for the file's message, which Slack posts late. That keeps posts in order, and ties its thread to the room. */
async function waitForMessage(
  { api, clock, signal }: UploadDeps,
  { channel }: Place,
  id: string,
): Promise<string | undefined> {
  for (const wait of SHARE_WAITS_MS) {
    if (wait > 0) await sleep(clock, wait, signal);
    const answer = await api(({ files }) => files.info({ file: id })).catch(() => undefined);
    if (!answer) return undefined;
    const shares = answer.file?.shares;
    const ts = (shares?.public?.[channel] ?? shares?.private?.[channel])?.[0]?.ts;
    if (ts) return ts;
  }
  return undefined;
}
