import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { inspectAgent } from '../../src/agents/probe.ts';
import { systemClock } from '../../src/base/clock.ts';
import { bench } from '../hosts/test-host.ts';
import { OTHERS_BIN } from './support/install-others.js';
import { installed } from './support/others.ts';

const REPLY = `${'A long line that a terminal would wrap. '.repeat(10)}[NEXT: bob]`;

test.for(installed('ollama'))("%s's client takes a turn, and says when its server is down", async (type, t) => {
  const asked = [];
  const server = createServer(async (request, response) => {
    if (request.url === '/api/version') return void response.end('{"version":"0.24.0"}');
    if (request.url !== '/api/generate') return void response.end('{}');
    asked.push(await json(request));
    const lines = [{ thinking: 'Not a reply. [DONE]' }, { response: REPLY }, { done: true }];
    response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.onTestFinished(() => void server.close());
  const env = {
    PATH: `${OTHERS_BIN}:/usr/bin:/bin`,
    OLLAMA_HOST: `127.0.0.1:${(server.address() as AddressInfo).port}`,
  };
  const { turn, options } = await bench(t, type, { env, agent: { model: 'chosen-model', sandbox: true } });
  const inspect = () => inspectAgent(options.agents[0], { ...options, clock: systemClock });

  expect(await inspect()).toMatchObject({ version: '0.24.0', login: 'logged-in' });
  expect((await turn([], { prompt: '/bye Dana: hello' })).text.trim()).toBe(REPLY);
  expect(asked).toMatchObject([{ model: 'chosen-model', prompt: expect.stringContaining('/bye Dana: hello') }]);

  server.close().closeAllConnections();
  const down = { kind: 'logged-out', fix: expect.stringContaining('`ollama serve`') };
  expect(await inspect()).toMatchObject({ version: '0.24.0', failure: down });
  expect((await turn([])).failure).toMatchObject(down);
});
