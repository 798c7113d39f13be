import { type AddressInfo, createServer } from 'node:net';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { catalogRow } from '../../src/agents/catalog/catalog.ts';
import { inspectAgent } from '../../src/agents/probe.ts';
import { systemClock } from '../../src/base/clock.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { writeFiles } from './support/home.ts';
import { OTHERS_BIN } from './support/install-others.js';
import { installed, OTHERS } from './support/others.ts';
import { seat } from './support/seat.ts';

const inspect = (agent, env) =>
  inspectAgent(agent, {
    env,
    home: tempFolder(),
    ownFiles: [],
    workspaces: [],
    clock: systemClock,
    log: pino({ level: 'silent' }),
  });

describe.for(OTHERS)('%s', (cli) => {
  test('reads no file that a message names, resumes on another model without old markers, and fails a 401', async () => {
    const { agent, model, turn, seen, workspace } = await seat(cli, 'read-only');
    writeFiles(workspace, { '.env': 'A=UNSENT', 'a.txt': 'UNSENT', 'b c.txt': 'UNSENT' });
    const mentions = `@.env, (@a.txt) me@a.txt @a.txt:1 @"b c.txt" @b\\ c.txt @${workspace}/a.txt`;
    const usage = { input: 60, cached: 40, output: 10 };
    const counted = cli === 'droid' ? undefined : usage;

    const first = await turn(`/help Dana: remember the walrus ${mentions}`, [{ text: 'Noted. [NEXT: bob]', usage }]);
    expect(first).toMatchObject({ outcome: 'Noted. [NEXT: bob]', usage: counted });
    expect(model.turns(cli)[0].body.model).toBe('chosen-model');
    expect(JSON.stringify(model.turns(cli)[0].body)).not.toContain('UNSENT');
    const talk = 'Error: 401 means that the rate limit was hit.';
    expect(await turn('Dana: and then?', [{ text: talk, usage }])).toMatchObject({ outcome: talk, usage: counted });

    // As `/room model` does, this ends the process. Oh My Pi's flag also takes a part of a name.
    const other = { omp: 'default-mod', droid: 'custom:default-0' }[cli] ?? agent.model.replace('chosen', 'default');
    Object.assign(agent, { models: [other] });
    const resumed = await turn('Dana: what was it?', [{ text: 'A walrus.', usage }], { model: other });
    expect(resumed).toMatchObject({ outcome: 'A walrus.', usage: counted });
    expect(resumed.pieces.join('')).toBe('A walrus.');
    expect(seen()).toContain('remember the walrus');
    expect(model.turns(cli).at(-1).body.model).toBe('default-model');

    const { outcome: refused } = await turn('Dana: the otter', [{ error: 'unauthorized' }], { model: other });
    expect(refused).toMatchObject({ kind: 'logged-out', fix: expect.stringContaining(cli) });
    expect((await turn('Dana: go on', [{ text: 'Back.' }])).outcome).toBe('Back.');
    expect(model.turns(cli).at(-1).body.model).toBe('chosen-model');

    const lost = await turn('Dana: hello', [], { session: '11111111-1111-4111-8111-111111111111' });
    expect(lost.outcome).toMatchObject({ kind: 'session-lost' });
  }, 240_000);

  test('shows its version and login without a call to the model', async () => {
    const { agent, env, model } = await seat(cli);

    expect(await inspect(agent, env)).toEqual({
      path: `${OTHERS_BIN}/${cli}`,
      version: catalogRow(cli).minVersion,
      login: cli === 'opencode' ? 'unknown' : 'logged-in',
    });
    expect(model.requests).toEqual([]);
  });
});

test.for(installed('qwen', 'copilot', 'pi', 'droid', 'omp', 'qoder'))('%s is found to be logged out', async (type) => {
  const agent = { name: type, type, access: 'ask', args: [], env: {} };

  expect(await inspect(agent, { PATH: `${OTHERS_BIN}:/usr/bin:/bin`, HOME: tempFolder() })).toMatchObject({
    version: catalogRow(type).minVersion,
    login: 'logged-out',
    failure: { kind: 'logged-out', fix: expect.stringContaining(type === 'qwen' ? '/auth' : `roomful login ${type}`) },
  });
});

test("OpenCode's usage for a turn with a tool is marked as incomplete, since it has only the last call", async () => {
  const { turn } = await seat('opencode', 'read-only');
  const usage = { input: 60, cached: 40, output: 10 };
  const steps = [
    { tool: { name: 'glob', input: { pattern: '*.md' } }, usage },
    { text: 'None.', usage },
  ];
  expect((await turn('Dana: any notes?', steps)).usage).toMatchObject({ ...usage, incomplete: true });
}, 240_000);

test('the port that OpenCode opens with no sandbox wants a password', async () => {
  const port = await freePort();
  const { agent, turn } = await seat('opencode', 'read-only');
  Object.assign(agent, { sandbox: false, args: ['--port', String(port)] });
  await turn('Dana: hello', [{ text: 'Hello.' }]);

  expect((await fetch(`http://127.0.0.1:${port}/session`)).status).toBe(401);
});

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await until(() => server.listening);
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
