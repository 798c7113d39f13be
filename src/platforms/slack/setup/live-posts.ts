import { z } from 'zod';
import type { MessageRef } from '../../../router/model/chat.ts';
import { ensure, type StoredPost } from '../../live-probe.ts';
import { ignoreRefusal, type SlackApi } from '../api.ts';

const Block = z.looseObject({
  type: z.string(),
  elements: z.array(z.looseObject({ value: z.string().optional() })).default([]),
});
const Post = z.object({
  ts: z.string(),
  text: z.string().default(''),
  username: z.string().optional(),
  icons: z.object({ emoji: z.string().optional() }).optional(),
  blocks: z.array(Block).default([]),
  attachments: z.array(z.object({ blocks: z.array(Block).default([]) })).default([]),
  reactions: z.array(z.object({ name: z.string() })).default([]),
  files: z.array(z.object({ id: z.string() })).default([]),
});
type Post = z.infer<typeof Post>;

export async function readPost(api: SlackApi, { place: { channel, thread }, id }: MessageRef): Promise<Post> {
  const query = { channel, oldest: id, latest: id, inclusive: true };
  const { messages = [] } = await api<{ messages?: { ts?: string }[] }>(({ conversations }) =>
    thread ? conversations.replies({ ...query, ts: thread }) : conversations.history(query),
  );
  const raw = messages.find(({ ts }) => ts === id);
  ensure(raw, 'History does not have the post.');
  const post = Post.safeParse(raw).data;
  ensure(post, 'History gave the post in a form that could not be read.');
  return post;
}

export function describePost({ text, username, icons, blocks, attachments, reactions }: Post): StoredPost {
  const shown = [...blocks, ...attachments.flatMap((attachment) => attachment.blocks)];
  return {
    // With blocks, `text` is only what a notification shows.
    text: shown.length > 0 ? JSON.stringify(shown) : text,
    name: username,
    hasAvatar: icons?.emoji !== undefined,
    // Slack may keep a Markdown block, or store the blocks that it stands for.
    hasTable: shown.some(({ type }) => type === 'markdown' || type === 'table'),
    hasReaction: reactions.some(({ name }) => name === 'eyes'),
    buttons: blocks.flatMap(({ type, elements }) =>
      type === 'actions' ? elements.flatMap(({ value }) => value ?? []) : [],
    ),
  };
}

/** A file outlives its message. */
export async function deleteFiles(api: SlackApi, message: MessageRef): Promise<void> {
  for (const { id: file } of (await readPost(api, message)).files)
    await api(({ files }) => files.delete({ file })).catch(ignoreRefusal(/^file_(?:deleted|not_found)$/));
}
