import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sleep } from '../../../../src/base/clock.ts';
import { toDiscord } from '../../../../src/platforms/discord/outbound/markdown.ts';
import { render } from '../../../../src/platforms/discord/outbound/render.ts';
import { renderEdit, splitForDiscord } from '../../../../src/platforms/discord/outbound/split.ts';
import { Pacer } from '../../../../src/rooms/outbox/pacing.ts';
import { notice, TINTS } from '../../../../src/router/model/views.ts';
import { readContent } from '../../../support/fake-discord/content.ts';
import { EMOJI, PEOPLE } from '../../../support/fake-discord/guild.ts';
import { connected, reply } from '../harness.ts';

describe('drawing for Discord', () => {
  test.each([
    ['a || b || c and `a || b`', 'a \\|\\| b \\|\\| c and `a || b`'],
    ['Vec<T> & a &lt; b, <@1> <#2> </end:3>', 'Vec<T> & a \\< b, \\<@1> \\<#2> \\</end:3>'],
    ['![a chart](https://x.test/a_b.png) [b](https://x.test)', '[a chart](https://x.test/a_b.png) [b](https://x.test)'],
    ['#### Deep\n-# small\n>>> all', '### Deep\n\\-# small\n\\>>> all'],
    ['a ```b``` and a stray ```', 'a `` b `` and a stray \\`\\`\\`'],
    ['~~~ts title="a"\r\nx || y\r\n~~~', '```ts\nx || y\n```\n'],
    ['1. Run:\n   ```sh\n   ls\n   ```\n', '1. Run:\n```sh\nls\n```\n'],
    ['````md\n```js\n````', '```md\n``\u200B`js\n```\n'],
    ['```\n| a |\n|---|\n', '```\n| a |\n|---|\n```\n'],
    [
      '| File | n |\n|:--|--:|\n| `a\\|b` | 5 |\n| **日本** | 120 |\nafter',
      '```\nFile    n\n----  ---\na|b     5\n日本  120\n```\nafter',
    ],
    [
      `a | b\n--|--\none | ${'x'.repeat(80)}\ntwo | https://x.test`,
      `- a: one\n  - b: ${'x'.repeat(80)}\n- a: two\n  - b: https://x.test`,
    ],
  ])('%j', (markdown, drawn) => expect(toDiscord(markdown)).toBe(drawn));

  test('every part of a long table has its head, and no row is lost', () => {
    const rows = Array.from({ length: 300 }, (_, n) => `| row${n} | ${n} |`);
    const parts = splitForDiscord(reply(['| name | n |', '|---|---|', ...rows].join('\n'))).map(
      (part) => render(part).content,
    );
    expect(parts.length).toBeGreaterThan(1);
    for (const part of parts) expect(part).toMatch(/^```\nname +n\n/);
    expect(parts.join().match(/row\d+/g)).toHaveLength(300);
  });

  const pieces = [
    '`',
    '```',
    '~~~',
    '\n',
    '\n\n',
    '*',
    '||',
    '|',
    '-|-',
    '> ',
    '- ',
    '\\',
    ' ',
    '😀',
    '<@1>',
    '_',
    '#',
    'é',
  ];
  const texts = fc
    .array(fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(1, 1, 1, 2, 40, 700)), { maxLength: 40 })
    .map((runs) => runs.map(([piece, times]) => piece.repeat(times)).join(''));
  const ping = [PEOPLE.dana, PEOPLE.lee];

  test('whatever the text, every part fits, no character is cut and no letter is lost', () => {
    const letters = (text: string) => text.match(/é|😀/gu)?.length ?? 0;
    const property = fc.property(texts, texts, (text, code) => {
      const question = { kind: 'question' as const, title: '*'.repeat(200), text, code, ping };
      const views = [
        [reply(`x${text}`, { footer: '*'.repeat(999), ping }), text.replace(/(?:```|~~~).*/g, '')],
        [question, text + code],
      ] as const;
      for (const [view, source] of views) {
        const contents = splitForDiscord(view).map((part) => render(part).content);
        expect(contents.filter((each) => each.length > 2000 || !each.isWellFormed())).toEqual([]);
        // A table repeats its head, and of what follows an opening fence only a language is kept.
        expect(letters(contents.join())).toBeGreaterThanOrEqual(letters(source));
      }
      expect(renderEdit({ ...question, kind: 'card' }).content.length).toBeLessThanOrEqual(2000);
    });
    fc.assert(property, { seed: 3, numRuns: 60 });
  });

  test("a panel's text stays text", () => {
    const text = '# a **b** ||c|| [d](e) <@1> \\ ``` `code_1` https://x.test/a_b_c\n> f\n-# g\n1. h';
    expect(readContent(render(notice(text)).content, () => 'someone')).toEqual({ text, code: [] });
  });
});

describe.concurrent('posting on Discord', () => {
  test("agents differ with no avatar set, a server's emoji is used, and a refused avatar is given up", async (t) => {
    const { discord, show } = await connected(t);
    const avatarOf = async (more) => (await show(reply('hi', more)))[0].avatar;
    const plain = [];
    for (let tint = 0; tint < TINTS; tint++) plain.push(await avatarOf({ tint }));
    t.expect(new Set(plain).size).toBe(TINTS);
    t.expect(await avatarOf({ avatar: ':ferris:' })).toBe(`https://cdn.discordapp.com/emojis/${EMOJI.id}.png`);
    t.expect(await avatarOf({ avatar: ':hammer:', tint: 2 })).toBe('https://cdn.discordapp.com/embed/avatars/2.png');
    discord.refuseAvatar('https://x.test/a.png');
    t.expect(await avatarOf({ avatar: 'https://x.test/a.png', tint: 1 })).toBe(plain[1]);
  });

  test("a channel has one webhook, for its threads too and after a restart; another app's is left alone", async (t) => {
    const { discord, platform, create, inbox, place, show, hear, main, logs } = await connected(t);
    discord.guild.webhooks.push({ id: '500000000000000001', token: 'theirs', channel_id: main, application_id: '7' });
    const thread = await platform.openThread(place, (await hear('top')).id, 'a job');
    const [, [inThread]] = await Promise.all([show(reply('one')), show(reply('two'), thread)]);
    t.expect(inThread).toMatchObject({ name: 'claude', thread: thread.thread, ours: true });
    await platform.close();
    const next = create();
    await next.connect(inbox);
    await next.post(place, reply('three'), 'a');
    t.expect(discord.calls('createWebhook')).toHaveLength(1);
    discord.guild.webhooks.pop();
    await next.post(place, reply('four'), 'b');
    t.expect(discord.messages(main).at(-1)).toMatchObject({ name: 'claude', text: 'four' });
    t.expect(logs.join()).not.toContain('hook-');
  });

  test('with no webhook to be had, the name is the first line, and Discord is not asked each time', async (t) => {
    const { discord, show, logs, direct } = await connected(t);
    discord.deny('webhooks');
    const named = [{ name: 'Roomful', text: 'claude\nhi' }];
    for (const where of [undefined, undefined, { platform: 'discord', channel: direct }])
      t.expect(await show(reply('hi'), where)).toMatchObject(named);
    t.expect(discord.calls('webhooks')).toHaveLength(1);
    t.expect(logs.join()).toContain('Give the bot Manage Webhooks');
  });

  test.for(['claude', 'discord'])(
    'a lost post of %s is found, and not taken for an earlier one with the same words',
    async (name, t) => {
      const { discord, platform, place, clock, main } = await connected(t);
      const [part, since] = [reply('same', { name }), clock.now()];
      await platform.post(place, part, 'first');
      t.expect(await platform.find(place, part, 'second', since)).toBeUndefined();
      discord.fail('post', 'lost', { containing: name === 'claude' ? 'same' : '###' });
      await t.expect(platform.post(place, part, 'second')).rejects.toMatchObject({ kind: 'unclear' });
      t.expect(discord.messages(main)).toHaveLength(2);
      t.expect(await platform.find(place, part, 'second', since)).toBe(discord.messages(main)[1].id);
    },
  );

  test("a lost post is found when this machine's clock is an hour ahead", async (t) => {
    const { create, inbox, place, clock } = await connected(t);
    const ahead = { now: () => clock.now() + 3_600_000, monotonic: clock.monotonic, after: clock.after };
    const [platform, since] = [create({ clock: ahead }), ahead.now()];
    await platform.connect(inbox);
    const id = await platform.post(place, notice('hello'), 'a');
    t.expect(await platform.find(place, notice('hello'), 'a', since)).toBe(id);
  });

  test('failures are sorted, and none is repeated behind the outbox', async (t) => {
    const { discord, platform, place, show } = await connected(t);
    const outcome = (fault, options?) => {
      discord.fail('post', fault, options);
      return show(notice('hi')).catch(({ kind, retryAfterMs }) => [kind, Math.floor(retryAfterMs / 1000)]);
    };
    t.expect(await outcome('crash')).toEqual(['unclear', 0]);
    t.expect(await outcome('throttle', { retryAfter: 30 })).toEqual(['throttled', 30]);
    t.expect(await outcome({ error: 'Missing Permissions' })).toEqual(['refused', 0]);
    t.expect(discord.calls('post')).toHaveLength(3);
    const file = { fileName: 'big', content: Buffer.alloc(10 * 1024 * 1024 + 1), caption: 'big' };
    await t.expect(platform.upload(place, file, 'a')).rejects.toThrow('10 MB');
  });

  test('only the addressed person is pinged, never by an edit, and an edit can take the buttons away', async (t) => {
    const { discord, platform, place, show, dana, lee, main } = await connected(t);
    const buttons = Array.from({ length: 7 }, (_, n) => ({ label: `${n}`.repeat(99), action: `end:${n}` }));
    const ping = [dana, { id: 'U0SLACK', name: 'lead' }];
    const [post] = await show({ ...notice(`\`<@${lee.id}>\` @everyone`, buttons), ping });
    t.expect(post.text).toMatch(/^@Dana @lead/);
    t.expect(post.buttons).toHaveLength(7);
    await platform.edit(place, post.id, { ...notice('settled'), ping: [dana] });
    t.expect(discord.messages(main)).toMatchObject([{ text: '@Dana settled', buttons: [] }]);
    t.expect(discord.pings).toEqual([dana.id]);
  });

  test('a crowd of posts keeps to the overall limit, wherever the seconds of Discord and the SDK meet', async (t) => {
    const { discord, platform, clock } = await connected(t, { rateLimits: true });
    const postTo = (channels: number) =>
      Promise.all(
        Array.from({ length: channels }, (_, n) =>
          platform.post({ platform: 'discord', channel: discord.addChannel() }, notice('hello'), `${channels}-${n}`),
        ),
      );
    // Discord's next second now begins in the middle of the SDK's.
    await postTo(1);
    await sleep(clock, 500);
    clock.advance(1000);
    await postTo(100);
    t.expect(discord.violations).toEqual([]);
  });

  test("at its own pace, nothing goes over Discord's limits", async (t) => {
    const { discord, platform, place, clock, show, main } = await connected(t, { rateLimits: true });
    const pacer = new Pacer(clock, platform.pace.post);
    for (let n = 0; n < 7; n++) {
      await pacer.take(t.signal);
      await show(notice(`${n}`));
    }
    const waits = [];
    for (let n = 0; n < 32; n++) {
      clock.advance(platform.pace.post.everyMs);
      await platform.post(place, reply(`${n}`), `r${n}`).catch(({ retryAfterMs }) => waits.push(retryAfterMs));
    }
    // Webhooks have 30 posts a minute, so the last two are held back without asking Discord.
    t.expect([discord.messages(main).length, waits.length]).toEqual([37, 2]);
    t.expect(discord.violations).toEqual([]);
  });
});
