import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { backUp } from '../../src/store/backup.ts';
import { apiOf } from '../support/control-api.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { CHANNELS, PEOPLE } from '../support/fake-slack/workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { toolsFolder } from '../support/repository.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';
import { database, transcripts } from './database.ts';

const FIXTURE = join(import.meta.dirname, '../fixtures/home-1');
const said = ({ messages }) => messages.map(({ name, text }) => `${name}: ${text}`);

test('a home folder of format 1 opens whole in another place, and each of its rooms goes on', async (t) => {
  const world = await startWorld(t);
  const { chat, clis, dana, machine } = world;
  await world.stop();
  rmSync(machine.home, { recursive: true });
  cpSync(FIXTURE, machine.home, { recursive: true });
  const [gated, open, ended] = await transcripts(machine.home);
  t.expect(said(ended)).toEqual(['Dana: claude: name the shop', 'claude: Call it Café Zoë 🥐.']);
  t.expect(said(open)).toEqual([
    'Dana: why is it charged twice?',
    'claude: Each retry makes a new key.',
    'codex: Fix it here or in the client?',
  ]);
  t.expect(gated.open).toBe(true);
  t.expect(open.open).toBe(true);
  t.expect(ended.open).toBe(false);

  const db = database(machine.home);
  world.clock.sleep(JSON.parse(db.get('presence/slack')).value.at + MINUTE - world.clock.now());
  await world.start();
  t.expect(await world.status()).toMatch(/2 turns[^]*\$0\.01/);
  clis.script('codex', 'Fixed here.');
  world.say('here please');
  await fastForwardUntil(world, () => world.replies().length === 1);
  t.expect(clis.prompts('codex').at(-1).text).toMatch(/Each retry makes a new key[^]*here please/);

  const { client } = apiOf(world);
  const approve = JSON.stringify(await client.room(gated.id)).match(/"label":"Approve"[^}]*?"action":"([^"]+)"/)[1];
  await client.answer(gated.id, approve);
  await fastForwardUntil(world, () => world.replies(chat.channels.second).length === 1);
  t.expect(clis.prompts('codex').at(-1).text).toMatch(/Do it:[^]*First the oven\./);

  for (const text of ['resume', 'claude: another']) chat.say(dana, chat.channels.direct, `${chat.mention()} ${text}`);
  await fastForwardUntil(world, () => world.replies(chat.channels.direct).length === 1);
  t.expect(clis.prompts('claude').at(-1).text).toMatch(/Café Zoë 🥐[^]*another/);
  t.expect(await transcripts(machine.home)).toHaveLength(3);
});

test('a home folder and a repository of format 1 carry on from a gate, an offer and checkpoints', async (t) => {
  const root = tempFolder();
  execFileSync('tar', ['xzf', `${FIXTURE}-git.tar.gz`, '--no-same-owner'], { cwd: root });
  const [home, shop] = ['home', 'shop'].map((name) => join(root, name));
  const git = (...args: string[]) => execFileSync('git', args, { cwd: shop, encoding: 'utf8' });
  const world = await startWorld(t, { path: [toolsFolder()] });
  await world.stop();
  world.machine.env.ROOMFUL_HOME = home;
  const [ended, inPlace, gated, offered] = await transcripts(home);
  t.expect(git('for-each-ref', 'refs/roomful')).toContain(ended.id);
  // An open room finds a repository that has moved. Nothing calls on this one, so its repository has to be in place.
  const record = join(home, 'rooms', ended.id, 'git/room.json');
  writeFileSync(record, readFileSync(record, 'utf8').replaceAll('/srv/format-1', root));
  world.clock.sleep(JSON.parse(database(home).get('presence/slack')).value.at + MINUTE - world.clock.now());
  await world.start();
  const { client } = apiOf(world, home);
  const notice = (id: string, text: string) =>
    fastForwardUntil(world, async () => (await client.room(id)).notices.findLast((each) => each.text.includes(text)));
  const press = async (id: string, label: string) => {
    const buttons = async () => (await client.room(id)).questions.flatMap((question) => question.buttons);
    await client.answer(id, (await until(async () => (await buttons()).find((each) => each.label === label))).action);
  };

  await press(offered.id, 'Commit');
  await press(offered.id, 'Push');
  await notice(offered.id, 'pushed');
  const pushed = git('-C', '../remote.git', 'show', '--format=', `roomful/${offered.id}`);
  t.expect(pushed).toMatch(/\+exports.add.* password=\n-port=1\n\+port=2.*\+notes/s);
  await client.command(offered.id, 'undo');
  await notice(offered.id, 'Back as before that turn: "notes.txt".');

  await press(gated.id, 'Approve');
  t.expect((await fastForwardUntil(world, () => world.clis.prompts('codex')[0])).text).toContain('+exports.add');

  await client.command(inPlace.id, 'diff');
  t.expect((await notice(inPlace.id, "This room's changes: 2 files +2 −0")).code).not.toContain('only for Dana');
  await client.command(inPlace.id, 'undo');
  await press(inPlace.id, 'Undo');
  await notice(inPlace.id, 'Back as before');
  t.expect(git('status', '--porcelain')).toBe('?? private.txt\n');

  t.expect(readFileSync(join(home, 'rooms', ended.id, 'work/old.txt'), 'utf8')).toBe('left behind\n');
  await until(() => git('for-each-ref', 'refs/roomful') === '');
  git('gc', '-q', '--prune=now');
  await client.command(ended.id, 'resume');
  await notice(ended.id, 'Not committed yet: 1 file');
  await client.command(ended.id, 'undo');
  await notice(ended.id, 'Back as before that turn: "old.txt".');
});

test('with a higher format, the bot and every reader refuse it and leave it as it was', async (t) => {
  const chat = await startFakeSlack();
  t.onTestFinished(() => chat.close());
  const machine = new Machine({ env: chat.env });
  cpSync(FIXTURE, machine.home, { recursive: true });
  const file = join(machine.home, 'roomful.db');
  // In the file itself, so that it stays as a backup has it, with no write-ahead log.
  const newer = Buffer.from(readFileSync(file, 'latin1').replace('format{"value":1}', 'format{"value":3}'), 'latin1');
  writeFileSync(file, newer);
  const runs = [['start'], ['rooms'], ['backup', 'copy']].map((args) => machine.run(args));
  for (const { code, stderr } of await Promise.all(runs))
    t.expect(`${code} ${stderr}`).toMatch(/^78 .*newer Roomful \(format 3/);
  t.expect(readFileSync(file).equals(newer)).toBe(true);
});

/** The fixture is never written again. For a new format, set WRITE_HOME to a new folder, and keep the `-kept` one. */
test.runIf(process.env.WRITE_HOME)('writes a home folder to keep', async (t) => {
  const home = process.env.WRITE_HOME;
  const files = {
    'roomful.yaml': `allow: [${PEOPLE.dana.id}]\nagents: { claude: {}, codex: {} }\n`,
    'flows/bake.yaml': `steps:
  - { name: plan, agent: claude, role: plan, output: PLAN.md, approve_after: true }
  - { name: implement, agent: codex, role: implement, inputs: [PLAN.md], prompt: "Do it: {inputs}" }
`,
  };
  const kept = `${home}-kept`;
  for (const folder of [home, kept]) {
    mkdirSync(join(folder, 'flows'), { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  }
  const world = await startWorld(t, { env: { ROOMFUL_HOME: home } });
  const mention = (channel: string, text: string) =>
    world.chat.say(world.dana, channel, `${world.chat.mention()} ${text}`);
  world.clis.script('claude', 'Call it Café Zoë 🥐.', 'Each retry makes a new key. [NEXT: codex]', 'First the oven.');
  world.clis.script('codex', 'Fix it here or in the client? [NEXT: Dana]');
  mention(CHANNELS.direct, 'claude: name the shop');
  await world.post('Call it', CHANNELS.direct);
  mention(CHANNELS.direct, 'end');
  await world.post('Ended by', CHANNELS.direct);
  mention(CHANNELS.main, 'why is it charged twice?');
  await until(() => world.replies().length === 2);
  mention(CHANNELS.second, 'run bake a loaf');
  await world.post('needs an approval', CHANNELS.second);
  await world.stop();
  await backUp(home, kept);
});
