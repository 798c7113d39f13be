import { Readable } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, test, vi } from 'vitest';
import { probeAgent } from '../../../src/agents/probe.ts';
import { bench, setting, TIMEOUT_MS } from '../../hosts/test-host.ts';
import { type Answer, delta, event, refusal, startFakeEndpoint } from '../../support/fake-endpoint.ts';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';

const KEY = 'plain-dummy-value';

async function apiBench(context, agent = {}) {
  const endpoint = await startFakeEndpoint(context);
  const rig = await bench(context, 'api', {
    agent: { model: 'small', baseUrl: endpoint.url, apiKeyEnv: 'LLM', ...agent },
    env: { LLM: KEY, OPENAI_API_KEY: 'for-openai-only' },
  });
  const start = (answer: Answer, overrides = {}) => {
    endpoint.script(answer);
    return rig.start([], overrides);
  };
  return { ...rig, endpoint, start };
}

const endless = (piece: string) => (response) =>
  Readable.from(Array(Math.ceil(500e6 / piece.length)).fill(piece)).pipe(response);

describe.concurrent('an api agent', () => {
  test('streams a reply with its usage, and is read-only, blind and without a session', async (t) => {
    const { host, endpoint, start } = await apiBench(t, { temperature: 0, maxTokens: 50, access: 'full' });
    const turn = start('Über you. [NEXT: bob]', { images: [{ path: '/shot.png', mediaType: 'image/png' }] });
    t.expect(await turn.result()).toMatchObject({
      text: 'Über you. [NEXT: bob]',
      usage: { input: 200, cached: 800, output: 10 },
      session: undefined,
    });
    t.expect([turn.all('text').length, turn.all('blind').length]).toEqual([7, 1]);
    t.expect(endpoint.requests).toMatchObject([
      { path: '/v1/chat/completions', headers: { authorization: `Bearer ${KEY}` } },
    ]);
    t.expect(endpoint.requests[0].body).toEqual({
      model: 'small',
      messages: [{ role: 'user', content: 'Dana: hello' }],
      temperature: 0,
      max_tokens: 50,
      stream: true,
      stream_options: { include_usage: true },
    });
    t.expect(host.agents()).toMatchObject([{ access: 'read-only', enforced: true, sessions: false }]);
  });

  test.for<[string, Answer, string, RegExp]>([
    ['a bad key', refusal(401, { message: 'Incorrect API key', code: 'invalid_api_key' }), 'logged-out', /set `LLM`/],
    ['a throttle', refusal(429, { message: 'Slow down', code: 'rate_limit_exceeded' }), 'throttled', /Slow down/],
    ['no quota', refusal(429, { message: 'Check your plan', code: 'insufficient_quota' }), 'out-of-quota', /your plan/],
    ['no credit', refusal(402, { message: 'Pay up' }), 'out-of-quota', /Pay up/],
    [
      'a long prompt',
      refusal(400, { message: 'Too long', code: 'context_length_exceeded' }),
      'context-full',
      /Too long/,
    ],
    ['a wrong model', refusal(404, { message: 'No such model' }), 'crashed', /No such model.*`base_url` and `model`/],
    ['a server fault', refusal(500, { message: 'Oops' }), 'unavailable', /500 Oops/],
    [
      'an error in mid-stream',
      (r) => r.end(delta('Hi') + event({ error: { message: 'Busy', code: 429 } })),
      'throttled',
      /Busy/,
    ],
    ['a stream that stops short', (r) => r.end(delta('Hi')), 'unavailable', /broke off/],
    ['a web page', (r) => r.end('<html></html>'), 'crashed', /did not stream a chat completion/],
    ['thought without words', (r) => r.end(delta('', 'length')), 'crashed', /Raise `agents.ada.max_tokens`/],
    ['a reply at its limit', (r) => r.end(delta('Hi', 'length')), 'cut-off', /limit on tokens.*Raise `agents.ada.max_/],
    ['a filtered reply', (r) => r.end(delta('Hi', 'content_filter')), 'cut-off', /content filter.*other words/],
    ['a filtered prompt', (r) => r.end(delta('', 'content_filter')), 'invalid-request', /content filter/],
    ['an ending of its own', (r) => r.end(delta('Hi', 'out_of_memory')), 'cut-off', /out_of_memory/],
    ['a refused request', refusal(400, { message: 'A bad character' }), 'invalid-request', /A bad character/],
    ['a redirect', (r) => r.writeHead(307, { location: '/elsewhere' }).end(), 'crashed', /redirect/],
    ['500 MB of text', endless(delta('x'.repeat(10_000))), 'crashed', /reply grew past/],
    ['500 MB in one line', endless('x'.repeat(100_000)), 'crashed', /more than 1 MB/],
  ])('fails once on %s, and hangs up', async ([, answer, kind, words], t) => {
    const { endpoint, start } = await apiBench(t);
    const { failure } = await start(answer).result();
    t.expect(failure.kind).toBe(kind);
    t.expect(`${failure.message} ${failure.fix}`).toMatch(words);
    await until(() => endpoint.requests[0].closed);
    t.expect(endpoint.requests).toHaveLength(1);
  });

  test.for([
    ['during its reply', 'Begun'],
    ['before any answer', ''],
  ])('hangs up when it is cancelled %s, after a garbage collection', async ([, begun], t) => {
    const { host, endpoint, start } = await apiBench(t);
    const cancelled = start((response) => begun && response.write(delta(begun)));
    await (begun ? cancelled.said(begun) : until(() => endpoint.requests[0]));
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    void host.cancel(cancelled.id);
    await until(() => endpoint.requests[0].closed);
    t.expect(endpoint.requests).toHaveLength(1);
  });

  test('hangs up when it is cancelled, or has been silent too long', async (t) => {
    const { host, clock, endpoint, start } = await apiBench(t);
    const cancelled = start((response) => response.write(delta('Begun')));
    await cancelled.said('Begun');
    void host.cancel(cancelled.id);
    await until(() => endpoint.requests[0].closed);

    const silent = start(() => {});
    await until(() => endpoint.requests[1]);
    clock.advance(TIMEOUT_MS);
    t.expect((await silent.result()).failure.kind).toBe('timed-out');
    await until(() => endpoint.requests[1].closed);
    t.expect(cancelled.events).toEqual([{ type: 'text', text: 'Begun' }]);
  });

  test('names an endpoint that is down, and a key that is missing', async (t) => {
    const { endpoint, start } = await apiBench(t);
    endpoint.close();
    t.expect((await start('').result()).failure.message).toMatch(/Could not reach http:\/\/127.*ECONNREFUSED/);
    const { agent, ...around } = setting('api', { agent: { baseUrl: endpoint.url, apiKeyEnv: 'LLM' } });
    t.expect(await probeAgent(agent, around)).toMatchObject({ kind: 'logged-out', message: 'LLM is not set.' });
  });

  test('takes a seat in a room, is told the whole talk each turn, is priced, and never shows its key', async (t) => {
    const endpoint = await startFakeEndpoint(t);
    const price = { input: 1000, cached: 0, output: 0 };
    const sage = { type: 'api', model: 'small', base_url: endpoint.url, api_key_env: 'LLM', price };
    const world = await startWorld(t, { config: { agents: { sage } }, env: { LLM: KEY } });
    endpoint.script('A walrus. [DONE]', refusal(401, { message: `Bad key ${KEY}` }));
    world.command('/room start name an animal');
    await world.post('A walrus.');
    await world.post('$0.20');
    world.say('and another');
    await world.post('Bad key [secret]');
    t.expect(endpoint.requests[1].body.messages[0].content).toMatch(/name an animal[^]*A walrus[^]*and another/);
    t.expect(JSON.stringify(world.posts()) + world.logs()).not.toContain(KEY);
  });
});

test("another endpoint gets nothing that is meant for OpenAI's", async (t) => {
  t.onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['API_KEY', 'ORG_ID', 'PROJECT_ID']) vi.stubEnv(`OPENAI_${name}`, 'for-openai-only');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-secret: for-openai-only');
  const { endpoint, start } = await apiBench(t, { apiKeyEnv: undefined });
  t.expect((await start('Hello.').result()).text).toBe('Hello.');
  t.expect(endpoint.requests[0].headers.authorization).toBeUndefined();
  t.expect(JSON.stringify(endpoint.requests)).not.toContain('for-openai-only');
});
