import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { QUOTA_RESETS_AT } from './support/apis/api.ts';
import { CODEX_QUIET, writeFiles } from './support/home.ts';
import { seat } from './support/seat.ts';

// test/agents/cli-errors.test.ts has many more errors. These show that the CLIs send what it assumes.

const anthropic = (status: number, type: string, limits: Record<string, string> = {}) => ({
  status,
  headers: {
    'x-should-retry': 'false',
    ...Object.fromEntries(
      Object.entries(limits).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
    ),
  },
  body: { type: 'error', error: { type, message: 'No.' } },
});
const google = (message: string, details: object[] = []) => ({
  status: 429,
  body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } },
});

test("claude tells a subscription's brief throttle from spent credits and from an outage", async () => {
  const { turn } = await seat('claude', 'ask', {
    ANTHROPIC_API_KEY: undefined,
    CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token',
  });
  const failure = async (error) => (await turn('Dana: hello', [{ error }])).outcome;
  expect(
    await failure(anthropic(429, 'rate_limit_error', { status: 'rejected', reset: String(QUOTA_RESETS_AT) })),
  ).toMatchObject({ kind: 'throttled', message: expect.stringContaining('not your usage limit') });
  const credits = { status: 'rejected', 'overage-status': 'rejected', 'overage-disabled-reason': 'out_of_credits' };
  expect(await failure(anthropic(429, 'rate_limit_error', credits))).toMatchObject({ kind: 'out-of-quota' });
  expect(await failure(anthropic(500, 'api_error'))).toMatchObject({ kind: 'unavailable' });
});

test("gemini's throttle of several lines is seen in its log, and so is the reason for spent credits", async () => {
  const { turn } = await seat('gemini');
  const retryInfo = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '1s' };
  const throttled = await turn('Dana: hello', [{ error: google('Too fast.\n* limit: 10', [retryInfo]) }]);
  expect(throttled.outcome).toEqual({
    kind: 'throttled',
    message: 'Too fast.\n* limit: 10\nSuggested retry after 1s.',
  });
  const reason = { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'INSUFFICIENT_G1_CREDITS_BALANCE' };
  expect((await turn('Dana: hello', [{ error: google('No.', [reason]) }])).outcome).toMatchObject({
    kind: 'out-of-quota',
  });
});

test('codex gives up on a provider that it cannot reach, with the key that its config names', async () => {
  const { turn, home, model } = await seat('codex', 'full', { OWN_KEY: 'dummy-own-key' });
  const provider = (url: string) => ({
    '.codex/config.toml': `${CODEX_QUIET}model = "mock-model"\nmodel_provider = "own"\n[model_providers.own]
name = "own"\nbase_url = "${url}/v1"\nenv_key = "OWN_KEY"\nrequest_max_retries = 0\nstream_max_retries = 0`,
  });
  const closed = createServer().listen(0, '127.0.0.1');
  await once(closed, 'listening');
  writeFiles(home, provider(`http://127.0.0.1:${(closed.address() as AddressInfo).port}`));
  closed.close();
  expect((await turn('Dana: hello', [])).outcome).toMatchObject({ kind: 'unavailable' });

  writeFiles(home, provider(model.url));
  expect((await turn('Dana: and now?', [{ text: 'Back.' }])).outcome).toBe('Back.');
  expect(model.turns('codex')[0].authorization).toBe('Bearer dummy-own-key');
});

test('codex logs in with CODEX_ACCESS_TOKEN from the sandbox, and says so when that is refused', async () => {
  const tokens = [];
  const accounts = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    response.writeHead(401).end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void accounts.close());
  await once(accounts, 'listening');
  const { turn, home, model } = await seat('codex', 'ask', {
    OPENAI_API_KEY: undefined,
    CODEX_ACCESS_TOKEN: 'at-dummy',
    CODEX_AUTHAPI_BASE_URL: `http://127.0.0.1:${(accounts.address() as AddressInfo).port}`,
  });
  writeFiles(home, {
    '.codex/config.toml': `${CODEX_QUIET}openai_base_url = "${model.url}/v1"\nchatgpt_base_url = "${model.url}"`,
  });
  expect((await turn('Dana: hello', [])).outcome).toMatchObject({
    kind: 'logged-out',
    message: expect.stringContaining('CODEX_ACCESS_TOKEN'),
  });
  expect(tokens).toContain('Bearer at-dummy');
});
