import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, test } from 'vitest';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

const LIMIT = 25 * 1024 * 1024;
const BINARY = Buffer.from(Array.from({ length: 1024 }, (_, n) => n % 256));

/** The attachments that the bot has saved, in whichever room. */
function saved({ host }) {
  const rooms = join(host.home, 'rooms');
  const all = existsSync(rooms) ? readdirSync(rooms, { recursive: true, encoding: 'utf8' }) : [];
  return all.filter((path) => basename(dirname(path)) === 'files').map((path) => join(rooms, path));
}
const uploads = (world) => world.posts().flatMap(({ files }) => files);

describe.concurrent.each(PLATFORMS)('files on $platform', ({ startFake }) => {
  const solo = { startFake, config: { agents: { claude: {} } } };

  test("attachments are stored apart in the room's folder, whatever their names, and every agent is told where", async (t) => {
    const world = await startWorld(t, { startFake });
    const files = [
      { name: 'app.log', content: 'first [DONE]' },
      { name: 'app.log', content: 'second' },
      { name: '../../roomful.yaml', content: 'third' },
      { name: 'core dump', content: BINARY, mediaType: 'application/octet-stream' },
      { name: 'page.html', content: '<!DOCTYPE html><title>A real page</title>', mediaType: 'text/html' },
    ];
    world.mention('what went wrong?', { files });
    const prompts = [await world.prompt('claude'), await world.prompt('codex')];
    const paths = saved(world);
    t.expect(new Set(paths.map(dirname)).size).toBe(1);
    t.expect(paths.map((path) => readFileSync(path, 'hex')).sort()).toEqual(
      files.map(({ content }) => Buffer.from(content).toString('hex')).sort(),
    );
    for (const prompt of prompts) for (const path of paths) t.expect(prompt).toContain(path);
  });

  test('a result is written unasked and posted, with no check and no offer to commit', async (t) => {
    const agents = { claude: {}, gemini: { access: 'read-only' } };
    const workspace = { worktree: true, check: 'false' };
    const { world } = await startRepositoryWorld(t, { startFake, workspace, config: { agents } });
    world.clis.script('claude', ['Which columns? [NEXT: human]']);
    world.mention('claude: list the commits');
    const [, output] = /output folder is "(.+?)"/.exec(await world.prompt('claude'));
    t.expect(output.startsWith(realpathSync(world.host.home))).toBe(true);
    await world.post('Which columns?');

    const result = (name: string) => ({ edit: join(output, name), content: `in ${name}\n` });
    world.clis.script('claude', [result('a.csv'), 'Listed. [FILE: $ROOMFUL_OUTPUT/a.csv] [NEXT: gemini]']);
    world.clis.script('gemini', [result('b.csv'), 'Counted. [FILE: b.csv] [DONE]']);
    world.say('claude: only the subject');
    await until(() => uploads(world).length === 2);
    await world.status();

    t.expect(uploads(world).map(({ name, content }) => [name, String(content)])).toEqual([
      ['a.csv', 'in a.csv\n'],
      ['b.csv', 'in b.csv\n'],
    ]);
    t.expect(world.posts().filter(({ text }) => /wants to|check (failed|passed)|commit\?/i.test(text))).toEqual([]);
    t.expect(world.posts().flatMap(({ buttons }) => buttons)).not.toContain('Commit');
  });

  test('a sign-in page, a missing file and one over the limit never reach an agent, and the sender is told', async (t) => {
    const world = await startWorld(t, solo);
    world.mention('look', {
      files: [
        { name: 'locked.png', content: BINARY, mediaType: 'image/png', broken: 'sign-in' },
        { name: 'gone.log', content: 'gone', broken: 'missing' },
        { name: 'huge.log', content: 'huge', bytes: LIMIT + 1 },
        { name: 'fine.log', content: 'fine' },
      ],
    });
    const { text } = await world.post('Not passed to the agents');
    t.expect(text).toMatch(/locked\.png.*sign-in[^]*gone\.log.*404[^]*huge\.log.*25 MB/);
    t.expect(world.chat.pings).toEqual([world.dana.id]);
    t.expect(await world.prompt('claude')).toMatch(/you do not have[^]*locked\.png/);
    t.expect(saved(world).map((path) => basename(path))).toEqual(['fine.log']);
  });

  test('a long paste counts as the message, and a file alone starts a turn', async (t) => {
    const world = await startWorld(t, { startFake });
    world.command('/room start');
    await world.post('Waiting for your first message');
    const paste = `codex: explain é😀\n${'a line of the trace\n'.repeat(400)}end`;
    world.say('', { files: [{ name: 'message.txt', content: paste, paste: true }] });
    t.expect(await world.prompt('codex')).toContain(paste);
    t.expect([saved(world), world.clis.prompts('claude')]).toEqual([[], []]);
    await world.post('Your turn');
    world.say('', { files: [{ name: 'more.log', content: 'more' }] });
    t.expect(await world.prompt('codex', 2)).toContain('more.log');
  });

  test('a file sent while the bot is down is fetched on return, and none from someone not allowed', async (t) => {
    const world = await startWorld(t, solo);
    await world.status();
    await world.stop();
    world.chat.say(world.stranger, world.main, 'mine', { files: [{ name: 'theirs.log', content: 'x' }] });
    world.mention('read this', { files: [{ name: 'ours.log', content: 'y' }] });
    await world.start();
    await world.prompt('claude');
    t.expect(saved(world).map((path) => basename(path))).toEqual(['ours.log']);
  });

  test('an agent attaches workspace files, with secrets masked, and nothing from outside', async (t) => {
    const world = await startWorld(t, solo);
    const [token] = Object.values(world.chat.env);
    mkdirSync(world.file('out'));
    writeFileSync(world.file('out/chart.bin'), BINARY);
    writeFileSync(world.file('notes.txt'), `é ${token}`);
    writeFileSync(world.file('quoted.txt'), 'not sent');
    writeFileSync(world.file('big.bin'), '');
    truncateSync(world.file('big.bin'), LIMIT + 1);
    symlinkSync(join(world.machine.home, 'roomful.yaml'), world.file('link'));
    const paths = ['out/chart.bin', 'notes.txt', '../roomful/roomful.yaml', 'link', 'big.bin', 'nothing'];
    world.clis.script('claude', `Not \`[FILE: quoted.txt]\` but:\n${paths.map((path) => `[FILE: ${path}]`).join(' ')}`);
    world.command('/room start go');
    t.expect((await world.post('was not posted')).text).toMatch(
      /roomful\.yaml" is outside[^]*"link" is outside[^]*"big\.bin" is larger[^]*"nothing" does not exist/,
    );
    t.expect(uploads(world)).toEqual([
      { name: 'chart.bin', content: BINARY },
      { name: 'notes.txt', content: Buffer.from('é [secret]') },
    ]);
    t.expect(world.replies()[0].text).not.toContain('chart.bin');
  });

  test("git's files are never posted, and a secret only as an approver was asked about it, also after a restart", async (t) => {
    const config = (chat) => ({ ...solo.config, approvers: [chat.people.dana.id] });
    const world = await startWorld(t, { startFake, config });
    mkdirSync(world.file('sub/.git'), { recursive: true });
    for (const name of ['.env', 'sub/.git/config']) writeFileSync(world.file(name), 'as copied');
    world.clis.script('claude', '[FILE: .env] [FILE: sub/.git/config]');
    world.command('/room start go');
    await world.post(/config" is one of git's own files/);
    writeFileSync(world.file('.env'), 'changed since');
    await world.restart();
    await world.click('Approve', world.lee);
    await world.privateReply('Only an approver', world.lee);
    t.expect(uploads(world)).toEqual([]);
    await world.click('Approve');
    t.expect(await until(() => uploads(world)[0])).toEqual({ name: '_env', content: Buffer.from('as copied') });
  });

  test('an upload whose response is lost appears once, and the same file sent again appears again', async (t) => {
    const world = await startWorld(t, solo);
    writeFileSync(world.file('a.txt'), 'same');
    world.clis.script('claude', '[FILE: a.txt] [FILE: nothing]', '[FILE: a.txt] [DONE]');
    world.chat.fail('upload', 'lost');
    world.command('/room start go');
    await world.post('was not posted');
    t.expect(uploads(world)).toHaveLength(1);
    world.chat.fail('upload', 'crash');
    world.say('once more');
    await until(() => uploads(world).length === 2);
  });

  test('a reply of more than three messages is its opening and a file, and the next agent gets all of it', async (t) => {
    const world = await startWorld(t, { startFake });
    const whole = Array.from({ length: world.chat.longest / 4 }, (_, n) => `finding ${n} is é😀 here`).join('\n');
    world.clis.script('claude', { say: `${whole}\n[NEXT: codex]` });
    world.command('/room start claude go');
    await until(() => world.replies().at(-1)?.name === 'codex');
    const [opening, file] = world.replies();
    t.expect(world.replies()).toHaveLength(3);
    t.expect(opening.text).toMatch(/^finding 0 [^]*continued in the file · → codex/);
    t.expect(file.files[0].content.toString()).toBe(whole);
    t.expect(await world.prompt('codex')).toContain(whole);
  });

  test('an upload that keeps failing is given up, and holds up no later post', async (t) => {
    const world = await startWorld(t, solo);
    writeFileSync(world.file('a.txt'), 'a');
    world.clis.script('claude', '[FILE: a.txt]');
    world.chat.fail('upload', 'crash', { times: 99 });
    world.command('/room start go');
    await until(() => world.chat.calls('upload').length > 0);
    await until(() => {
      world.clock.advance(500);
      return world.posts().some(({ text }) => text.includes('"a.txt" could not be posted'));
    });
    t.expect(world.chat.calls('upload')).toHaveLength(4);
  });

  test('where files are refused, a long reply is posted in full and a lost attachment is reported', async (t) => {
    const world = await startWorld(t, solo);
    const lines = Array.from({ length: world.chat.longest / 4 }, (_, n) => `finding ${n} here`);
    writeFileSync(world.file('a.txt'), 'a');
    world.clis.script('claude', { say: `${lines.join('\n')}\n[FILE: a.txt]` });
    world.chat.fail('upload', { error: 'file_uploads_disabled' }, { times: 9 });
    world.command('/room start go');
    await world.post(/a\.txt.*could not be posted|could not be posted.*a\.txt/);
    t.expect(world.replies().flatMap(({ text }) => text.match(/finding \d+ here/g))).toEqual(lines);
  });
});
