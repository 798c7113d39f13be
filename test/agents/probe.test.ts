import { describe, expect, test } from 'vitest';
import { probeAgent } from '../../src/agents/probe.ts';
import { KEPT_ALIVE, setting } from '../hosts/test-host.ts';
import { isRunning } from '../support/fake-clis.ts';
import { until } from '../support/wait.ts';

describe.concurrent('probeAgent', () => {
  test.for(KEPT_ALIVE)('tells whether %s is logged in, with no prompt and no process left', async (type) => {
    const { agent, fakes, ...options } = setting(type);
    expect(await probeAgent(agent, options)).toBeUndefined();
    fakes.logOut('ada');
    expect(await probeAgent(agent, options)).toMatchObject({ kind: 'logged-out', fix: expect.stringContaining(type) });
    expect(fakes.prompts('ada')).toEqual([]);
    expect(fakes.launches('ada').filter(({ pid }) => isRunning(pid))).toEqual([]);
  });

  test('names a missing CLI, where it looked and how to install it', async () => {
    const { agent, fakes, ...options } = setting('codex');
    fakes.uninstall('codex');
    expect(await probeAgent(agent, options)).toEqual({
      kind: 'not-installed',
      message: `codex was not found on PATH (${fakes.path}).`,
      fix: 'On the host, run `npm install -g @openai/codex`, or give its path as `agents.ada.command`.',
    });
  });

  test('never runs a plain command', async () => {
    const { agent, fakes, ...options } = setting('exec');
    expect(await probeAgent(agent, options)).toBeUndefined();
    expect(fakes.launches('ada')).toEqual([]);
  });

  test('gives up on a CLI that does not answer', async () => {
    const { agent, fakes, ...options } = setting('acp', { agent: { command: ['fake-exec'] } });
    const probe = probeAgent(agent, options);
    const { pid } = await until(() => fakes.launches('ada')[0]);
    options.clock.advance(20_000);
    expect(await probe).toBeUndefined();
    expect(isRunning(pid)).toBe(false);
  });
});
