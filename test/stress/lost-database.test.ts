import { truncateSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents } from '../store/database.ts';
import { Machine } from '../support/program.ts';

const config = 'agents: { a: { type: exec, command: [/bin/echo, Hello.], access: full } }';

test('every command that opens the store refuses an empty roomful.db, and changes no file', async () => {
  const machine = new Machine({ config, env: { DISCORD_TOKEN: 'abc', DISCORD_API_URL: 'http://127.0.0.1:1/api' } });
  const chat = machine.start(['chat']);
  chat.type('hello');
  await (await chat.printed('Hello.')).stop('SIGKILL');
  truncateSync(join(machine.home, 'roomful.db'));
  const before = contents(machine.home);
  const readers = ['rooms', 'export 0123456789', 'backup copy', 'migrate --to redis://127.0.0.1:1', 'doctor'];
  for (const command of ['start', 'chat', 'run x', 'ask --to a x', 'watch', ...readers]) {
    const { code, stdout, stderr } = await machine.run(command.split(' '));
    expect(`${code} ${stdout}${stderr}`, command).toMatch(/^78 [^]*roomful\.db has been cut to 0 bytes/);
  }
  expect(contents(machine.home)).toEqual(before);
});

test.each([1, 3, 5, 7, 9, 11, 14, 17, 20, 25])(
  'a first start that is killed at change %i to its home folder starts next time',
  async (change) => {
    const machine = new Machine({ config });
    let seen = 0;
    const watcher = watch(machine.home, () => ++seen === change && first.child.kill('SIGKILL'));
    const first = machine.start(['chat']);
    first.child.stdin.end('hello\n');
    await first.exited;
    watcher.close();
    expect(await machine.run(['chat'], 'hello\n')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Hello.'),
    });
  },
);
