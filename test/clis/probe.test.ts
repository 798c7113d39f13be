import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { probeAgent } from '../../src/agents/probe.ts';
import { systemClock } from '../../src/base/clock.ts';
import { tempFolder } from '../support/folders.ts';
import { CODEX_QUIET, writeFiles } from './support/home.ts';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const NO_KEYS = { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined, GEMINI_API_KEY: undefined };

/** A probe that cannot tell also finds no failure, but it warns. */
async function probe({ agent, env }) {
  const warnings = [];
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(line) });
  return {
    failure: await probeAgent(agent, {
      env,
      home: tempFolder(),
      ownFiles: [],
      workspaces: [],
      clock: systemClock,
      log,
    }),
    warnings,
  };
}

describe.for(CLIS)('%s', (cli) => {
  test('is found to be logged in without a call to the model', async () => {
    const seated = await seat(cli);

    expect(await probe(seated)).toEqual({ failure: undefined, warnings: [] });
    expect(seated.model.requests).toEqual([]);
  });

  test('is found to be logged out, by the probe and by a turn', async () => {
    const seated = await seat(cli, 'ask', NO_KEYS);
    // Codex asks for no login where the config names a provider, so it gets the mock as its built-in one.
    writeFiles(seated.home, { '.codex/config.toml': `openai_base_url = "${seated.model.url}/v1"\n${CODEX_QUIET}` });
    const loggedOut = { kind: 'logged-out', fix: expect.stringContaining(cli) };

    expect((await probe(seated)).failure).toMatchObject(loggedOut);
    expect((await seated.turn('Dana: hello', [])).outcome).toMatchObject(loggedOut);
    expect(seated.model.requests).toEqual([]);
  });
});
