import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isRunning } from '../../support/fake-clis.ts';
import { until } from '../../support/wait.ts';
import { ALL_TYPES, bench, KEPT_ALIVE, TIMEOUT_MS } from '../test-host.ts';

describe.concurrent('cancelling', () => {
  test.for(ALL_TYPES)(
    '%s takes a turn straight after, and the cancelled one is never heard again',
    async (type, context) => {
      const { start, turn, host, fakes } = await bench(context, type);
      const first = start([{ ignoreCancel: true }, 'Early.', { gate: 'late' }, 'Late. [NEXT: bob]']);
      await first.said('Early.');
      const heard = first.events.length;
      void host.cancel(first.id);
      const second = turn('Second.', { session: first.all('session')[0]?.id });
      fakes.release('late');
      expect(await second).toMatchObject({ text: 'Second.' });
      expect(first.events).toHaveLength(heard);
      expect(await host.has(first.id)).toBe(false);
      expect(isRunning(fakes.prompts('ada')[0].pid)).toBe(false);
    },
  );

  test.for(KEPT_ALIVE)('an open request of %s can no longer be approved', async (type, context) => {
    const { start, host, workspace } = await bench(context, type);
    const turn = start({ edit: 'a.txt', content: 'x' });
    const { id } = await until(() => turn.all('permission')[0]);
    void host.cancel(turn.id);
    host.answer(turn.id, id, true);
    await host.release('r1');
    expect(existsSync(join(workspace, 'a.txt'))).toBe(false);
  });

  test('an open request is withdrawn, not denied, so the agent does not go on', async (context) => {
    const { start, host, fakes } = await bench(context, 'claude');
    const turn = start({ command: 'make' });
    await until(() => turn.all('permission')[0]);
    await host.release('r1');
    expect(fakes.decisions('ada')).toEqual([]);
  });

  test('a turn that is cancelled at once never reaches the agent', async (context) => {
    const { start, host, fakes } = await bench(context, 'claude');
    const turn = start('Hi.');
    void host.cancel(turn.id);
    await host.close();
    expect([turn.events, fakes.launches('ada')]).toEqual([[], []]);
  });
});

describe.concurrent('silence', () => {
  test('times out, and ends the process', async (context) => {
    const { start, clock, fakes } = await bench(context, 'codex');
    const turn = start(['Hm.', { hang: true }]);
    await turn.said('Hm.');
    clock.advance(TIMEOUT_MS);
    expect((await turn.result()).failure).toEqual({
      kind: 'timed-out',
      message: 'The agent was silent for 5 min.',
      fix: 'If it needs longer, raise `agents.ada.timeout`.',
    });
    await until(() => !isRunning(fakes.prompts('ada')[0].pid));
  });

  test('is neither slow work nor a wait for approval', async (context) => {
    const { start, clock, fakes, host } = await bench(context, 'claude');
    const turn = start(['A', { gate: 'b' }, 'B', { gate: 'c' }, { command: 'make' }, 'C']);
    for (const [said, gate] of ['Ab', 'Bc']) {
      await turn.said(said);
      clock.advance(TIMEOUT_MS * 0.6);
      fakes.release(gate);
    }
    const { id } = await until(() => turn.all('permission')[0]);
    clock.advance(TIMEOUT_MS * 3);
    await new Promise((resolve) => clock.after(0, () => resolve(true)));
    host.answer(turn.id, id, true);
    expect(await turn.result()).toMatchObject({ text: 'AB\n\nC' });
  });
});

describe.concurrent('seats', () => {
  test.for(KEPT_ALIVE)('%s keeps rooms and seats in one folder apart', async (type, context) => {
    const { turn, host, fakes } = await bench(context, type);
    const seats = [{ room: 'r1' }, { room: 'r2' }, { room: 'r1', seat: 'critic' }];
    const firsts = await Promise.all(seats.map((seat, index) => turn('Hi.', { ...seat, prompt: `Seat ${index}` })));
    await host.release('r1');
    await Promise.all(seats.map((seat, index) => turn('Hi.', { ...seat, session: firsts[index].session })));
    const histories = firsts.map(({ session }) => fakes.prompts('ada').findLast((p) => p.session === session).history);
    expect(histories).toEqual([['Seat 0'], ['Seat 1'], ['Seat 2']]);
  });

  test('a request with no session is a new conversation, even on a live seat', async (context) => {
    const { turn, fakes } = await bench(context, 'claude');
    const [first, second] = [await turn('One.'), await turn('Two.')];
    expect(second.session).not.toBe(first.session);
    expect(fakes.prompts('ada')[1].history).toEqual([]);
  });

  test('a warmed process takes the turn, and is reaped when idle', async (context) => {
    const { turn, host, seat, fakes, clock } = await bench(context, 'gemini');
    host.warm(seat);
    const { pid } = await until(() => fakes.launches('ada')[0]);
    const { session } = await turn('One.');
    expect(fakes.prompts('ada')[0].pid).toBe(pid);
    clock.advance(10 * 60_000);
    await until(() => !isRunning(pid));
    expect(await turn('Two.', { session })).toMatchObject({ text: 'Two.', session });
  });

  test('a second start of a running turn does nothing', async (context) => {
    const { start, host, fakes } = await bench(context, 'claude');
    const turn = start([{ gate: 'go' }, 'Once.']);
    host.start(turn.request, () => {});
    expect(await host.has(turn.id)).toBe(true);
    fakes.release('go');
    expect(await turn.result()).toMatchObject({ text: 'Once.' });
    expect(fakes.prompts('ada')).toHaveLength(1);
  });

  test('a missing CLI, workspace or agent fails only its turn', async (context) => {
    const { turn, fakes, workspace } = await bench(context, 'claude');
    fakes.uninstall('claude');
    expect((await turn([])).failure).toMatchObject({
      kind: 'not-installed',
      fix: expect.stringContaining('npm install'),
    });
    expect((await turn([], { agent: 'bob' })).failure.message).toBe('There is no agent "bob" on this host.');
    expect((await turn([], { workspace: '/etc' })).failure.message).toBe('There is no workspace "/etc" on this host.');
    rmSync(workspace, { recursive: true });
    expect((await turn([])).failure.message).toBe(`The workspace ${workspace} is not a folder.`);
  });

  test('a child gets its own folder and only listed variables, never a chat token', async (context) => {
    const env = {
      LANG: 'C',
      ANTHROPIC_API_KEY: 'mine',
      OPENAI_API_KEY: 'theirs',
      AWS_SECRET_ACCESS_KEY: 'aws',
      SLACK_BOT_TOKEN: 'xoxb-1',
    };
    const agent = { env: { FOO: 'bar', COPY: 'xoxb-1', DISCORD_TOKEN: 'other' } };
    const { turn, fakes, options } = await bench(context, 'claude', { env, agent });
    await turn('Hi.', { workspace: undefined });
    const [launch] = fakes.launches('ada');
    // macOS adds a variable of its own to every process.
    const names = Object.keys(launch.env).filter((name) => !/^(CLAUDE_CODE_|__CF)/.test(name));
    expect(names.sort()).toEqual([
      'ANTHROPIC_API_KEY',
      'CLAUDE_CONFIG_DIR',
      'CLAUDE_SECURESTORAGE_CONFIG_DIR',
      'FAKE_NAME',
      'FOO',
      'HOME',
      'LANG',
      'PATH',
      'ROOMFUL_AGENT',
      'ROOMFUL_OUTPUT',
      'ROOMFUL_PROCESS',
      'ROOMFUL_ROOM',
    ]);
    expect([launch.cwd, launch.env.ROOMFUL_ROOM]).toEqual([join(options.home, 'rooms/r1/work'), 'r1']);
  });
});

describe.concurrent('limits', () => {
  test('turns get their places in order, and a cancelled one gives up its place', async (context) => {
    const { host, turn } = await bench(context, 'exec', { limits: { turns: 1 } });
    const admitted = [];
    for (const id of ['a', 'b', 'c', 'd']) void host.reserve(id).then(() => admitted.push(id));
    await until(() => admitted.length);
    expect(admitted).toEqual(['a']);
    void host.cancel('c');
    await turn('Hi.', { id: 'a' });
    expect(admitted).toEqual(['a', 'c', 'b']);
  });

  test('a turn that waits for a person holds no place, and gets the next one with its answer', async (context) => {
    const { host, start, turn } = await bench(context, 'claude', { limits: { turns: 1, processes: 1 } });
    const asking = start([{ command: 'make' }, 'Made.']);
    const { id: request } = await until(() => asking.all('permission')[0]);
    expect((await turn('Hi.', { room: 'r2' })).text).toBe('Hi.');

    const admitted = [];
    await host.reserve('running');
    void host.reserve('next').then(() => admitted.push(asking.all('finished').length));
    host.answer(asking.id, request, true);
    expect(asking.all('queued')).toEqual([{ type: 'queued', waiting: true }]);
    void host.cancel('running');
    expect((await asking.result()).text).toBe('Made.');
    expect(asking.all('queued').at(-1)).toEqual({ type: 'queued', waiting: false });
    expect(admitted).toEqual([1]);
  });

  test('the longest idle process makes way, and warming never does that', async (context) => {
    const { turn, host, seat, fakes } = await bench(context, 'claude', { limits: { processes: 2 } });
    for (const room of ['r1', 'r2']) await turn('Hi.', { room });
    host.warm({ ...seat, room: 'r4' });
    await turn('Hi.', { room: 'r3' });
    const pids = fakes.launches('ada').map(({ pid }) => pid);
    expect(pids).toHaveLength(3);
    expect(pids.filter(isRunning)).toEqual(pids.slice(1));
  });
});
