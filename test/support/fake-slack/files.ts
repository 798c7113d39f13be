import type { Attached } from '../attached.ts';
import { BOT, Refusal, type Workspace } from './workspace.ts';

const SIGN_IN = '<!DOCTYPE html><html lang="en-US"><title>Sign in | Slack</title></html>';

/** Stores a file, and returns it as a message lists it. */
export function hostFile(
  slack: Workspace,
  { name, content, mediaType = 'text/plain', bytes, paste, broken, raw }: Attached,
) {
  const id = `F0${slack.files.size + 1}`;
  const shown = paste ? 'Untitled' : name;
  const file = {
    id,
    name: shown,
    title: shown,
    mimetype: mediaType,
    size: bytes ?? Buffer.byteLength(content),
    // Slack calls every text file a snippet, pasted or not.
    mode: mediaType.startsWith('text/') ? 'snippet' : 'hosted',
    url_private: `${slack.origin}/files-pri/${id}`,
    url_private_download: `${slack.origin}/files-pri/${id}/download`,
    ...raw,
  };
  slack.files.set(id, { file, content: Buffer.from(content), broken });
  // In a channel shared with another organisation, an event gives only the id.
  return 'file_access' in file ? { id, file_access: file.file_access } : file;
}

/** The file host. A request that may not have the file is sent to a sign-in page, which answers 200. */
export function serveFile(slack: Workspace, path: string, signedIn: boolean, body: Buffer, response) {
  const [, kind, id] = path.split('/');
  const stored = slack.files.get(id);
  if (kind === 'signin') return response.writeHead(200, { 'content-type': 'text/html' }).end(SIGN_IN);
  if (!stored || stored.broken === 'missing') return response.writeHead(404).end();
  if (kind === 'upload') {
    Object.assign(stored, { content: body, arrived: true });
    return response.end(`OK - ${body.length}`);
  }
  if (!signedIn || !slack.scopes.has('files:read') || stored.broken === 'sign-in')
    return response.writeHead(302, { location: '/signin' }).end();
  return response.writeHead(200, { 'content-type': stored.file.mimetype }).end(stored.content);
}

export const FILE_METHODS = {
  'files.getUploadURLExternal': {
    takes: 'filename length',
    scope: 'files:write',
    perMinute: 100,
    run(slack: Workspace, { filename, length }) {
      if (!filename || !(Number(length) > 0))
        throw new Refusal('invalid_arguments', 'a file needs a name and a length');
      const { id } = hostFile(slack, { name: filename, content: '', bytes: Number(length) });
      return { file_id: id, upload_url: `${slack.origin}/upload/${id}` };
    },
  },
  'files.completeUploadExternal': {
    takes: 'files channel_id thread_ts blocks username icon_url icon_emoji',
    scope: 'files:write',
    perMinute: 100,
    run(slack: Workspace, { files, channel_id: channel, thread_ts, blocks, username, icon_emoji, icon_url }) {
      const stored = slack.files.get(JSON.parse(files)[0].id);
      if (!stored?.arrived || stored.completed) throw new Refusal('file_not_found', 'no upload is waiting');
      if (stored.content.length !== stored.file.size) throw new Refusal('file_update_failed', 'the length was wrong');
      // Even a refused call uses the upload up.
      stored.completed = true;
      const avatar = icon_emoji ?? icon_url;
      slack.enter(channel);
      if (username || avatar) slack.need('chat:write.customize');
      if (slack.refusedNames.has(username) || slack.refusedAvatars.has(avatar)) throw new Refusal('invalid_arguments');
      if (thread_ts) slack.lookUp(channel, thread_ts, 'thread_not_found');
      if (blocks) slack.admit({ blocks });
      const author = { user: BOT.id, bot_id: BOT.botId, username, avatar };
      const { raw } = slack.add(channel, { ...author, text: '', blocks, thread_ts, files: [stored.file] });
      stored.shares = { [slack.enter(channel) === 'channels' ? 'public' : 'private']: { [channel]: [{ ts: raw.ts }] } };
      return { files: [{ id: stored.file.id }] };
    },
  },
  'files.delete': {
    takes: 'file',
    scope: 'files:write',
    perMinute: 50,
    run(slack: Workspace, { file }) {
      const stored = slack.files.get(file);
      if (!stored) throw new Refusal('file_not_found');
      if (!stored.arrived) throw new Refusal('cant_delete_file', "the file is someone else's");
      slack.files.delete(file);
      return {};
    },
  },
  'files.info': {
    takes: 'file',
    scope: 'files:read',
    perMinute: 100,
    run(slack: Workspace, { file }) {
      const stored = slack.files.get(file);
      if (!stored) throw new Refusal('file_not_found');
      return { file: { ...stored.file, file_access: 'visible', shares: stored.shares ?? {} } };
    },
  },
};
