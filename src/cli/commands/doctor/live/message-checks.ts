import { buffer } from 'node:stream/consumers';
import { ensure, type LiveCheck, NotChecked, type StoredPost } from '../../../../platforms/live-probe.ts';
import type { Message, MessageRef } from '../../../../router/model/chat.ts';
import type { Reply, Upload, View } from '../../../../router/model/views.ts';
import type { LiveRun } from './event-checks.ts';
import type { TestPost } from './test-posts.ts';

const AGENT = { name: 'Roomful check', tint: 2 };
const OPENING = 'Roomful is checking this channel, and will remove these messages in a moment.';
const EDITED = 'This line was edited.';
const CELL = 'second cell';
const TABLE: Reply = {
  kind: 'reply',
  ...AGENT,
  markdown: `| One | Two |\n|---|---|\n| first cell | ${CELL} |`,
  footer: 'small print',
};
const BUTTONS = [
  { label: 'Test', action: 'doctor:1', style: 'primary' as const },
  { label: 'Another test', action: 'doctor:2' },
];
/** Longer than any message, with letters of several bytes and signs that are escaped. */
const LONG_TEXT = 'Größe & 長さ < limit. '.repeat(300);
/** Every byte value, so that any change of encoding shows. */
const FILE: Upload = {
  fileName: 'roomful-check.bin',
  content: Uint8Array.from({ length: 1024 }, (_, index) => index % 256),
  caption: 'A test file',
};
const MAX_SKEW_MS = 2 * 60_000;

/** Goes through what a room does with messages. Later checks use what earlier ones have posted. */
export function messageChecks({ platform, channel, posts, clock, stop }: LiveRun, ids: string[]): LiveCheck[] {
  const { place } = channel;
  const self = { id: channel.self, name: 'Roomful' };
  const since = platform.time?.now() ?? clock.now();
  const made: Partial<Record<'post' | 'agent name' | 'thread' | 'file up', TestPost>> = {};
  let canRead = false;

  function from(check: keyof typeof made): TestPost {
    const post = made[check];
    if (!post) throw new NotChecked(`It needs the check "${check}".`);
    return post;
  }

  /** Posts in the thread, if there is one, to keep the channel quiet. */
  const postAside = (item: View | Upload, id?: string): Promise<TestPost> =>
    posts.post(made.thread?.place ?? from('post').place, item, id);

  function needReading(): void {
    from('post');
    if (!canRead) throw new NotChecked('It needs the check "read back".');
  }

  function look(message: MessageRef): Promise<StoredPost> {
    needReading();
    return channel.look(message);
  }

  async function read(message: MessageRef): Promise<Message> {
    needReading();
    if (!platform.readMessage) throw new NotChecked('This platform cannot read one message.');
    return platform.readMessage(message, { author: self, place: message.place });
  }

  const checks: Record<string, Omit<LiveCheck, 'name'>> = {
    post: {
      needs: 'post',
      isVital: true,
      async run() {
        made.post = await posts.post(place, { kind: 'progress', text: OPENING });
        return "under the bot's name";
      },
    },
    'read back': {
      needs: 'read',
      async run() {
        ensure((await channel.look(from('post'))).text.includes(OPENING), 'The post came back with other text.');
        canRead = true;
        return 'the post is stored as it was sent';
      },
    },
    'one message': {
      async run() {
        const { text, fromBot, at } = await read(from('post'));
        ensure(text.includes(OPENING), 'The message was read with other text.');
        ensure(fromBot, "The bot's own message was taken for a person's.");
        ensure(Math.abs(at - since) < MAX_SKEW_MS, "The message's time is not that of the platform's answers.");
        return 'read with its text, author and time';
      },
    },
    edit: {
      async run() {
        const post = from('post');
        await platform.edit(place, post.id, { kind: 'card', title: OPENING, text: EDITED });
        ensure((await look(post)).text.includes(EDITED), 'The edit was taken, but the old text is still there.');
        return 'the text changed';
      },
    },
    reaction: {
      needs: 'react',
      async run() {
        await platform.react(place, from('post').id);
        ensure((await look(from('post'))).hasReaction, 'The reaction was taken, but is not on the message.');
        return 'it is on the message';
      },
    },
    'agent name': {
      needs: 'agent',
      async run() {
        made['agent name'] = await posts.post(from('post').place, TABLE);
        const { name, hasAvatar } = await look(made['agent name']);
        ensure(name === AGENT.name, "The reply went out under the bot's name.");
        return hasAvatar
          ? 'with its name and avatar'
          : { status: 'warning', detail: 'The reply has its name, but no avatar.' };
      },
    },
    table: {
      async run() {
        const { hasTable, text } = await look(from('agent name'));
        ensure(hasTable && text.includes(CELL), 'The table was stored as plain text, or without its cells.');
        return 'stored with its cells';
      },
    },
    thread: {
      needs: 'thread',
      async run() {
        const thread = await posts.openThread(from('post'));
        made.thread = await posts.post(thread, { kind: 'progress', text: OPENING });
        ensure((await look(made.thread)).text.includes(OPENING), 'The post in the thread came back with other text.');
        return 'opened, and posted in';
      },
    },
    link: {
      async run() {
        const post = from('post');
        const link = await platform.permalink?.(made.thread?.place ?? post.place, post.id);
        ensure(link?.includes(post.id.replace('.', '')), 'There is no link to the thread, so pull requests get none.');
        return 'the thread has an address, for pull requests';
      },
    },
    buttons: {
      async run() {
        const { buttons } = await look(
          await postAside({ kind: 'question', text: 'These buttons do nothing.', buttons: BUTTONS }),
        );
        ensure(
          buttons.join() === BUTTONS.map(({ action }) => action).join(),
          'The question lost its buttons or their actions.',
        );
        return 'stored with their actions';
      },
    },
    'long text': {
      async run() {
        const reply = await postAside({ kind: 'reply', ...AGENT, markdown: LONG_TEXT });
        const words = (text: string): number => text.split('limit').length;
        const sent = 'markdown' in reply.item ? reply.item.markdown : '';
        ensure(words((await look(reply)).text) === words(sent), 'A reply of full length was cut.');
        const progress = made.thread ?? from('post');
        await platform.edit(progress.place, progress.id, { kind: 'progress', text: LONG_TEXT });
        ensure(words((await look(progress)).text) > 1, 'An edit of full length was not stored.');
        return 'a reply and an edit of full length';
      },
    },
    'file up': {
      needs: 'upload',
      async run() {
        // A file that cannot be found again could not be removed either.
        needReading();
        made['file up'] = await postAside(FILE);
        return "under the bot's name";
      },
    },
    'agent file': {
      needs: 'agent',
      async run() {
        from('file up');
        const { name } = await look(await postAside({ ...FILE, from: AGENT }));
        if (name === AGENT.name) return "under an agent's name";
        return { status: 'warning', detail: "The file went out under the bot's name.", fix: channel.fixFor('agent') };
      },
    },
    'file down': {
      needs: 'download',
      async run() {
        const [attachment] = (await read(from('file up'))).attachments ?? [];
        ensure(attachment, "The file's message lists no file.");
        ensure(attachment.bytes === FILE.content.length, 'The file is listed with another size.');
        const stream = await platform.download?.(attachment, stop);
        if (!stream) throw new NotChecked('This platform gives no files.');
        const content = await buffer(stream);
        ensure(content.equals(FILE.content), 'Other bytes came back.');
        return 'the same bytes';
      },
    },
    'lost posts': {
      async run() {
        needReading();
        // The first post has been edited since, which a lost post never is.
        const sent = {
          reply: from('agent name'),
          file: made['file up'],
          notice: await postAside({ kind: 'notice', text: 'Looking for this.' }),
        };
        const kinds = Object.entries(sent).flatMap(([kind, post]) => (post ? [{ kind, post }] : []));
        for (const { kind, post } of kinds)
          ensure(
            (await posts.find(post)) === post.id,
            `A ${kind} was not found again, so a lost answer would post it twice.`,
          );
        return `found again: ${kinds.map(({ kind }) => kind).join(', ')}`;
      },
    },
    history: {
      async run() {
        needReading();
        const { id } = from('agent name');
        const context = await platform.context(place, undefined, 50);
        ensure(
          context.find((message) => message.id === id)?.author.name === AGENT.name,
          "The agent's reply is not in the channel's context under its name.",
        );
        ensure(
          !context.some((message) => message.id === from('post').id),
          "The bot's own notice is in the channel's context.",
        );
        const missed = await platform.missed(place, made.thread ? [from('post').id] : [], since, 50);
        const own = Object.values(made).map((post) => post.id);
        ensure(
          !missed.some((message) => own.includes(message.id)),
          "Catching up takes the bot's posts for a person's.",
        );
        return "context has agents' replies, and catching up skips them";
      },
    },
    people: {
      needs: 'people',
      async run() {
        const person = await platform.people?.byId(self.id);
        ensure(person && person.name !== self.id, "An account's name could not be looked up.");
        return 'a name is found by its id';
      },
    },
    members: {
      async run() {
        const fix = channel.fixFor('members');
        const readers = fix ? undefined : await platform.people?.whoCanSee(place, [self.id]);
        if (!readers) throw new NotChecked('The bot is not told who is in this channel.', fix);
        ensure(readers.includes(self.id), 'The bot is not among those who can see the channel.');
        return 'who can see the channel is known';
      },
    },
  };
  const postToRead = async (view: View, id?: string): Promise<TestPost> => {
    needReading();
    return postAside(view, id);
  };
  return [
    ...Object.entries(checks).map(([name, check]) => ({ name, ...check })),
    ...channel.ownChecks(postToRead, ids),
  ];
}
