import fc from 'fast-check';
import { expect } from 'vitest';
import { DeliveryError } from '../../../../src/platforms/platform.ts';
import { notice } from '../../../../src/router/model/views.ts';
import { reply, test } from '../harness.ts';

const TAGS = '<!channel> <!here|here> <!everyone> <@U0LEE0002> <!subteam^S123> @here @channel @everyone';
const APPROVE = [{ label: 'Approve', action: 'yes' }];

test("a reply appears under the agent's name and avatar, and pings only who is named", async ({ rig }) => {
  const { slack, show, dana } = rig;
  expect(await show(reply('**Fix** it here?', { avatar: ':hammer:', footer: '41 s', ping: [dana] }))).toMatchObject([
    { name: 'claude', avatar: ':hammer:', text: 'Fix it here?\n→ @Dana 41 s' },
  ]);
  await show(reply('Hi', { avatar: 'https://a.test/me.png' }));
  expect(slack.calls('post')[1].args).toMatchObject({ icon_url: 'https://a.test/me.png' });
  expect(slack.pings).toEqual([dana.id]);
});

test('code is unchanged, and links, tables, angle brackets and ampersands stay readable', async ({ rig }) => {
  const plain = 'if (a < b && !channel) vec![1]; // <div> &amp; ![x](y)';
  const risky = `<!DOCTYPE html>\n  echo "${TAGS}"`;
  const table = '| a | b |\n|---|---|\n| 1 | 2 |';
  const prose = 'Vec<String> & `Map<K, V>` in [docs](https://a.test/?a=1&b=2) or <https://b.test>';
  const [seen] = await rig.show(
    reply(`${prose}\n\n${table}\n\n\`\`\`rs\n${plain}\n\`\`\`\n\n~~~\n${risky}\n~~~\n\n    List<T> x`),
  );
  expect(seen.code).toEqual([plain, risky, 'List<T> x']);
  expect(seen.text).toContain(`Vec<String> & Map<K, V> in docs or https://b.test\n${table}`);
  expect(rig.slack.calls('post')[0].args.blocks[0].text).toContain('[docs](https://a.test/?a=1&b=2)');
  expect(rig.slack.pings).toEqual([]);
});

test('an image becomes a link that Slack does not fetch', async ({ rig: { slack, show } }) => {
  const [seen] = await show(reply('![chart](https://a.test/1) ![](https://a.test/2) ![r]\n\n[r]: https://a.test/3'));
  expect(seen.text).toContain('chart image !r');
  expect(slack.calls('post')[0].args).toMatchObject({ unfurl_links: 'false', unfurl_media: 'false' });
});

test('no mix of Markdown and tags pings anyone or loads an image', async ({ rig: { slack, show } }) => {
  const pieces = [
    '<',
    '\\<',
    '&lt;',
    '!',
    '\\!',
    '&#33;',
    '@',
    '&#64;',
    'here',
    'channel>',
    '<@',
    'U0LEE0002>',
    '`',
    '```',
    '\n',
    '\n\n',
    '    ',
    '> ',
    '- ',
    '*',
    ' ',
    '\\',
    '![a](http://a.test)',
    '[',
    ']',
  ];
  const texts = fc.sample(fc.array(fc.constantFrom(...pieces), { minLength: 4, maxLength: 30, size: 'max' }), {
    seed: 3,
    numRuns: 150,
  });
  for (const text of texts) {
    await show(reply(text.join('')));
    expect([...slack.pings, ...slack.violations], text.join('')).toEqual([]);
  }
});

test('tags ping nobody from a footer, a bot message, an edit, a private reply or a plain post', async ({ rig }) => {
  const { slack, platform, place, show, dana } = rig;
  const panel = { kind: 'question' as const, title: TAGS, text: `${TAGS} \`${TAGS}\``, code: TAGS, buttons: APPROVE };
  for (const refused of ['nothing', 'markdown', 'rich_text', 'section']) {
    slack.refuseBlocks(refused);
    const [answer] = await show(reply(`${TAGS} \`${TAGS}\``, { footer: TAGS }));
    const [question] = await show(panel);
    await platform.edit(place, question.id, { ...panel, ping: [dana] });
    await platform.postPrivately(place, dana, panel);
    for (const { text } of [answer, question, slack.privateReplies(dana).at(-1)]) expect(text).toContain(TAGS);
  }
  expect(slack.pings).toEqual([]);
});

test.for<[string, number]>([
  ['word ', 3],
  ['<a', 6],
  ['&', 15],
  ['`a` ', 3],
  ['\n```\n@here\n```\n', 3],
])('a long reply of %j arrives whole, in %i parts', async ([unit, parts], { rig }) => {
  const count = Math.ceil(9000 / unit.length);
  const seen = await rig.show(reply(unit.repeat(count), { footer: 'the end' }));
  const shown = seen.map(({ text }) => text).join('');
  expect(shown.replace(/[\s`]/g, '')).toBe(`${unit.repeat(count)}theend`.replace(/[\s`]/g, ''));
  expect(seen.map(({ name }) => name)).toEqual(Array(parts).fill('claude'));
});

test('a question shows all of a long command, with the buttons last and one ping', async ({ rig }) => {
  const code = `echo '\`\`\`' *a* <b> &amp;\n${'rm -rf build 🎉\n'.repeat(600)}done`;
  const seen = await rig.show({
    kind: 'question',
    text: 'codex wants to run',
    code,
    ping: [rig.dana],
    buttons: APPROVE,
  });
  expect(seen.flatMap((message) => message.code).join('')).toBe(code);
  expect(seen.map(({ buttons }) => buttons)).toEqual([[], [], [], ['Approve']]);
  expect(seen[0].text).toMatch(/^@Dana codex wants to run\necho/);
  expect(rig.slack.pings).toEqual([rig.dana.id]);
});

test.for(['&', '`a`b', '🎉'])('a card of %j stays one message however long it grows', async (unit, { rig }) => {
  const { slack, platform, place, show, main } = rig;
  const long = { kind: 'card' as const, title: unit.repeat(500), text: `first${unit.repeat(9000)}last` };
  const [card, ...more] = await show({ ...long, buttons: APPROVE });
  await platform.edit(place, card.id, long);
  expect(more).toEqual([]);
  expect(slack.messages(main)).toMatchObject([
    { text: expect.stringMatching(/first.*….*last$/), buttons: [], edits: 1 },
  ]);
});

test('what Slack refuses is given up, and the reply still lands under a name', async ({ rig: { slack, show } }) => {
  const view = reply('Hello', { avatar: ':x:', footer: '3 s' });
  slack.refuseAvatar(':x:');
  expect(await show(view)).toMatchObject([{ name: 'claude', avatar: undefined, text: 'Hello\n3 s' }]);
  slack.refuseName('claude');
  expect(await show(view)).toMatchObject([{ name: 'Roomful', text: 'claude\nHello\n3 s' }]);
  slack.refuseBlocks('markdown');
  expect(await show(view)).toMatchObject([{ name: 'Roomful', text: 'claude:\nHello\n3 s' }]);
  expect(await show({ ...view, name: 'codex', avatar: ':y:' })).toMatchObject([{ name: 'codex', avatar: ':y:' }]);
});

test('a post that is throttled while falling back goes on from where it was', async ({ rig }) => {
  const { slack, platform, place, main } = rig;
  slack.refuseName('claude');
  slack.fail('post', 'throttle', { containing: 'claude:' });
  await expect(platform.post(place, reply('Hello'), 'id')).rejects.toMatchObject({ kind: 'throttled' });
  await platform.post(place, reply('Hello'), 'id');
  expect(slack.calls('post').map(({ args }) => args.username)).toEqual(['claude', undefined, undefined]);
  expect(slack.messages(main)).toMatchObject([{ text: 'claude\nHello' }]);
});

test('a question keeps its buttons if Slack refuses rich text', async ({ rig: { slack, show } }) => {
  slack.refuseBlocks('rich_text');
  expect(await show({ kind: 'question', text: 'Run?', code: 'ls', buttons: APPROVE })).toMatchObject([
    { text: 'Run?\nls', buttons: ['Approve'] },
  ]);
});

test('an empty reply still posts', async ({ rig: { show } }) => {
  expect(await show(reply(' \n', { footer: '→ codex' }))).toMatchObject([{ name: 'claude', text: '→ codex' }]);
  expect(await show(reply(''))).toMatchObject([{ name: 'claude', text: '(no text)' }]);
});

test.for([
  ['throttle', { kind: 'throttled', retryAfterMs: 7000 }],
  [{ error: 'ratelimited' }, { kind: 'throttled', retryAfterMs: 5000 }],
  ['crash', { kind: 'unclear' }],
  ['lost', { kind: 'unclear' }],
  [{ error: 'internal_error' }, { kind: 'unclear' }],
  [{ error: '<html>Bad gateway</html>' }, { kind: 'unclear' }],
  [{ error: 'is_archived' }, { kind: 'refused', message: 'Slack refused (is_archived)' }],
] as const)('%j is reported after a single attempt', async ([fault, expected], { rig }) => {
  rig.slack.fail('post', fault, { retryAfter: 7 });
  const error = await rig.show(reply('Hello')).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DeliveryError);
  expect(error).toMatchObject(expected);
  expect(rig.slack.calls('post')).toHaveLength(1);
});

test('a post whose response was lost is found, and one that never landed is not', async ({ rig }) => {
  const { slack, platform, clock, place, dana, main } = rig;
  const thread = { ...place, thread: slack.say(dana, main, 'job').id };
  for (const where of [place, thread]) {
    const since = clock.now() + 30_000;
    slack.fail('post', 'lost');
    await expect(platform.post(where, reply('Hello'), 'landed')).rejects.toThrow(DeliveryError);
    const { id } = slack.messages(main).at(-1);
    for (let count = 0; count < 120; count++) slack.say(dana, main, 'chatter', { thread: where.thread });
    expect(await platform.find(where, reply('Hello'), 'landed', since)).toBe(id);
    expect(await platform.find(where, reply('Hello'), 'other', since)).toBeUndefined();
  }
});

test('reacting or removing twice is harmless', async ({ rig: { slack, platform, place, show, dana, main } }) => {
  const said = slack.say(dana, main, 'hi');
  const [progress] = await show({ kind: 'progress', text: 'claude is working' });
  for (let count = 0; count < 2; count++) {
    await platform.react(place, said.id);
    await platform.remove(place, progress.id);
  }
  expect(slack.messages(main)).toMatchObject([{ text: 'hi', reactions: ['eyes'] }]);
});

test("the stated pace stays inside Slack's limits", async ({ rig: { slack, platform, clock, place, main } }) => {
  const run = async ({ burst, everyMs }, act) => {
    for (let count = 0; count < 60; count++) {
      if (count >= burst) clock.advance(everyMs);
      await act(count);
    }
  };
  await run(platform.pace.post, (count) => platform.post(place, notice('a'), `post-${count}`));
  const [{ id }] = slack.messages(main);
  await run(platform.pace.edit, () => platform.edit(place, id, notice('b')));
  expect(slack.messages(main)[0].edits).toBe(60);
});
