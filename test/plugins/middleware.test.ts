import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, test } from 'vitest';
import { sleep } from '../../src/base/clock.ts';
import { Plugins } from '../../src/plugins/plugins.ts';
import { TestClock } from '../support/clock.ts';
import { apiOf } from '../support/control-api.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { example, plugin, stored } from './support.ts';

describe.concurrent('a middleware', () => {
  test('the example rewrites and rejects what people and agents say, before it is stored', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { config: { plugins: [example('redact')], room: { agents: ['claude'] } } });
    const { clis, chat } = world;
    clis.script('claude', ['Ask one@private.example now. ', { gate: 'go' }], '[confidential] private plan', 'Fine.');
    chat.say(world.lee, world.main, 'earlier, two@private.example');
    chat.say(world.lee, world.main, '[confidential] private context');
    world.mention('[confidential] private topic');
    await world.privateReply('A plugin rejected your message, so no agent will read it: It is marked as confidential.');
    expect(world.posts()).toEqual([]);

    world.command('/room start [confidential] private command');
    await until(() => chat.privateReplies(world.dana).length === 2);
    world.mention('mail three@private.example');
    expect(await world.prompt('claude')).toMatch(/earlier, \(address hidden\)[^]*A plugin rejected this message/);
    await world.post('claude is working');
    clis.release('go');
    await world.post('Ask (address hidden) now.');

    const { client } = apiOf(world);
    const [room] = await client.rooms();
    const receipt = await client.post(room.id, { text: '[confidential] private script' });
    expect(JSON.stringify(receipt.answer)).toContain('A plugin rejected');
    world.mention('go on, four@private.example');
    expect(await world.post('claude gave a reply that a plugin rejected')).toMatchObject({
      buttons: expect.arrayContaining(['Retry', 'Skip']),
    });
    await world.click('Retry');
    await world.post('Fine.');
    expect((await client.room(room.id)).room.totals.usd).toBeCloseTo(0.03);

    const ask = (text: string, label: string) => ({ ask: [{ text, choices: [label, 'Nobody'] }] });
    clis.script('claude', [
      ask('Mail five@private.example?', 'To six@private.example'),
      ask('Which?', '[confidential] private choice'),
      { plan: '[confidential] private steps' },
      { plan: 'Mail seven@private.example' },
      'Mailed.',
    ]);
    world.mention('go on');
    await world.post('claude asks: Mail (address hidden)');
    await world.click('To (address hidden)');
    await world.post("claude's question was not shown, as a plugin rejected it: It is marked as confidential.");
    await world.click('Approve');
    await world.post('Mailed.');
    expect(clis.answers('claude')[0]).toEqual(['To six@private.example']);
    expect(clis.decisions('claude').slice(-2)).toMatchObject([
      { allowed: false, reason: 'Nobody was shown it, as a plugin rejected it: It is marked as confidential.' },
      { allowed: true },
    ]);

    const sent = chat.requests.map(({ args }) => args);
    expect(JSON.stringify([sent, clis.prompts('claude'), stored(world), world.logs()])).not.toMatch(/private[. ]/);
  });

  test('sees edits, and a rejected one leaves the earlier text', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { config: { plugins: [example('redact')] } });
    world.command('/room start');
    await world.status();
    const [first, second] = [world.say('// first'), world.say('// second')];
    await world.status();
    world.chat.edit(first, '// now a@private.example');
    world.chat.edit(second, '// [confidential] private');
    await world.privateReply('A plugin rejected your edit');
    world.say('claude: go');
    expect(await world.prompt('claude')).toMatch(/now \(address hidden\)[^]*second/);
    expect(stored(world)).not.toContain('private');
  });

  test('runs in order, can route, and stands before neither a command nor "stop"', async (context) => {
    const { expect } = context;
    const first = plugin(`export default { middleware: (m) => ({ text: 'codex: ' + JSON.stringify(m) }) }`);
    const second = plugin(`export default { async middleware(m) { return { text: m.text + ' last' } } }`);
    const world = await startWorld(context, { config: { plugins: [first, second] } });
    world.clis.script('codex', { hang: true });
    world.command('/room start');
    await world.status();
    world.say('hi');
    const { client, reach } = apiOf(world);
    const seen = JSON.parse(/codex: (\{.*\}) last/.exec(await world.prompt('codex'))[1]);
    const [{ id }] = await client.rooms();
    const where = { platform: 'slack', channel: world.main, room: id };
    expect(seen).toEqual({ from: 'person', name: 'Dana', text: 'hi', edited: false, ...where });
    world.say('stop');
    expect((await reach(id, 'resting')).turns).toMatchObject([{ outcome: 'stopped' }]);
  });

  test('has its full time for a message after it was loaded again', async ({ expect }) => {
    const file = plugin(`
      import { existsSync } from 'node:fs';
      while (existsSync(new URL('slow', import.meta.url))) await new Promise((resolve) => setTimeout(resolve, 10));
      export default { middleware: ({ text }) => (text === 'exit' ? process.exit() : { reject: 'No.' }) };`);
    const clock = new TestClock();
    const plugins = new Plugins(clock, pino({ level: 'silent' }));
    await plugins.add(file, []);
    await plugins.runMiddleware({ text: 'exit' });
    writeFileSync(join(file, '../slow'), '');
    const verdict = plugins.runMiddleware({ text: 'hi' });
    clock.advance(6000);
    await sleep(clock, 0);
    rmSync(join(file, '../slow'));
    expect(await verdict).toEqual({ reject: 'No.' });
    await plugins.close();
  });

  test('that cannot be loaded again holds everything back until its file is mended', async ({ expect }) => {
    const file = plugin('export default { middleware: () => process.exit() }');
    const plugins = new Plugins(new TestClock(), pino({ level: 'silent' }));
    await plugins.add(file, []);
    await plugins.runMiddleware({ text: 'hi' });
    const screenWith = (code: string) => {
      writeFileSync(file, code);
      return plugins.runMiddleware({ text: 'hi' });
    };
    const failed = 'The plugin plugin.mjs could not be loaded again.';
    expect(await screenWith('export default {')).toEqual({ failed: `${failed} It threw an error.` });
    expect(await screenWith('export default { drivers: { a() {} } }')).toEqual({
      failed: `${failed} It no longer has a middleware.`,
    });
    expect(await screenWith('export default { middleware() {} }')).toEqual({ text: 'hi' });
    await plugins.close();
  });

  test("that fails holds back context, a reply, an edit and a flow's target, and each is told", async (context) => {
    const { expect } = context;
    const file = plugin(
      `export default { middleware({ text }) { if (text.includes('zebra')) throw new Error(text) } }`,
    );
    const world = await startWorld(context, { config: { plugins: [file], room: { agents: ['claude'] } } });
    const { clis, chat } = world;
    clis.script('claude', 'A zebra. ', 'Fine.');
    chat.say(world.lee, world.main, 'an earlier zebra');
    const topic = world.mention('go');
    await world.privateReply('1 earlier message was held back unchecked. The plugin plugin.mjs failed.');
    expect(await world.prompt('claude')).toContain('This message was held back');
    await world.post('claude gave a reply that was held back');
    chat.edit(topic, 'go, zebra');
    await world.privateReply('Your edit was held back');
    await world.click('Retry');
    await world.post('Fine.');
    const opened = await apiOf(world)
      .client.open({ run: { flow: 'review', target: 'the zebra' } })
      .catch((error) => error.message);
    expect(JSON.stringify(opened)).toContain('Your message was held back');

    const sent = chat.requests.map(({ args }) => args);
    expect(JSON.stringify([sent, clis.prompts('claude'), stored(world), world.logs()])).not.toContain('zebra');
  });

  test('that throws, hangs, loops, exits or talks nonsense holds the message back and says why', async (context) => {
    const { expect } = context;
    const file = plugin(`
      import { writeFileSync } from 'node:fs';
      const acts = {
        throws(text) { throw new RangeError(text) },
        stray(text) { Promise.reject(new TypeError(text)) },
        nonsense: (text) => text,
        unsendable: () => ({ text() {} }),
        huge: () => ({ text: 'x'.repeat(1_000_001) }),
        exits: () => process.exit(3),
        hangs() { console.log('hanging'); return new Promise(() => {}) },
        loops() { writeFileSync(new URL('looping', import.meta.url), ''); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) },
        works: () => ({ text: '// rewritten' }),
      };
      export default { middleware: ({ text }) => acts[text.split(' ')[1]]?.(text) };`);
    const world = await startWorld(context, { config: { plugins: [file] } });
    const { client } = apiOf(world);
    const { room } = await client.open({});
    const say = (act) => client.post(room.id, { text: `// ${act} zebra` });
    const acts = ['throws', 'stray', 'nonsense', 'unsendable', 'huge', 'exits'];
    const receipts = [];
    for (const act of acts) receipts.push(await say(act));

    const hanging = say('hangs');
    await until(() => world.logs().includes('hanging'));
    world.clock.advance(5000);
    receipts.push(await hanging);
    await say('works');
    const looping = say('loops');
    await until(() => existsSync(join(file, '../looping')));
    world.clock.advance(5000);
    receipts.push(await looping);
    world.clock.advance(2000);
    await until(() => world.logs().includes('A plugin is stuck'));
    await say('works');

    expect((await client.room(room.id)).messages.map(({ text }) => text)).toEqual([
      '// stray zebra',
      '// rewritten',
      '// rewritten',
    ]);
    const told = /^Your message was held back.* The plugin plugin.mjs failed. (.*) Send it again/;
    expect(receipts.map(({ answer }) => answer && told.exec(answer.text)[1])).toEqual([
      'It threw an error.',
      undefined,
      expect.stringContaining('It must return nothing'),
      'It threw an error.',
      expect.stringContaining('at most 1000000 characters'),
      'The plugin exited with code 3.',
      'It did not answer in 5 s.',
      'It did not answer in 5 s.',
    ]);
    for (const words of [
      'threw RangeError',
      'plugin.mjs:4',
      'threw TypeError',
      'must return nothing',
      'code 3',
      'in 5 s',
    ])
      expect(world.logs()).toContain(words);
    expect(world.logs()).not.toContain('zebra');
  });
});

describe.concurrent('cut-off text that is still with a middleware', () => {
  /** Holds an agent's text until `release` is called. */
  async function writing(context) {
    const file = plugin(`import { existsSync } from 'node:fs';
      export default { async middleware({ from }) {
        while (from === 'agent' && !existsSync(new URL('go', import.meta.url))) await new Promise((on) => setTimeout(on, 20));
      } }`);
    const world = await startWorld(context, { config: { plugins: [file], room: { agents: ['claude'] } } });
    world.clis.script('claude', ['So the password is hunter2, you say. ', { command: 'make' }]);
    const message = world.mention('the password is hunter2');
    await world.post('wants to run a command');
    return { world, message, release: () => writeFileSync(join(file, '../go'), '') };
  }

  test('is dropped when a message is deleted', async (context) => {
    const { world, message, release } = await writing(context);
    world.say('stop');
    world.chat.remove(message);
    await until(() => !stored(world).includes('hunter2'));
    release();
    await world.stop();
    context.expect(stored(world)).not.toContain('hunter2');
  });

  test('overwrites nothing in the log of a room that has ended and is resumed', async (context) => {
    const { world, release } = await writing(context);
    world.command('/end');
    await until(() => world.posts().filter(({ text }) => text.includes('Ended by')).length === 2);
    await world.status();
    world.command('/room resume');
    await until(() => stored(world).includes('reopened'));
    release();
    await world.post('cut off before it had finished');
    await world.restart();
    context.expect(await world.status()).toContain('reopened the room');
  });
});
