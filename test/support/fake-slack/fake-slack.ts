import { type Clock, systemClock } from '../../../src/base/clock.ts';
import type { Attached } from '../attached.ts';
import { type Certificate, listen } from '../loopback.ts';
import { encodeTyped } from './content.ts';
import { hostFile } from './files.ts';
import { createHttp, type Fault, TOKENS } from './http.ts';
import { permalink, TEAM, unfurl } from './sharing.ts';
import { createSockets } from './socket.ts';
import { BOT, CHANNELS, PEOPLE, Workspace } from './workspace.ts';

export type FakeSlack = Awaited<ReturnType<typeof startFakeSlack>>;

interface Someone {
  id: string;
  name: string;
  botId?: string;
}

/** A message as a reader saw it at one moment. An old one can still be clicked, as on a stale screen. */
export interface Seen {
  id: string;
  channel: string;
  thread?: string;
  /** The name it appears under: a person, an agent or `Roomful`. */
  name: string;
  avatar?: string;
  /** Posted by the bot under test, under whichever name. */
  ours: boolean;
  /** All that a reader sees, as plain text: title, body, code and small print. */
  text: string;
  /** Its code blocks, exactly. */
  code: string[];
  buttons: string[];
  files: { name: string; content: Buffer }[];
  reactions: string[];
  edits: number;
}

/** What a test calls an operation, and Slack's method for it. */
const OPERATIONS = {
  connect: 'apps.connections.open',
  login: 'auth.test',
  post: 'chat.postMessage',
  edit: 'chat.update',
  remove: 'chat.delete',
  react: 'reactions.add',
  privateReply: 'chat.postEphemeral',
  respond: 'response_url',
  history: 'conversations.history',
  replies: 'conversations.replies',
  name: 'users.info',
  group: 'usergroups.users.list',
  members: 'conversations.members',
  channelInfo: 'conversations.info',
  fileInfo: 'files.info',
  openDirect: 'conversations.open',
  openModal: 'views.open',
  upload: 'files.completeUploadExternal',
  /** It can be held and counted. To make one fail, attach a `broken` file. */
  download: 'files-pri',
};
type Operation = keyof typeof OPERATIONS;

/** A strict Slack on loopback. Rate limits, retries and message times follow `clock`. */
export async function startFakeSlack({ clock = systemClock, tls }: { clock?: Clock; tls?: Certificate } = {}) {
  const { server, origin } = await listen(tls);
  const violations: string[] = [];
  const sockets = createSockets(server, clock, violations);
  const slack = new Workspace(clock, sockets, violations, origin);
  const http = createHttp(slack, origin);
  server.on('request', (request, response) => {
    http.handle(request, response).catch((error) => {
      // A bot that is killed leaves half a request.
      if (request.complete) violations.push(`The fake could not handle ${request.url}: ${error.stack}`);
      response.destroy();
    });
  });

  const shown = new WeakMap();
  const sources = new WeakMap<Seen, { raw; buttons; person?: string }>();
  function see({ channel, raw, reactions, edits, person }): Seen {
    // Others may post any block, and only those that the bot sends can be read here.
    const blocks = raw.bot_id === BOT.botId ? (raw.blocks ?? []) : [];
    if (!shown.has(raw)) shown.set(raw, slack.read({ text: raw.text, blocks }));
    const buttons = (raw.blocks ?? [])
      .filter((block) => block?.type === 'actions')
      .flatMap(({ elements, block_id }) => elements.map((button) => ({ ...button, block_id })))
      .filter(({ type }) => type === 'button');
    const seen = {
      id: raw.ts,
      channel,
      thread: raw.thread_ts === raw.ts ? undefined : raw.thread_ts,
      name: raw.username ?? (slack.personOf(raw.user) ?? BOT).name,
      avatar: raw.avatar,
      ours: raw.bot_id === BOT.botId,
      text: shown.get(raw).text,
      code: shown.get(raw).code,
      buttons: buttons.map(({ text }) => text.text),
      files: (raw.files ?? []).map(({ id, name }) => ({ name, content: slack.files.get(id)?.content })),
      reactions: [...reactions],
      edits,
    };
    sources.set(seen, { raw, buttons, person });
    return seen;
  }

  /** `text` is as typed. `raw` sets fields of the event as Slack would send them. */
  function say(
    person: Someone,
    channel: string,
    text: string,
    options: { thread?: string; files?: Attached[]; raw?: object } = {},
  ) {
    const { thread, files, raw } = options;
    return see(
      slack.add(channel, {
        user: person.id,
        text: encodeTyped(text),
        thread_ts: thread,
        ...(person.botId && { bot_id: person.botId, bot_profile: { name: person.name } }),
        ...(files && { subtype: 'file_share', files: files.map((file) => hostFile(slack, file)) }),
        ...raw,
      }),
    );
  }

  return {
    platform: 'slack',
    env: { SLACK_BOT_TOKEN: TOKENS.bot, SLACK_APP_TOKEN: TOKENS.app, SLACK_API_URL: `${origin}/api/` },
    /** The most characters that one of the bot's messages may hold. */
    longest: 4000,
    people: PEOPLE,
    channels: CHANNELS,
    /** Everyone who was notified, in order: a person's id, or `@here` and the like. */
    pings: slack.pings,
    /** Whatever the bot did that Slack forbids. A test should end with none. */
    violations,
    /** Every HTTP request, with its raw `body` and decoded `args`. */
    requests: http.requests,
    /** The workspace's state, for what only Slack has. */
    workspace: slack,
    calls: (operation: Operation) => http.requests.filter(({ method }) => method === OPERATIONS[operation]),

    /** A mention, for use in `say` or `command`. Of the bot, if nobody is given. */
    mention: (person: Someone = BOT) => `<@${person.id}>`,

    say,
    /** Forwards an earlier message, with `text` as the comment. */
    forward(
      person: Someone,
      channel: string,
      original: Seen,
      { text = '', thread }: { text?: string; thread?: string } = {},
    ) {
      const shared = { ...unfurl(slack, slack.lookUp(original.channel, original.id)), is_share: true };
      return say(person, channel, text, { thread, raw: { attachments: [shared] } });
    },
    /** A message's permalink, for use in `say`. */
    linkTo: ({ channel, id }: Seen) => permalink(channel, slack.lookUp(channel, id).raw),
    /** Its author edits a message. `raw` sets other fields. */
    edit({ channel, id }: Seen, text: string, raw: object = {}) {
      const message = slack.lookUp(channel, id);
      const edited = { user: message.raw.user, ts: slack.nextTs() };
      return slack.change(message, { text: encodeTyped(text), edited, ...raw });
    },
    /** Its author deletes a message. */
    remove: ({ channel, id }: Seen) => slack.remove(slack.lookUp(channel, id)),
    /** Makes a user group of these people, and returns its id. */
    group(...people: Someone[]) {
      const group = `S0GROUP0${slack.groups.size}`;
      slack.groups.set(
        group,
        people.map(({ id }) => id),
      );
      return group;
    },
    /** Takes someone out of a group. */
    ungroup: (group: string, person: Someone) =>
      void slack.groups.set(
        group,
        slack.groups.get(group).filter((id) => id !== person.id),
      ),
    /** Takes someone out of a channel, or lets them back in. Everyone starts in every channel. */
    exclude: (channel: string, person: Someone) => void slack.excluded.add(`${channel}/${person.id}`),
    include: (channel: string, person: Someone) => void slack.excluded.delete(`${channel}/${person.id}`),
    /** The id of a person's conversation with the bot. */
    directChannel: (person: Someone) => slack.directWith(person.id),
    /** The bot can no longer start a conversation with this person, or can again. */
    blockDirect: (person: Someone, blocked = true) => void slack.takesNoDirect[blocked ? 'add' : 'delete'](person.id),
    /** Slack adds a link preview to a message: of the message `linked`, or else of a web page. */
    preview({ channel, id }: Seen, linked?: Seen) {
      const page = { title: 'A page', from_url: 'https://example.com/page', service_name: 'Example' };
      const attachment = linked ? unfurl(slack, slack.lookUp(linked.channel, linked.id)) : page;
      return slack.change(slack.lookUp(channel, id), { attachments: [attachment] });
    },
    /** Makes someone a guest of the workspace, or a member of another organisation. */
    makeGuest: (person: Someone) => void slack.accounts.set(person.id, { is_restricted: true }),
    makeExternal: (person: Someone) => void slack.accounts.set(person.id, { team_id: 'T0OTHER' }),
    /** Delivers a message's event once more. */
    repeat: ({ channel, id }: Seen) => slack.emit(channel, slack.lookUp(channel, id).raw),

    command(person: Someone, channel: string, line: string) {
      const [, command, text] = /^(\S+) ?([^]*)$/.exec(line);
      const spec = slack.manifest.features.slash_commands.find((item) => item.command === command);
      if (!spec || !slack.scopes.has('commands')) throw new Error(`The app has no command ${command}`);
      const id = slack.nextTs();
      sockets.request(id, 'slash_commands', {
        command,
        text: spec.should_escape ? encodeTyped(text) : text,
        team_id: 'T0TEAM',
        channel_id: channel,
        user_id: person.id,
        trigger_id: id,
        response_url: http.responseUrl(channel, person.id, false),
      });
      return { id };
    },

    /** Chooses "Ask the agents" in a message's menu. */
    askAbout(person: Someone, { channel, id: ts }: Seen) {
      const shortcut = slack.manifest.features.shortcuts?.find(({ type }) => type === 'message');
      if (!shortcut || !slack.scopes.has('commands')) throw new Error('The app has no message shortcut');
      const id = slack.nextTs();
      sockets.request(id, 'interactive', {
        type: 'message_action',
        callback_id: shortcut.callback_id,
        team: { id: TEAM.id, domain: TEAM.domain },
        user: { id: person.id },
        channel: { id: channel },
        message_ts: ts,
        message: slack.lookUp(channel, ts).raw,
        action_ts: id,
        trigger_id: id,
        response_url: http.responseUrl(channel, person.id, false),
      });
      return { id };
    },

    /** `message` comes from `messages` or `privateReplies`. */
    click(person: Someone, message: Seen, label: string) {
      const { raw, buttons, person: only } = sources.get(message);
      const button = buttons.find(({ text }) => text.text === label);
      if (!button) throw new Error(`No button "${label}" among [${message.buttons.join(', ')}] on: ${message.text}`);
      if ((only && only !== person.id) || slack.excluded.has(`${message.channel}/${person.id}`))
        throw new Error(`${person.name} cannot see that message`);
      if (!slack.manifest.settings.interactivity.is_enabled) throw new Error('The app takes no clicks');
      const id = slack.nextTs();
      slack.modals.addTrigger(id, person.id);
      sockets.request(id, 'interactive', {
        type: 'block_actions',
        team: { id: 'T0TEAM' },
        user: { id: person.id },
        channel: { id: message.channel },
        container: {
          type: 'message',
          message_ts: message.id,
          channel_id: message.channel,
          is_ephemeral: Boolean(only),
        },
        ...(!only && { message: raw }),
        trigger_id: id,
        response_url: http.responseUrl(message.channel, person.id, true),
        actions: [{ ...button, action_ts: id }],
      });
      return { id };
    },

    /** The modal that this person has open: its `title`, `label` and `hint`. */
    modal: (person: Someone) => slack.modals.shownTo(person.id),
    submit(person: Someone, text: string) {
      const id = slack.nextTs();
      sockets.request(id, 'interactive', slack.modals.submit(person.id, text, id));
      return { id };
    },
    dismiss: (person: Someone) => slack.modals.close(person.id),
    expireTriggers: () => slack.modals.expireTriggers(),

    /** Everyone's messages, oldest first, threads included. `thread` keeps one thread's replies; `null` keeps none. */
    messages(channel: string, { thread }: { thread?: string | null } = {}) {
      const all = slack.messages.filter((message) => message.channel === channel).map(see);
      return thread === undefined ? all : all.filter((message) => (message.thread ?? null) === thread);
    },
    /** What only this person was shown: ephemeral posts, and answers to commands and clicks. */
    privateReplies: (person: Someone) =>
      slack.privateReplies.filter((privateReply) => privateReply.person === person.id).map(see),
    /** Whether the bot has acknowledged, by now, what `say`, `command` or `click` returned. */
    acked: ({ id }: { id: string }) => sockets.acked.has(id),

    /** Makes the next calls fail; with `containing`, only those that hold that text. `retryAfter` is in seconds. */
    fail(operation: Operation, fault: Fault, { times = 1, retryAfter = 1, containing = '' } = {}) {
      http.faults.push({
        method: OPERATIONS[operation],
        fault,
        times,
        retryAfter,
        when: (sent) => sent.includes(containing),
      });
    },
    /** Leaves calls unanswered until the returned function is called. */
    hold(operation: Operation) {
      let release: () => void;
      http.holds.set(OPERATIONS[operation], new Promise((resolve) => (release = resolve)));
      return release;
    },
    refuseName: (name: string) => void slack.refusedNames.add(name),
    refuseAvatar: (avatar: string) => void slack.refusedAvatars.add(avatar),
    refuseBlocks: (type: string) => void slack.refusedBlocks.add(type),
    removeScope: (scope: string) => void slack.scopes.delete(scope),
    /** Slack still gives out a socket's address, with a warning, but sends no events there. */
    turnOffSocketMode: () => void (slack.manifest.settings.socket_mode_enabled = false),
    revoke: (token: 'bot' | 'app') => void http.revoked.add(TOKENS[token]),
    /** Makes one more public channel that the bot is in, and returns its id. */
    addChannel(kind = 'channels') {
      const channel = `C0MORE${Object.keys(slack.kinds).length}`;
      slack.kinds[channel] = kind;
      slack.joined.add(channel);
      return channel;
    },
    /** With `by`, the channel also gets Slack's line that the bot has joined. */
    invite(channel: string, by?: Someone) {
      slack.joined.add(channel);
      const line = { subtype: 'channel_join', user: BOT.id, text: `<@${BOT.id}> has joined the channel` };
      return by && see(slack.add(channel, { ...line, inviter: by.id }));
    },
    kick: (channel: string) => void slack.joined.delete(channel),

    /** How many sockets are open now, and how many ever were. */
    sockets: () => sockets.count(),
    connections: () => sockets.state.opened,
    dropSocket: () => sockets.drop(),
    /** The open socket stays open, but carries nothing and answers no ping. */
    silenceSocket: () => sockets.silence(),
    disconnect: (reason = 'refresh_requested') => sockets.disconnect(reason),
    /** Counts another program's connection in the next greeting. */
    addRival: () => ++sockets.state.rivals,

    async close() {
      sockets.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
