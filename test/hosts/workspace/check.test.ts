import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { listProcesses } from '../../../src/process/process-tree.ts';
import { until } from '../../support/wait.ts';
import { never, text, workBench } from '../test-workspace.ts';

const isAlive = async (pid: number) => (await listProcesses()).some((each) => each.pid === pid);

describe.concurrent('a check', { timeout: 60_000 }, () => {
  test('gets no secret and no input, and follows a reload', async (context) => {
    const { expect } = context;
    const env = { SLACK_BOT_TOKEN: 'xoxb-1', LANG: 'xoxb-1', ANTHROPIC_API_KEY: 'k', SSH_AUTH_SOCK: 's', TZ: 'UTC' };
    const { work, site, host, options, repo } = await workBench(context, { files: null, check: 'cat; env', env });
    const { output, ...result } = await work.check(site, never);
    expect(result).toMatchObject({ passed: true, how: 'exited with code 0' });
    expect(output.split('\n')).toEqual(expect.arrayContaining(['ROOMFUL_AGENT=1', 'TZ=UTC']));
    expect(output).not.toMatch(/xoxb|ANTHROPIC|SSH/);
    await expect(work.check({ ...site, folder: repo }, never)).rejects.toThrow('has no `check`');

    const check = String.raw`seq 200000; printf '10%%\r\033[31mfailed\033[0m\a\r\n' >&2; exit 2`;
    host.reconfigure({ ...options, workspaces: [{ name: 'shop', path: repo, check }] });
    const failed = await work.check(site, never);
    expect(failed).toMatchObject({ passed: false, how: 'exited with code 2' });
    expect(failed.output).toBe([...Array.from({ length: 59 }, (_, n) => 199_942 + n), 'failed'].join('\n'));
  });

  test('gives at most 4,000 characters, cut between lines', async (context) => {
    const { work, site } = await workBench(context, { files: null, check: `seq -f '%0999g' 9` });
    const { output } = await work.check(site, never);
    context.expect(output.split('\n').map(Number)).toEqual([6, 7, 8, 9]);
  });

  test.for(['timeout', 'abort', 'close', 'exit'])('leaves no process after its %s', async (ending, context) => {
    const { expect } = context;
    const check = `sleep 600 & echo $! > pid; echo begun; until test -e done; do sleep 0.1; done`;
    const { work, site, host, options, repo } = await workBench(context, { files: null, check });
    const abort = new AbortController();
    const result = work.check(site, abort.signal).catch((error) => error.message);
    const pid = await until(() => Number(text(repo, 'pid')));
    expect(readdirSync(join(options.home, 'processes'))).toHaveLength(1);
    if (ending === 'timeout') options.clock.advance(600_000);
    if (ending === 'abort') abort.abort();
    if (ending === 'close') await host.close();
    if (ending === 'exit') await work.write(site, 'done', '');
    expect(await result).toEqual(
      {
        timeout: expect.objectContaining({ passed: false, how: 'was stopped after 10 min' }),
        abort: 'The command was stopped.',
        close: 'Roomful is shutting down.',
        exit: expect.objectContaining({ passed: true, output: 'begun' }),
      }[ending],
    );
    expect(await isAlive(pid)).toBe(false);
    expect(readdirSync(join(options.home, 'processes'))).toEqual([]);
  });
});
