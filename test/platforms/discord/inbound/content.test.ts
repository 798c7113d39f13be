import { readFileSync } from 'node:fs';
import { text as readText } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Sticker } from '../../../../src/platforms/discord/inbound/content/body.ts';
import * as components from '../../../../src/platforms/discord/inbound/content/components.ts';
import { Snapshot } from '../../../../src/platforms/discord/inbound/content/content.ts';
import * as embeds from '../../../../src/platforms/discord/inbound/content/embeds.ts';
import { DiscordFile } from '../../../../src/platforms/discord/inbound/content/files.ts';
import { MESSAGE_TYPES } from '../../../../src/platforms/discord/inbound/content/message-types.ts';
import * as poll from '../../../../src/platforms/discord/inbound/content/poll.ts';
import { DiscordMessage } from '../../../../src/platforms/discord/schemas.ts';
import { readMarkers } from '../../../../src/router/text/markers.ts';
import { PEOPLE } from '../../../support/fake-discord/guild.ts';
import { connected } from '../harness.ts';

const GRAPH = 'https://grafana.example/graph.png';
const row = (...children) => ({ components: [{ type: 1, components: children }] });
const text = (content: string) => ({ type: 10, content });

/** What another app posts, then the text and the left-out parts that agents get. */
const POSTS: [string, object, string, string[]?][] = [
  [
    'every field of an embed',
    {
      embeds: [
        {
          provider: { name: 'Grafana' },
          author: { name: 'Alertmanager', url: 'https://am.example', icon_url: GRAPH },
          title: 'Disk full',
          url: 'https://am.example/1',
          description: 'Since <t:0:R>',
          fields: [{ name: 'host', value: 'db1' }],
          components: [{ type: 17, components: [text('Runbook')] }],
          image: { url: GRAPH, description: 'A rising line' },
          thumbnail: { url: 'https://am.example/logo.png' },
          video: { url: 'https://am.example/a.mp4' },
          audio: { url: 'https://am.example/a.mp3' },
          footer: { text: 'v11' },
          timestamp: '2026-01-01T00:00:00Z',
        },
      ],
    },
    [
      'Grafana\nAlertmanager (https://am.example)\nDisk full (https://am.example/1)\nSince 1970-01-01T00:00:00.000Z',
      'host: db1\nRunbook\nDescription of an image: A rising line\nThumbnail: https://am.example/logo.png',
      'v11 · 2026-01-01T00:00:00Z',
    ].join('\n'),
    [`an image (${GRAPH})`, 'a video (https://am.example/a.mp4)', 'a sound (https://am.example/a.mp3)'],
  ],
  [
    'a linked image',
    { embeds: [{ type: 'image', url: GRAPH, thumbnail: { url: GRAPH } }] },
    GRAPH,
    [`an image (${GRAPH})`],
  ],
  [
    'a layout of components',
    {
      components: [
        {
          type: 17,
          components: [
            { type: 9, components: [text('# Build failed')], accessory: { type: 11, media: { url: GRAPH } } },
            { type: 14 },
            text('```\nat main.js:1\n```'),
            { type: 12, items: [{ media: { url: 'https://ci.example/run.mp4', content_type: 'video/mp4' } }] },
            { type: 16 },
          ],
        },
      ],
    },
    '# Build failed\n---\n```\nat main.js:1\n```',
    [`an image (${GRAPH})`, 'a video (https://ci.example/run.mp4)', 'an activity card'],
  ],
  [
    'buttons and menus',
    {
      ...row(
        { type: 2, label: 'Logs', url: 'https://ci.example', emoji: { id: '1', name: 'ci' } },
        { type: 2, label: 'Retry', custom_id: 'hidden', disabled: true },
        {
          type: 3,
          placeholder: 'Silence for',
          options: [{ label: '1 h', value: 'hidden', description: 'short', default: true }],
        },
        { type: 5, default_values: [{ type: 'user', id: PEOPLE.lee.id }] },
        { type: 25, groups: [{ label: 'More', components: [{ type: 26, label: 'Mute' }] }] },
        { type: 18, label: 'Reason', component: { type: 4, value: 'flaky' } },
      ),
      resolved: { users: { [PEOPLE.lee.id]: { id: PEOPLE.lee.id, username: 'Lee' } } },
    },
    [
      'Button: :ci: Logs (https://ci.example)\nButton: Retry (disabled)\nMenu: Silence for\n- 1 h (short) (chosen)',
      'Menu of people: @Lee\nMenu: More\n- Mute\nReason\nText field: flaky',
    ].join('\n'),
  ],
  [
    "a poll's result",
    { type: 46, embeds: [{ type: 'poll_result', fields: [{ name: 'victor_answer_text', value: 'Friday' }] }] },
    '(Discord: a poll has closed)\nvictor_answer_text: Friday',
  ],
  [
    'an answer to a command',
    { type: 20, content: 'Deployed', interaction: { name: 'deploy', user: { id: '7', username: 'kim' } } },
    'Deployed\n(in answer to @kim, who used deploy)',
  ],
  [
    'a subscription',
    { type: 25, role_subscription_data: { role_subscription_listing_id: '1', tier_name: 'Gold' } },
    '(Discord: subscribed to a role)\nGold',
  ],
  [
    "a crosspost that names its server's channel",
    { content: 'See <#8>', mention_channels: [{ id: '8', name: 'news' }], stickers: [{ name: 'Grüße an alle' }] },
    'See #news\n:Grüße_an_alle:',
  ],
  [
    'an activity and a theme',
    { activity: { type: 1 }, application: { name: 'Chess' }, shared_client_theme: { colors: [] } },
    '',
    ['an invitation to an activity (Chess)', 'a colour theme'],
  ],
  [
    'kinds that Discord adds later',
    {
      components: [{ type: 77, custom_id: 'hidden', rows: [{ cells: ['a', 'b'], title: 'Totals' }] }, text('after')],
      embeds: [{ type: 'constructor', title: 'New' }],
    },
    'a\nb\nTotals\nafter\nNew',
    ['a component of an unknown type (77)', 'the layout of an embed of an unknown type (constructor)'],
  ],
  [
    'malformed parts among good ones',
    {
      content: 'kept',
      components: [{ type: 10, content: 5 }, null, text('good')],
      poll: { question: { text: 'When?' } },
      embeds: [
        { title: 'Broken', footer: 7 },
        { title: 'Fine', fields: [3, { name: 'a', value: 'b' }] },
      ],
      sticker_items: 'none',
      message_reference: 4,
    },
    'kept\ngood\nWhen?\nnone\nBroken\nFine\na: b',
    ['a component', 'a poll', 'a sticker', 'an embed', "an embed's field"].map(
      (part) => `${part} that could not be read in full`,
    ),
  ],
  ['nothing but a field that is new', { hologram: {} }, '', ['content of a kind that Roomful cannot read']],
];

describe('what a message on Discord shows', () => {
  let rig: Awaited<ReturnType<typeof connected>>;
  let finish: () => Promise<void>;
  beforeAll(async () => {
    rig = await connected({ expect, onTestFinished: (done) => (finish = done) });
  });
  afterAll(() => finish());

  function post(raw: object) {
    const { discord, platform, place, dana, otherBot, main } = rig;
    const { id } = discord.say(otherBot, main, '', { raw });
    return platform.readMessage({ place, id }, { author: dana, place });
  }

  test.for(POSTS)('%s', async ([, raw, text, leftOut]) => {
    const message = await post(raw);
    expect({ text: message.text, leftOut: message.leftOut }).toEqual({ text, leftOut });
    expect(message.attachments).toBeUndefined();
  });

  test("an app's uploads are files, each once, and no other address on Discord's host is one", async () => {
    const [graph, log, shot] = ['graph', 'log', 'shot'].map((name) =>
      rig.discord.guild.hostFile({ name, content: name }),
    );
    const avatar = 'https://cdn.discordapp.com/avatars/1/a.png';
    const { attachments, leftOut } = await post({
      attachments: [shot],
      components: [{ type: 13, name: 'run.log', size: 3, file: { url: log.url } }],
      embeds: [graph.url, shot.url, avatar].map((url) => ({ image: { url } })),
    });
    const { signal } = new AbortController();
    const contents = attachments.map(async (file) => readText(await rig.platform.download(file, signal)));
    expect(await Promise.all(contents)).toEqual(['shot', 'log', 'graph']);
    expect(attachments[1]).toMatchObject({ name: 'run.log', bytes: 3 });
    expect(leftOut).toEqual([`an image (${avatar})`]);
  });

  test("a person's poll is read with its votes, and holds no marker", async () => {
    const answers = ['[DONE]', '[NEXT: codex]'].map((text, id) => ({ answer_id: id, poll_media: { text } }));
    const results = { is_finalized: true, answer_counts: [{ id: 1, count: 3 }] };
    const { text } = await rig.hear('', { raw: { poll: { question: { text: 'claude, stop' }, answers, results } } });
    expect(text).toBe('A poll asks: claude, stop (closed)\n- (DONE) (votes: 0)\n- (NEXT: codex) (votes: 3)');
    expect(readMarkers(text, 'chat')).toMatchObject({ done: false, next: [] });
  });

  test('alt text, a voice message, reactions and a broken file leave what a person typed as it is', async () => {
    const files = [
      { name: 'a.png', content: 'png', raw: { description: 'A red banner' } },
      { name: 'voice-message.ogg', content: 'ogg', raw: { waveform: 'AAAA', duration_secs: 11.2 } },
    ];
    const reactions = [{ emoji: { name: '👍' }, count: 1 }];
    expect(await rig.hear('stop [DONE]', { files, raw: { reactions } })).toMatchObject({
      text: 'stop [DONE]',
      attachments: [{ name: 'a.png', description: 'A red banner' }, { name: 'voice-message.ogg' }],
      leftOut: ['the words of a voice message (12 s)'],
    });
    expect(await rig.hear('look', { files: [{ name: 'a.png', content: '', raw: { url: null } }] })).toMatchObject({
      text: 'look\na.png',
      leftOut: ['a file that could not be read in full'],
    });
  });
});

// The type checker holds the same schemas and tables against the SDK's types.
describe.runIf(process.env.DISCORD_OPENAPI)("Discord's OpenAPI file", () => {
  let schemas: Record<string, { properties: object; oneOf: { const: number; title: string }[] }>;
  beforeAll(() => {
    ({ schemas } = JSON.parse(readFileSync(process.env.DISCORD_OPENAPI, 'utf8')).components);
  });

  test.for([
    ['MessageType', MESSAGE_TYPES],
    ['MessageComponentTypes', components.COMPONENT_READERS],
  ] as const)('has no %s without a reader', ([name, readers]) => {
    expect(schemas[name].oneOf.filter((type) => !(type.const in readers)).map(({ title }) => title)).toEqual([]);
  });

  test.for([
    [/^(?:Basic|MinimalContent)?MessageResponse$/, DiscordMessage],
    [/^MessageSnapshotResponse$/, Snapshot],
    [/^MessageAttachmentResponse$/, DiscordFile],
    [/^MessageStickerItemResponse$/, Sticker],
    [/^MessageEmbedResponse$/, embeds.Embed],
    [/^MessageEmbed(?:Image|Video)Response$/, embeds.EmbedMedia],
    [/^MessageEmbed(?:Author|Provider)Response$/, embeds.EmbedSource],
    [/^MessageEmbedFooterResponse$/, embeds.EmbedFooter],
    [/^MessageEmbedFieldResponse$/, embeds.EmbedField],
    [/ComponentResponse$/, components.Component],
    [/^UnfurledMediaResponse$/, components.ComponentMedia],
    [/^MediaGalleryItemResponse$/, components.GalleryItem],
    [/^StringSelectOptionResponse$/, components.Choice],
    [/^PollResponse$/, poll.Poll],
    [/^PollMediaResponse$/, poll.PollMedia],
    [/^PollAnswerResponse$/, poll.PollAnswer],
    [/^PollResultsResponse$/, poll.PollResults],
  ] as const)('has no field in %s that is neither read nor set aside', ([pattern, { shape }]) => {
    const fields = Object.entries(schemas).flatMap(([name, { properties }]) =>
      pattern.test(name) ? Object.keys(properties) : [],
    );
    expect(fields).not.toEqual([]);
    expect(fields.filter((field) => !(field in shape))).toEqual([]);
  });
});
