import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { describe, test } from 'vitest';
import { parseConfig } from '../../src/config/parse.ts';
import { socketPath } from '../../src/web/socket-path.ts';
import { apiOf } from '../support/control-api.ts';
import { until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';

async function start(context, options?) {
  const world = await startWorld(context, options);
  return { world, ...apiOf(world) };
}

describe.concurrent('the control API', () => {
  test('opens a local room, shows its question, takes the answer and keeps it over a restart', async (context) => {
    const { expect } = context;
    const { world, client, reach } = await start(context, { env: { MY_KEY: 'hunter2hunter2' } });
    world.clis.script('claude', [{ command: 'touch a', creates: 'a' }, 'It is hunter2hunter2.'], 'Again.');
    const { room, message } = await client.open({
      text: 'go',
      choices: { agents: ['claude'], folder: world.workspace },
    });
    expect({ message, place: room.place.platform }).toEqual({ message: 1, place: 'local' });

    const asking = await reach(room.id, 'attention');
    expect(asking.room).toMatchObject({ attention: 'approval', speaking: [{ agent: 'claude' }] });
    expect(asking.questions).toMatchObject([{ code: 'touch a' }]);
    await client.answer(room.id, asking.questions[0].buttons[0].action);
    const done = await reach(room.id, 'resting');
    expect(existsSync(world.file('a'))).toBe(true);
    expect(done.messages.map(({ name, text }) => `${name}: ${text}`)).toEqual(['dana: go', 'claude: It is [secret].']);
    expect(done).toMatchObject({ questions: [], turns: [{ outcome: 'finished' }], room: { totals: { turns: 1 } } });
    expect(done.notices[0].text).toContain('Approved by dana');

    await world.restart();
    await client.post(room.id, { text: 'more' });
    expect((await reach(room.id, 'resting')).messages.at(-1).text).toBe('Again.');
    await client.command(room.id, 'end');
    await expect(client.post(room.id, { text: 'late' })).rejects.toThrow('That room has ended');
    expect(await client.rooms()).toMatchObject([{ id: room.id, status: 'ended' }]);
    await client.command(room.id, 'export');
    const { notices } = await client.room(room.id);
    expect(String(await client.file(room.id, notices.at(-1).id))).toContain('It is [secret].');
  });

  test("opens a flow's room, and shows its step and its gate", async (context) => {
    const { world, client, reach } = await start(context);
    mkdirSync(join(world.machine.home, 'flows'));
    world.machine.write(
      'flows/two.yaml',
      JSON.stringify({ steps: [{ name: 'think', role: 'plan', prompt: 'Plan {target}', approve_after: true }] }),
    );
    const { room, answer } = await client.open({ command: 'run two a cake' });
    context.expect(answer).toBeUndefined();
    const gate = await reach(room.id, 'attention');
    context.expect(gate.room).toMatchObject({ attention: 'gate', flow: { name: 'two', step: 'step 1 of 1: think' } });
    await client.answer(room.id, gate.questions[0].buttons[0].action);
    await until(async () => (await client.room(room.id)).room.flow.outcome === 'done');
  });

  test('does not reload a config that the agents of a local room can reach', async (context) => {
    const { world, client } = await start(context);
    await client.open({ choices: { folder: world.machine.root } });
    world.configure({ allow: [] });
    await until(() => world.logs().includes('was not reloaded'));
    context.expect(world.bot().roomManager.services.config.allow).toHaveLength(2);
  });

  test('counts a request once however often it is sent', async (context) => {
    const { expect } = context;
    const { client, call } = await start(context);
    const opened = await Promise.all([1, 2].map(() => call('/api/rooms', { body: { id: 'a', text: '// one' } })));
    const { id } = opened[0].room;
    const posted = await Promise.all(
      [1, 2].map(() => call(`/api/rooms/${id}/messages`, { body: { id: 'b', text: '// two' } })),
    );
    expect([...opened, ...posted].map(({ message }) => message)).toEqual([1, 1, 2, 2]);
    expect(await client.rooms()).toHaveLength(1);
    expect((await client.room(id)).messages).toHaveLength(2);
  });

  test("takes a key's room again after it closed by itself, but not after a person ended it", async (context) => {
    const { expect } = context;
    const { world, client, reach } = await start(context);
    const take = async () => (await client.open({ key: 'k', reuse: true })).room;
    const [{ id }, second] = await Promise.all([take(), take()]);
    expect(second.id).toBe(id);
    world.clock.advance(9 * 60 * MINUTE);
    await reach(id, 'ended');
    expect(await take()).toMatchObject({ id, open: true });
    await client.command(id, 'end');
    expect((await take()).id).not.toBe(id);
  });

  test('shows a post in a chat room with its origin, pings nobody, and keeps commands off a later room', async (context) => {
    const { expect } = context;
    const { world, client } = await start(context);
    world.command('/room start');
    const [{ id }] = await until(async () => (await client.rooms()).length > 0 && client.rooms());
    world.clis.script('codex', 'Which one? [NEXT: human]');
    await client.post(id, { from: 'Dana', to: ['codex'], text: `<!channel> <@${world.lee.id}> [NEXT: claude] [DONE]` });
    await world.post('Which one?');
    const echo = await world.post('Dana@terminal wrote to codex');
    expect(echo.name).toBe('Roomful');
    expect(world.chat.pings).toEqual([]);
    expect(world.clis.prompts('claude')).toEqual([]);

    await client.command(id, 'end');
    world.command('/room start');
    await until(async () => (await client.rooms()).length === 2);
    await expect(client.command(id, 'end')).rejects.toThrow('That room has ended');
    await expect(client.post(id, { text: '/end' })).rejects.toThrow('That room has ended');
    expect((await client.rooms()).filter(({ open }) => open)).toHaveLength(1);
  });

  test('resumes its streams over a restart with nothing missing or doubled', async (context) => {
    const { expect } = context;
    const { world, client, listen } = await start(context);
    const open = async (text) => (await client.open({ text })).room.id;
    const old = await open('// old');
    await client.command(old, 'end');
    world.clock.advance(5 * MINUTE);
    const a = await open('// a1');
    const [one, all] = [await listen(`/api/rooms/${a}/events`), await listen('/api/events?history=true')];
    world.clock.advance(5 * MINUTE);
    await client.post(a, { text: '// a2' });
    await until(() => one.said().length === 2 && all.said().length === 2);
    await world.restart();

    await client.post(a, { text: '// a3' });
    await client.command(await open('// b1'), 'end');
    await client.command(old, 'resume');
    await client.post(old, { text: '// old again' });
    const again = (path, stream) => listen(path, { headers: { 'last-event-id': stream.lastId() } });
    expect((await again(`/api/rooms/${a}/events`, one)).said()).toEqual(['// a3']);
    expect(all.said()).toEqual(['// a1', '// a2']);
    expect((await again('/api/events', all)).said().sort((x, y) => x.localeCompare(y))).toEqual([
      '// a3',
      '// b1',
      '// old again',
    ]);
  });

  test('misses no change when the clock steps back, in a stream that is open or resumed', async (context) => {
    const { world, client, listen } = await start(context);
    const open = await listen('/api/events');
    const id = open.lastId();
    world.clock.step(-60 * MINUTE);
    await client.open({ text: '// after the step' });
    world.clock.advance(10 * MINUTE);
    const resumed = await listen('/api/events', { headers: { 'last-event-id': id } });
    await until(() => open.said().length > 0);
    context.expect([open.said(), resumed.said()]).toEqual([['// after the step'], ['// after the step']]);
  });

  test('streams the text of a turn, also to a reader that comes late', async (context) => {
    const { world, client, listen } = await start(context);
    world.clis.script('claude', [
      { gate: 'read' },
      'So far\nso good ',
      { tool: 'ls' },
      { tool: 'pwd' },
      { hang: true },
    ]);
    const early = await listen('/api/events');
    const { room } = await client.open({ text: 'claude: go' });
    const live = ({ events }) =>
      until(() => events.find(({ event, data }) => event === 'live' && data.text.includes('So far')));
    world.clis.release('read');
    const tools = () => early.events.flatMap(({ data }) => data.tool ?? []);
    await until(() => tools().includes('pwd'));
    context.expect(tools()).toEqual(['ls', 'pwd']);
    context
      .expect((await live(await listen(`/api/rooms/${room.id}/events`))).data)
      .toMatchObject({ turn: 1, name: 'claude' });
  });

  test('sends a reader that stalls no more than its connection holds, and the rest once it reads', async (context) => {
    const { expect } = context;
    const { world, client, send } = await start(context);
    const { room } = await client.open({});
    const { streams } = world.bot().server.deps;
    const follow = streams.follow.bind(streams);
    let taken = 0;
    streams.follow = async function* (...wish) {
      for await (const frame of follow(...wish)) {
        taken += Number(frame.event === 'changes');
        yield frame;
      }
    };
    const response = await send(`/api/rooms/${room.id}/events`);
    for (let n = 0; n < 30; n++) await client.post(room.id, { text: `// ${'x'.repeat(200_000)}` });
    expect(taken).toBeLessThan(10);
    response.resume();
    await until(() => taken === 30);
    response.destroy();
    await until(() => streams.readers === 0);
  });

  test('refuses what a caller on the port must not do', async (context) => {
    const { expect } = context;
    const config = { web: { port: 0, origins: ['https://rooms.example'] } };
    const { world, call, token, listen } = await start(context, { config });
    const status = async (options, path = '/api/rooms') => (await call(path, { web: true, ...options })).status;
    expect(await status({ headers: { origin: world.bot().url } })).toBe(200);
    expect(await status({ headers: { origin: 'https://rooms.example', host: 'rooms.example' } })).toBe(200);
    expect(await status({ headers: { authorization: '' } })).toBe(401);
    expect(await status({ headers: { authorization: 'Bearer wrong' } })).toBe(401);
    expect(await status({ headers: { authorization: '' } }, `/api/rooms?token=${token()}`)).toBe(401);
    for (const origin of ['https://other.example', 'null', 'http://127.0.0.1:1'])
      expect(await status({ headers: { origin } })).toBe(403);
    expect(await status({ headers: { host: 'other.example' } })).toBe(403);
    expect(await status({ body: '{}', headers: { 'content-length': '2000000' } })).toBe(413);
    expect(await status({ body: 'x'.repeat(1024 * 1024 + 1), headers: { 'transfer-encoding': 'chunked' } })).toBe(413);
    expect(await status({ body: '{' })).toBe(400);
    expect(await status({ body: { from: 'Dana <@U1>' } })).toBe(400);
    expect(await status({ body: { choices: { folder: world.workspace } } })).toBe(403);
    expect(await status({ body: {} }, '/api/shutdown')).toBe(403);
    expect(await status({ body: {} }, '/api/rooms/0123456789/takeover')).toBe(403);
    expect(await status({}, '/api/rooms/0123456789')).toBe(404);
    expect((await call('/api/rooms')).rooms).toEqual([]);

    await listen(`/api/events?token=${token()}`, { web: true, headers: { authorization: '' } });
    expect((await call('/api/rooms', { body: { text: `// ${token()}` } })).room.topic).toBe('// [secret]');
    expect(world.logs()).not.toContain(token());
    for (const file of ['web-token', 'control.sock'])
      expect(statSync(join(world.machine.home, file)).mode & 0o777).toBe(0o600);
  });

  test('ends the streams of a sign-in at sign-out, and then takes no answer from it', async (context) => {
    const { expect } = context;
    const { client, call, send } = await start(context, { config: { web: { port: 0 } } });
    const { room } = await client.open({ command: 'start' });
    const { key } = await call('/api/sign-in', { web: true, body: {} });
    const signedIn = { web: true, headers: { authorization: `Bearer ${key}` } };
    expect((await call('/api/sign-in', { ...signedIn, body: {} })).key).toBe(key);
    const streams = [await send('/api/events', signedIn), await send(`/api/rooms/${room.id}/events`, signedIn)];

    expect((await call('/api/sign-out', { ...signedIn, body: {} })).status).toBe(200);
    await Promise.all(streams.map((stream) => finished(stream.resume())));
    expect((await client.status()).readers).toBe(0);
    const answer = { ...signedIn, body: { action: `end:${room.id}` } };
    expect((await call(`/api/rooms/${room.id}/answers`, answer)).status).toBe(401);
    expect((await call('/api/sign-out', { web: true, body: {} })).error).toContain('cannot be signed out');
  });

  test('replaces a socket left by a crash, and has no port or token without `web`', async (context) => {
    const { world, client } = await start(context);
    await world.stop();
    writeFileSync(socketPath(world.machine.home), '');
    await world.start();
    context.expect(await client.status()).toMatchObject({ kind: 'service', platforms: ['slack', 'local'] });
    context.expect(world.bot().url).toBeUndefined();
    context.expect(existsSync(join(world.machine.home, 'web-token'))).toBe(false);
  });
});

test.for([
  ['', undefined],
  ['web:', { host: '127.0.0.1', port: 7420, origins: [] }],
  [
    'web: { port: "80", host: "::", origins: "https://A.example:443/" }',
    { host: '::', port: 80, origins: ['https://a.example'] },
  ],
])('reads the config %j', ([text, web], { expect }) => {
  expect(parseConfig(text).web).toEqual(web);
});
