import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { TINTS } from '../../../src/router/model/views.ts';
import { until } from '../../support/wait.ts';
import { reply, test } from './harness.ts';

const fetchText = async (platform, attachment) =>
  readText(await platform.download(attachment, new AbortController().signal));

/** A server of this test's own, which records the Authorization header of each request. */
async function serve(answer) {
  const tokens = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { tokens, url: `http://127.0.0.1:${server.address().port}/` };
}

test('only an unnamed snippet is a paste, and a file in a shared channel is looked up', async ({ live }) => {
  const { slack, got, platform, dana, main } = live;
  const files = [
    { name: '', content: 'pasted', paste: true },
    { name: 'app.log', content: 'uploaded' },
    { name: 'shared.log', content: 'shared', raw: { file_access: 'check_file_info' } },
    { name: 'old.log', content: '', raw: { url_private: undefined, url_private_download: undefined } },
  ];
  slack.say(dana, main, '', { files });
  const { attachments } = await until(() => got.messages[0]);
  expect(attachments.map(({ paste }) => ({ paste }))).toEqual([{ paste: true }, {}, {}, {}]);
  expect(await fetchText(platform, attachments[2])).toBe('shared');
  await expect(fetchText(platform, attachments[3])).rejects.toThrow('is not available from Slack');
});

test("the token goes only to Slack's file host, also after a redirect", async ({
  rig: { slack, platform, create },
}) => {
  const elsewhere = await serve((response) => response.end('content'));
  await expect(fetchText(platform, { url: elsewhere.url, bytes: 7 })).rejects.toThrow('is stored outside Slack');
  expect(elsewhere.tokens).toEqual([]);
  const host = await serve((response) => response.writeHead(302, { location: elsewhere.url }).end());
  expect(await fetchText(create({ apiUrl: `${host.url}api/` }), { url: host.url, bytes: 7 })).toBe('content');
  expect([host.tokens, elsewhere.tokens]).toEqual([[`Bearer ${slack.env.SLACK_BOT_TOKEN}`], [undefined]]);
});

test.for([5, 5000])('a sign-in page under another type is no file of %i bytes', async (bytes, { rig }) => {
  const { url } = await serve((response) =>
    response.writeHead(200, { 'content-type': 'image/png' }).end('<html>Sign in'),
  );
  await expect(fetchText(rig.create({ apiUrl: `${url}api/` }), { url, bytes })).rejects.toThrow('sign-in page');
});

test("context offers a message's files, and looks up only the newest in a shared channel", async ({ rig }) => {
  const { slack, platform, place, stranger, main } = rig;
  slack.say(stranger, main, 'see', { files: [{ name: 'a.log', content: 'x' }] });
  for (const name of ['1', '2', '3', '4'])
    slack.say(stranger, main, '', { files: [{ name, content: 'x', raw: { file_access: 'check_file_info' } }] });
  expect(await platform.context(place, undefined, 5)).toMatchObject([
    { text: 'see', attachments: [{ name: 'a.log' }] },
    { text: '', leftOut: ['a file in a shared channel'] },
    ...['2', '3', '4'].map((name) => ({ attachments: [{ name }] })),
  ]);
  expect(slack.calls('fileInfo')).toHaveLength(3);
});

test('an upload lands in its thread, pings nobody, and is found by its own id only', async ({ rig }) => {
  const { slack, platform, clock, dana, second } = rig;
  const place = { platform: 'slack', channel: second, thread: slack.say(dana, second, 'here').id };
  const file = { fileName: 'a.txt', content: Buffer.from('a'), caption: 'From <!channel>', from: { name: 'claude' } };
  const first = await platform.upload(place, file, 'one');
  slack.refuseName('claude');
  const unnamed = await platform.upload(place, file, 'two');
  expect(slack.messages(second, { thread: place.thread })).toMatchObject([
    { id: first, name: 'claude', text: 'From <!channel>' },
    { id: unnamed, name: 'Roomful' },
  ]);
  const found = await Promise.all(['one', 'three'].map((id) => platform.find(place, file, id, clock.now())));
  expect([found, slack.pings]).toEqual([[first, undefined], []]);
});

test("edits and deletions arrive, but not edits of another app's posts or the removal of our own", async ({ live }) => {
  const { slack, got, platform, place, show, dana, otherBot, main } = live;
  const message = slack.say(dana, main, 'first');
  slack.edit(slack.say(otherBot, main, 'alert'), 'resolved');
  await platform.remove(place, (await show(reply('ours')))[0].id);
  slack.edit(message, `${slack.mention()} a < b`);
  const removal = slack.remove(message);
  await until(() => slack.acked(removal));
  expect(got.amended).toEqual([
    { channel: place, id: message.id, text: 'a < b' },
    { channel: place, id: message.id, text: undefined },
  ]);
});

test('a group is read once a minute, and admits nobody while it cannot be read', async ({ rig }) => {
  const { slack, platform, clock, place, logs, dana, lee } = rig;
  const group = slack.group(dana, lee);
  const isIn = (person) => platform.inGroup(person, place, ['U0OTHER', '123', group]);
  const [hasDana, hasLee, hasStranger] = await Promise.all([dana, lee, rig.stranger].map(isIn));
  expect({ hasDana, hasLee, hasStranger }).toEqual({ hasDana: true, hasLee: true, hasStranger: false });
  expect(slack.calls('group')).toHaveLength(1);
  slack.ungroup(group, lee);
  clock.sleep(60_000);
  expect(await isIn(lee)).toBe(false);
  clock.step(-3_600_000);
  clock.advance(60_000);
  slack.fail('group', 'crash');
  expect(await isIn(dana)).toBe(false);
  expect(logs.some(({ msg }) => msg.includes(`${group} could not be read`))).toBe(true);
  clock.advance(10_000);
  expect(await isIn(dana)).toBe(true);
});

test('each tint has an avatar of its own, and a configured one outranks it', async ({ rig: { show } }) => {
  const avatars = new Set();
  for (let tint = 0; tint < TINTS; tint++) avatars.add((await show(reply('hi', { tint })))[0].avatar);
  expect([...avatars].filter((avatar) => /^:\w+:$/.test(avatar))).toHaveLength(TINTS);
  expect((await show(reply('hi', { tint: 0, avatar: ':hammer:' })))[0].avatar).toBe(':hammer:');
});
