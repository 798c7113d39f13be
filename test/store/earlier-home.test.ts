import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { backUp } from '../../src/store/backup.ts';
import { apiOf } from '../support/api.ts';
import { startFakeSlack } from '../support/fake-slack.ts';
import { CHANNELS, PEOPLE } from '../support/fake-slack-workspace.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';
import { database, hurried, transcripts } from './database.ts';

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
  t.expect([gated.open, open.open, ended.open]).toEqual([true, true, false]);

  const db = database(machine.home);
  world.clock.advance(JSON.parse(db.get('presence/slack')).value.at + MINUTE - world.clock.now());
  await world.start();
  t.expect(await world.status()).toMatch(/2 turns[^]*\$0\.01/);
  clis.script('codex', 'Fixed here.');
  world.say('here please');
  await hurried(world, () => world.replies().length === 1);
  t.expect(clis.prompts('codex').at(-1).text).toMatch(/Each retry makes a new key[^]*here please/);

  const { client } = apiOf(world);
  const approve = JSON.stringify(await client.room(gated.id)).match(/"label":"Approve"[^}]*?"action":"([^"]+)"/)[1];
  await client.answer(gated.id, approve);
  await hurried(world, () => world.replies(chat.channels.second).length === 1);
  t.expect(clis.prompts('codex').at(-1).text).toMatch(/Do it:[^]*First the oven\./);

  for (const text of ['resume', 'claude: another']) chat.say(dana, chat.channels.direct, `${chat.mention()} ${text}`);
  await hurried(world, () => world.replies(chat.channels.direct).length === 1);
  t.expect(clis.prompts('claude').at(-1).text).toMatch(/Café Zoë 🥐[^]*another/);
  t.expect(await transcripts(machine.home)).toHaveLength(3);
});

test('with a higher format, the bot and every reader refuse it and leave it as it was', async (t) => {
  const chat = await startFakeSlack();
  t.onTestFinished(() => chat.close());
  const machine = new Machine({ env: chat.env });
  cpSync(FIXTURE, machine.home, { recursive: true });
  const file = join(machine.home, 'roomful.db');
  // In the file itself, so that it stays as a backup has it, with no write-ahead log.
  const newer = Buffer.from(readFileSync(file, 'latin1').replace('format{"value":1}', 'format{"value":2}'), 'latin1');
  writeFileSync(file, newer);
  const runs = [['start'], ['rooms'], ['backup', 'copy']].map((args) => machine.run(args));
  for (const { code, stderr } of await Promise.all(runs))
    t.expect(`${code} ${stderr}`).toMatch(/^78 .*newer Roomful \(format 2/);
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
