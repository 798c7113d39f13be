import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { CLIS } from './support/mock-model.ts';
import { startRealWorld } from './support/room.ts';

test('the three hand off, are approved, denied and stopped, and remember it all after kill -9', {
  timeout: 240_000,
}, async (t) => {
  const world = await startRealWorld(t);
  const { model, seen, file } = world;
  const write = (name: string) => ({ write: { path: file(name), content: 'written\n' } });
  model.script('claude', write('approved.txt'), { text: 'I saw a walrus. [NEXT: gemini]' });
  model.script('gemini', { text: 'I saw a heron. [NEXT: codex]' });
  model.script('codex', write('denied.txt'), { text: 'I saw an otter. [DONE]' });

  world.command('/room start agents=claude,codex,gemini Name an animal');
  await world.post('approved.txt');
  expect(existsSync(file('approved.txt'))).toBe(false);
  await world.click('Approve');
  await world.reply('I saw a heron.');
  await world.post('denied.txt');
  await world.click('Deny');
  await world.reply('I saw an otter.');
  expect(world.replies().map(({ name }) => name)).toEqual(['claude', 'gemini', 'codex']);
  expect(seen('codex')).toMatch(/Name an animal.*walrus.*heron/);
  expect(readFileSync(file('approved.txt'), 'utf8')).toBe('written\n');
  expect(existsSync(file('denied.txt'))).toBe(false);

  model.script('claude', { text: 'Counting', endless: true });
  world.say('claude: count for ever');
  const counting = await until(() => model.turns('claude')[2]);
  await world.click('Stop');
  await until(() => counting.closed);

  await world.restart('SIGKILL');
  model.script('claude', { text: 'Mine swims. [NEXT: codex]' });
  model.script('codex', { text: 'Mine dives. [NEXT: gemini]' });
  model.script('gemini', { text: 'Mine flies. [DONE]' });
  world.say('claude: what can yours do?');
  await world.reply('Mine dives.');
  await world.reply('Mine flies.');

  // A transcript from Roomful has no markers and no tool calls, so these can only come from the CLI's own session.
  expect(seen('claude')).toMatch(/"tool_use".*walrus\. \[NEXT: gemini\].*what can yours do/);
  expect(seen('codex')).toMatch(/"function_call".*otter\. \[DONE\].*Mine swims/);
  expect(seen('gemini')).toMatch(/"text":"I saw a heron\. \[NEXT: codex\]".*Mine dives/);
  for (const cli of ['claude', 'codex', 'gemini'] as const) expect(seen(cli).match(/Name an animal/g)).toHaveLength(1);

  world.command('/end');
  await world.post(/^Ended by Dana/);
});

test.for(['claude', 'codex'] as const)('a message in the room reaches %s within its turn', async (cli, t) => {
  const world = await startRealWorld(t, { agents: { [cli]: {} } });
  world.model.script(
    cli,
    { shell: 'touch a.txt', escalate: true },
    { text: 'The other file. [DONE]' },
    { text: 'Next.' },
  );
  world.command('/room start fix it');
  await world.post('wants to');
  world.say('no, not that file');
  await world.status();
  await world.click('Deny');
  await world.reply('The other file.');
  expect(world.model.turns(cli)[1].conversation).toContain('no, not that file');

  world.say('and the docs');
  await world.reply('Next.');
  expect(world.seen(cli).match(/not that file|and the docs/g)).toEqual(['not that file', 'and the docs']);
});

test.for(CLIS)(
  'a room gets past a session and a message that the provider of %s refuses',
  { timeout: 240_000 },
  async (cli, t) => {
    const world = await startRealWorld(t, { agents: { [cli]: {} } });
    const { model } = world;
    model.script(cli, { text: 'I saw a walrus. [NEXT: Dana]' }, { text: 'A heron.' }, { text: 'An otter.' });
    world.command('/room start Name an animal');
    await world.reply('I saw a walrus.');
    // Only the CLI's own session holds the marker.
    model.refuse('[NEXT: Dana]');
    world.say('another');
    await world.reply('A heron.');
    await world.post('has started a new session');

    model.refuse('forbidden words');
    world.say('some forbidden words');
    await until(() => world.posts().some(({ text }) => text.includes('write it another way')), 90_000);
    world.say('one more');
    await world.reply('An otter.');
    expect(world.seen(cli)).toMatch(/Name an animal.*walrus.*one more/);
  },
);

test.for(CLIS)(
  'Stop keeps what %s had written, and so does the limit on output',
  { timeout: 240_000 },
  async (cli, t) => {
    const world = await startRealWorld(t, { agents: { [cli]: {} } });
    world.model.script(cli, { text: 'I have found the cause', endless: true });
    world.command('/room start Look');
    await until(() => world.posts().some(({ text }) => text.includes('found the cause 1')), 90_000);
    await world.click('Stop');
    expect((await world.reply('I have found the cause')).text).toContain('cut off before it had finished');

    // Gemini does not tell its client that the model reached this limit.
    if (cli === 'gemini') return;
    world.model.script(cli, { text: 'Half of it. [DONE]', ending: 'length', always: true });
    world.say('go on');
    expect((await world.reply('Half of it.')).text).toContain('cut off before it had finished');
    expect((await world.post('was cut off')).buttons).toContain('Retry');
  },
);
