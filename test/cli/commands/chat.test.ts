import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { installFakeClis, isRunning } from '../../support/fake-clis.ts';
import { tempFolder } from '../../support/folders.ts';
import { Machine } from '../../support/program.ts';
import { until } from '../../support/wait.ts';

function setUp(config?: string, dotenv?: string) {
  const clis = installFakeClis(tempFolder());
  return { clis, machine: new Machine({ config, dotenv, path: [clis.path] }) };
}

describe.concurrent('the terminal room, from a pipe', () => {
  test('shows the folder and the CLIs it found, and takes each line when the floor is free', async () => {
    const { clis, machine } = setUp();
    clis.uninstall('gemini');
    clis.script('claude', 'First line.\nSecond line. [NEXT: codex]');
    clis.script('codex', 'Agreed. [DONE]', 'You are welcome.');
    const { code, stdout, stderr } = await machine.run([], '\ufeffclaude: look\r\n\r\ncodex: and now?\r\n/room why');
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toContain(`┃ Folder: ${machine.cwd}\n┃ Agents: claude, codex\n`);
    expect(stdout).toContain('To connect Slack');
    expect(stdout).toMatch(
      /claude\n {2}First line.\n {2}Second line.\n {2}→ codex[^]*Agreed.[^]*you> codex: and now\?[^]*You are welcome.[^]*3 turns/,
    );
    expect(stdout.match(/First line|Second line|Agreed/g)).toHaveLength(3);
    expect(stdout).not.toMatch(/\[NEXT|"level"/);
    expect(clis.launches('claude').at(-1).cwd).toBe(machine.cwd);
  });

  test('takes an approval from the next line, and denies a request once the input has ended', async () => {
    const { clis, machine } = setUp('agents: { claude: }\nworkspaces: { shop: { path: ../shop } }');
    const shop = join(machine.root, 'shop');
    mkdirSync(shop);
    clis.script('claude', [{ command: 'touch a', creates: 'a' }, { command: 'touch b', creates: 'b' }, 'Over.']);
    const { code, stdout } = await machine.run(['chat'], 'go\n/approve\n');
    expect(code).toBe(0);
    expect(stdout).toContain(`Folder: ${shop}`);
    expect(stdout).toMatch(/touch a[^]*Approved by dana[^]*touch b[^]*nobody can approve[^]*Over\./);
    expect(existsSync(join(shop, 'a'))).toBe(true);
    expect(existsSync(join(shop, 'b'))).toBe(false);
  });

  test("reopens the folder's last room, and starts another in the same folder", async () => {
    const { clis, machine } = setUp('agents: { claude: }');
    await machine.run(['chat'], 'first topic');
    const { stdout } = await machine.run(
      ['chat'],
      '/resume\nmore\n/start again\n/end\n/room start rounds=1 second topic',
    );
    expect(stdout).toMatch(
      /reopened[^]*┃ first topic[^]*already open here[^]*Ended by dana · 2 turns[^]*┃ second topic[^]*1 turn/,
    );
    expect(clis.prompts('claude').map(({ history }) => history.length)).toEqual([0, 1, 0]);
    expect(clis.launches('claude').at(-1).cwd).toBe(machine.cwd);
  });

  test('hides secrets from the .env in replies and in its log', async () => {
    const { clis, machine } = setUp('agents: { claude: }', 'MY_API_KEY=hunter2hunter2\nROOMFUL_LOG_LEVEL=debug');
    clis.script('claude', [{ noise: true }, 'The key is hunter2hunter2, I think.\nBye.']);
    const { stdout } = await machine.run(['chat'], 'go\n/export');
    expect(stdout).toContain('The key is [secret], I think.');
    expect(readFileSync(/saved as (.*)/.exec(stdout)[1], 'utf8')).toContain('The key is [secret], I think.');
    const log = readFileSync(join(machine.home, 'chat.log'), 'utf8');
    expect(log).toContain('"level"');
    expect(stdout + log).not.toContain('hunter2');
  });

  test('ends the room and its agents on SIGTERM', async () => {
    const { clis, machine } = setUp('agents: { claude: }');
    clis.script('claude', { hang: true });
    const program = machine.start(['chat']);
    program.type('go');
    const { pid } = await until(() => clis.prompts('claude')[0]);
    expect(await program.stop()).toBe(0);
    expect(program.stdout).toContain('Ended');
    expect(isRunning(pid)).toBe(false);
  });
});
