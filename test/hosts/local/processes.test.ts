import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openLocalHost } from '../../../src/hosts/local/local-host.ts';
import { isRunning, type Step } from '../../support/fake-clis.ts';
import { tempFolder } from '../../support/folders.ts';
import { until } from '../../support/wait.ts';
import { bench, TIMEOUT_MS } from '../test-host.ts';

const FAMILY: Step[] = [{ ignoreCancel: true }, { spawn: 'child' }, { spawn: 'detached' }, 'Busy.'];
const survivors = (fakes) => [fakes.prompts('ada')[0].pid, ...fakes.descendants('ada')].filter(isRunning);

describe.concurrent('the whole tree goes', () => {
  const endings = {
    cancel: ({ host }, turn) => host.cancel(turn.id),
    timeout: ({ clock }) => clock.advance(TIMEOUT_MS),
    release: ({ host }) => host.release('r1', 'ada'),
    close: ({ host }) => host.close(),
  };

  test.for(Object.keys(endings))('on %s, by force', async (ending, context) => {
    const all = await bench(context, 'claude');
    const turn = all.start([...FAMILY, { hang: true }]);
    await turn.said('Busy.');
    expect(survivors(all.fakes)).toHaveLength(3);
    await endings[ending](all, turn);
    await until(() => survivors(all.fakes).length === 0);
    await all.host.close();
    expect(readdirSync(join(all.options.home, 'processes'))).toEqual([]);
    await until(() => all.clock.pending === 0);
  });

  test('when the CLI crashes', async (context) => {
    const { start, fakes, options } = await bench(context, 'codex');
    const turn = start([...FAMILY, { gate: 'go' }, { crash: 'Panic' }]);
    await until(() => recordIn(options.home).record.members.length === 3);
    fakes.release('go');
    expect((await turn.result()).failure.kind).toBe('crashed');
    await until(() => survivors(fakes).length === 0);
  });

  test('when the CLI crashes just after starting a daemon', async (context) => {
    const { start, fakes } = await bench(context, 'codex');
    await start([{ spawn: 'detached' }, { crash: 'Panic' }]).result();
    expect(fakes.descendants('ada')).toHaveLength(1);
    await until(() => survivors(fakes).length === 0);
  });

  test('after a command has replied, although a descendant holds its pipe', async (context) => {
    const { start, fakes } = await bench(context, 'exec');
    const turn = start([{ spawn: 'child' }, 'Done.']);
    expect(await turn.result()).toMatchObject({ text: 'Done.' });
    expect(survivors(fakes)).toEqual([]);
    expect(turn.all('blocked')).toHaveLength(1);
  });
});

describe.concurrent('nothing runs between turns', () => {
  test.for([
    ['claude', 'child'],
    ['acp', 'detached'],
  ] as const)('what %s leaves as a %s process is ended before its turn finishes', async ([type, how], context) => {
    const { start, turn, fakes } = await bench(context, type);
    const { session } = await turn('Hello.');
    const leaving = start([{ spawn: how }, 'Started.'], { session });

    expect((await leaving.result()).text).toBe('Started.');
    expect(survivors(fakes)).toEqual([]);
    expect(leaving.all('blocked')).toMatchObject([{ reasons: [expect.stringContaining('turn ended: `node`.')] }]);
    await turn('Back.', { session });
    expect(fakes.prompts('ada')[2].history).toHaveLength(2);
  });

  test.for(['claude', 'codex', 'gemini'])('%s is ended if it goes on, and its next turn says so', async (type, t) => {
    const { start, turn, fakes } = await bench(t, type);
    const { session } = await turn([{ goOnAfter: 'rest' }, 'Done.']);
    fakes.release('rest');
    await until(() => survivors(fakes).length === 0);

    const next = start('Back.', { session });
    expect((await next.result()).text).toBe('Back.');
    expect(next.all('blocked')).toMatchObject([{ reasons: [expect.stringContaining('went on working')] }]);
  });

  test.for(['claude', 'codex'])("%s's reply is kept if it goes on in the same moment", async (type, t) => {
    const { turn, fakes } = await bench(t, type);
    t.expect(await turn(['Done.', { goOnAtOnce: true }])).toMatchObject({ text: 'Done.' });
    await until(() => survivors(fakes).length === 0);
  });

  test('files are not looked at until the processes of a stopped turn have ended', async (context) => {
    const { host, start, fakes, seat } = await bench(context, 'exec');
    const turn = start([...FAMILY, { hang: true }]);
    await turn.said('Busy.');
    void host.cancel(turn.id);

    await expect(host.work.look(seat)).rejects.toThrow('not in a git repository');
    expect(survivors(fakes)).toEqual([]);
  });
});

describe.concurrent('opening a host', () => {
  test('ends what a dead host left, and nothing of a host that still runs', async (context) => {
    const { start, fakes, options } = await bench(context, 'claude');
    start([...FAMILY, { hang: true }]);
    await until(() => recordIn(options.home).record.members.length === 3);
    await (await openLocalHost(options)).close();
    expect(survivors(fakes)).toHaveLength(3);

    await reopenAfterCrash(options, {});
    expect(survivors(fakes)).toEqual([]);
  });

  test('finds leftovers that it had no time to record', async (context) => {
    const { start, fakes, options } = await bench(context, 'claude');
    await start([...FAMILY, { hang: true }]).said('Busy.');
    await reopenAfterCrash(options, { members: [] });
    expect(survivors(fakes)).toEqual([]);
  });

  test('finds an unrecorded daemon whose parent is gone', async (context) => {
    const { turn, options } = await bench(context, 'claude');
    await turn('Hi.');
    const mark = randomUUID();
    const env = { ROOMFUL_PROCESS: mark };
    const daemon = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { detached: true, env });
    context.onTestFinished(() => void daemon.kill());
    await reopenAfterCrash(options, { mark, members: [] });
    expect(isRunning(daemon.pid)).toBe(false);
  });

  test('spares a stranger that has been given a recorded pid', async (context) => {
    const { turn, options } = await bench(context, 'claude');
    await turn('Hi.');
    const stranger = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { detached: true, env: {} });
    context.onTestFinished(() => void stranger.kill());
    await reopenAfterCrash(options, { members: [[stranger.pid, 'earlier']] });
    expect(isRunning(stranger.pid)).toBe(true);
  });
});

function recordIn(home: string) {
  const file = join(home, 'processes', readdirSync(join(home, 'processes'))[0], 'process.json');
  return { file, record: JSON.parse(readFileSync(file, 'utf8')) };
}

/** Opens a host on a copy of the records, as they would be if their owner had been killed. */
async function reopenAfterCrash(options, changes) {
  const home = tempFolder();
  cpSync(options.home, home, { recursive: true });
  const { file, record } = recordIn(home);
  writeFileSync(file, JSON.stringify({ ...record, owner: [process.pid, 'earlier'], ...changes }));
  await (await openLocalHost({ ...options, home })).close();
  expect(readdirSync(join(home, 'processes'))).toEqual([]);
}
