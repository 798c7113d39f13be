import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'vitest';
import { transcripts } from '../store/database.ts';
import { installFakeClis } from '../support/fake-clis.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { tempFolder } from '../support/folders.ts';
import { MAIN, Machine } from '../support/program.ts';
import { makeRepository, toolsFolder } from '../support/repository.ts';
import { until } from '../support/wait.ts';

const BYTES = 4 * 2 ** 20;
const TOOLS = { PATH: ['/usr/bin', '/bin'].join(delimiter) };
const mounting = (folder: string, then: string) => [
  '-rm',
  'sh',
  '-c',
  `mount -t tmpfs -o size=${BYTES} none "$0" && ${then}`,
  folder,
];
// Not on macOS, and not in a container that forbids user namespaces.
const canMount = spawnSync('unshare', mounting(tempFolder(), 'true'), { env: TOOLS }).status === 0;

/** A small file system at `folder`, which only the processes that `enter` it see there. */
async function smallDisk(t, folder: string) {
  const holder = spawn('unshare', mounting(folder, 'echo && cat'), { env: TOOLS });
  t.onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  const seen = `/proc/${holder.pid}/root${folder}`;
  return {
    seen,
    enter: ['-t', String(holder.pid), '-U', '-m', '--preserve-credentials'],
    fill() {
      t.expect(() => writeFileSync(join(seen, 'filler'), Buffer.alloc(BYTES))).toThrow('ENOSPC');
      t.expect(statfsSync(seen).bavail).toBe(0);
    },
    free: () => rmSync(join(seen, 'filler')),
  };
}

test.runIf(canMount)(
  'on a full disk the room is told, and loses nothing, also through a kill and a start',
  async (t) => {
    const chat = await startFakeSlack();
    t.onTestFinished(() => chat.close());
    const [{ dana }, { main }] = [chat.people, chat.channels];
    const [clis, folder] = [installFakeClis(tempFolder()), tempFolder()];
    const disk = await smallDisk(t, folder);
    const machine = new Machine({ path: [clis.path], env: { ...chat.env, ROOMFUL_HOME: folder } });
    writeFileSync(join(disk.seen, 'roomful.yaml'), JSON.stringify({ allow: [dana.id], agents: { claude: {} } }));

    const start = async () => {
      const bot = spawn('/usr/bin/nsenter', [...disk.enter, process.execPath, MAIN, 'start'], { env: machine.env });
      const exited = once(bot, 'exit');
      const stop = (signal: NodeJS.Signals) => (bot.kill(signal), exited);
      t.onTestFinished(async () => {
        await stop('SIGTERM');
      });
      let output = '';
      for (const stream of [bot.stdout, bot.stderr]) stream.on('data', (text) => (output += text));
      await until(() => output.includes('Roomful is ready') || bot.exitCode !== null);
      t.expect(output).toContain('Roomful is ready');
      return stop;
    };
    const say = (text: string) => chat.say(dana, main, `${chat.mention()} ${text}`);
    const replies = () =>
      chat.messages(main).flatMap(({ name, text }) => (name === 'claude' ? text.split('\n')[0] : []));
    const warnings = () => chat.privateReplies(dana).filter(({ text }) => text.includes('disk is full')).length;

    clis.script('claude', [{ gate: 'full' }, 'One.'], 'Two.');
    const stop = await start();
    say('first');
    await until(() => clis.prompts('claude')[0]);
    disk.fill();
    clis.release('full');
    await until(() => chat.messages(main).some(({ text }) => /disk is full.*This room waits/.test(text)));
    t.expect(replies()).toEqual([]);
    disk.free();
    await until(() => chat.messages(main).some(({ text }) => text.includes('Your turn')) && replies().length === 1);

    disk.fill();
    const second = say('second');
    await until(() => warnings() > 0);
    t.expect(chat.acked(second)).toBe(false);
    await stop('SIGKILL');
    const stopAgain = await start();
    t.expect(clis.prompts('claude')).toHaveLength(1);
    disk.free();
    await until(() => replies().length === 2);
    await stopAgain('SIGTERM');

    t.expect(replies()).toEqual(['One.', 'Two.']);
    cpSync(disk.seen, machine.home, { recursive: true });
    const [{ messages }] = await transcripts(machine.home);
    t.expect(messages.map(({ text }) => text)).toEqual(['first', 'One.', 'second', 'Two.']);
  },
);

test.runIf(canMount)('an undo that meets a full disk changes nothing, and works once there is room', async (t) => {
  const chat = await startFakeSlack();
  t.onTestFinished(() => chat.close());
  const [{ dana }, { main }] = [chat.people, chat.channels];
  const [clis, folder, shop] = [installFakeClis(tempFolder()), tempFolder(), makeRepository()];
  const disk = await smallDisk(t, folder);
  const large = 'a line\n'.repeat(50_000);
  for (const name of ['a', 'z']) shop.write(name, large);
  cpSync(shop.path, disk.seen, { recursive: true });
  const workspaces = { shop: { path: folder, worktree: false } };
  const config = JSON.stringify({ allow: [dana.id], agents: { claude: { access: 'edit' } }, workspaces });
  const machine = new Machine({ config, path: [clis.path, toolsFolder()], env: chat.env });
  const bot = spawn('/usr/bin/nsenter', [...disk.enter, process.execPath, MAIN, 'start'], { env: machine.env });
  t.onTestFinished(async () => {
    bot.kill();
    await once(bot, 'exit');
  });
  await until(() => chat.sockets() > 0);
  const post = (text: string) => until(() => chat.messages(main).findLast((each) => each.text.includes(text)));
  const undo = async () => {
    chat.command(dana, main, '/room undo');
    chat.click(dana, await until(() => chat.messages(main).find(({ buttons }) => buttons.includes('Undo'))), 'Undo');
  };
  const files = () =>
    ['a', 'new', 'z'].map((name) => existsSync(join(disk.seen, name)) && statSync(join(disk.seen, name)).size);

  clis.script('claude', [...['a', 'new', 'z'].map((edit) => ({ edit, content: 'x' })), 'Changed.']);
  chat.say(dana, main, `${chat.mention()} go`);
  await post('Changed.');
  // Room for one of the two files.
  writeFileSync(join(disk.seen, 'spare'), Buffer.alloc(500_000));
  disk.fill();
  rmSync(join(disk.seen, 'spare'));
  await undo();
  await post('Nothing was undone. ');
  t.expect(files()).toEqual([1, 1, 1]);
  t.expect(existsSync(join(disk.seen, '.roomful-undo'))).toBe(false);
  disk.free();
  await post('Dana said yes');
  await undo();
  await post('Dana undid');
  t.expect(files()).toEqual([large.length, false, large.length]);
});
