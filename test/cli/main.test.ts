import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { slackCreateLink, slackManifest } from '../../src/platforms/slack/setup/manifest.ts';
import { MAIN, Machine } from '../support/program.ts';

describe.concurrent('the command line', () => {
  test('prints its version', async () => {
    const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
    expect(await new Machine().run(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  });

  test.each([['strat'], ['demo', 'now'], ['manifest', 'irc'], ['--nope']])('refuses %s', async (...args) => {
    expect(await new Machine().run(args)).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('--help'),
    });
  });

  test('prints the manifest alone on standard output, and the link beside it', async () => {
    const machine = new Machine();
    const { stdout, stderr } = await machine.run(['manifest']);
    expect(JSON.parse(stdout)).toEqual(slackManifest());
    expect(stderr).toContain(slackCreateLink());
    expect(stderr).toContain(join(machine.home, '.env'));
  });

  test('plays the labelled demo when there is no token and no CLI, stores nothing and exits', async () => {
    const machine = new Machine();
    // The current folder's config could run commands, so it is never read.
    writeFileSync(join(machine.cwd, 'roomful.yaml'), 'not: valid');
    const program = machine.start();
    expect(await program.exited).toBe(0);
    expect(program.stdout).toMatch(
      /builder \(scripted\)[^]*→ reviewer[^]*reviewer \(scripted\)[^]*→ builder[^]*test passes/,
    );
    expect(program.stdout).toContain(`To connect Slack or Discord, run \`node ${MAIN} init\``);
    expect(program.stdout).not.toMatch(/\[NEXT|\[DONE/);
    expect(program.stdout).not.toContain('\x1b');
    expect(program.stderr).toBe('');
    expect(existsSync(machine.home)).toBe(false);
  });

  test('stops at a misspelt key with one line that gives the fix', async () => {
    const machine = new Machine();
    const file = machine.write('other.yaml', 'version: 1\nalow: [U1]\n');
    const stderr = `${file}:2: alow is not a known key. Did you mean "allow"?\n`;
    expect(await machine.run(['start', '-c', file])).toEqual({ code: 78, stdout: '', stderr });
  });

  test('says where it looked when there is no token, or half a pair', async () => {
    const [none, half] = [new Machine(), new Machine({ dotenv: 'SLACK_APP_TOKEN=xapp-1' })];
    const [first, second] = await Promise.all([none.run(['start']), half.run()]);
    expect([first.code, second.code]).toEqual([78, 78]);
    expect(first.stderr).toContain(
      `No chat tokens are set. Roomful looked in the environment and in ${none.home}/.env`,
    );
    expect(second.stderr).toContain(
      `SLACK_BOT_TOKEN is not set. Roomful looked in the environment and in ${half.home}/.env.`,
    );
  });
});
