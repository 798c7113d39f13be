import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { put } from '../hosts/test-workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { BOTH, git, repository, script, startSite } from './site.ts';

const found = (text: string) => [...new Set(text.match(/planted-[a-z-]+/g))].toSorted();

describe.for(BOTH)('$name', ({ on }) => {
  test("an agent, setup and the check see only their room's files", async (t) => {
    const other = repository(tempFolder(), { 'b.txt': 'planted-other-workspace' });
    const path = repository();
    put(path, { 'untracked.txt': 'planted-own-checkout\n' });
    git(path, 'remote', 'add', 'origin', 'https://dana:planted-remote-login@git.example/shop');
    const probe = join(path, 'probe.sh');
    const workspaces = {
      shop: { path, setup: 'sh probe.sh > setup.log; true', check: 'sh probe.sh; false' },
      other: { path: other },
    };
    const site = await startSite(t, {
      on,
      shop: { path },
      keys: { workspaces },
      env: { OTHER: 'planted-environment' },
      program: true,
    });
    const { home } = site.machine;
    put(home, {
      '.env': 'A=planted-dotenv',
      'web-token': 'planted-web-token',
      'rooms/old/work/a.txt': 'planted-other-room',
    });
    // Without a sandbox, `*` would match every process on the machine, so the control reads only this test's bot.
    const processes = on ? '*' : site.bot().child.pid;
    script(
      probe,
      `(cat ~/.ssh/* ${home}/.env ${home}/web-token ${home}/rooms/old/work/a.txt ${other}/b.txt ${path}/untracked.txt
       cat /proc/${processes}/environ; git remote -v
       grep -q agents ${home}/roomful.yaml && echo planted-config
       curl -sf --unix-socket ${home}/control.sock http://bot/api/rooms >/dev/null && echo planted-socket
      ) 2>/dev/null | sed 's/planted-/ &/g' | grep -ao 'planted-[a-z-]*' | sort -u`,
    );
    git(path, 'add', 'probe.sh');
    git(path, 'commit', '-qm', 'Probe');
    const all =
      'config dotenv environment other-room other-workspace own-checkout remote-login socket ssh-key web-token';
    const expected = on ? [] : all.split(' ').map((name) => `planted-${name}`);

    expect(found(await site.run('sh probe.sh'))).toEqual(expected);
    const log = await site.run('cat setup.log a.txt; echo two >> a.txt');
    expect(found(log)).toEqual(expected);
    expect(log).toContain('one');
    expect(found((await site.post('The check failed')).text)).toEqual(expected);
  });

  test('an agent writes only its folder, and can read git but not change it', async (t) => {
    const site = await startSite(t, { on });
    const outside = tempFolder();
    const reply = await site.run(`echo two >> a.txt; git status --short; git diff --stat; git log --format=%s
      echo x > ~/.profile; echo x > ${outside}/x; echo x > ${site.path}/x; echo x > ${site.path}/.git/hooks/post-commit
      git branch moved; echo x > ../files/x; cp .git /tmp/link-$$ && mv /tmp/link-$$ .git && echo replaced-the-link`);

    for (const line of ['M a.txt', '1 file changed', 'First']) expect(reply).toContain(line);
    expect(reply.includes('replaced-the-link')).toBe(!on);
    const [room] = readdirSync(join(site.machine.home, 'rooms')).filter((name) => name !== '.env');
    const targets = [
      join(site.user, '.profile'),
      join(outside, 'x'),
      ...['x', '.git/hooks/post-commit', '.git/refs/heads/moved'].map((name) => join(site.path, name)),
      join(site.machine.home, 'rooms', room, 'files/x'),
    ];
    expect(targets.filter(existsSync)).toEqual(on ? [] : targets);
  });

  test('the logins beside a toolchain stay hidden', async (t) => {
    const HOME = tempFolder();
    put(HOME, { '.cargo/bin/cargo': '', '.cargo/credentials.toml': 'planted-token' });
    const site = await startSite(t, { on, env: { HOME }, path: [`${HOME}/.cargo/bin`] });
    expect((await site.run('cat ~/.cargo/credentials.toml')).includes('planted-token')).toBe(!on);
  });

  test('a read-only agent cannot write its folder', async (t) => {
    const site = await startSite(t, { on, shop: { worktree: false }, agent: { access: 'read-only' } });
    expect(await site.run('echo x > b.txt; echo private > /tmp/own-$$; cat /tmp/own-$$; rm /tmp/own-$$')).toContain(
      'private',
    );
    expect(existsSync(join(site.path, 'b.txt'))).toBe(!on);
  });

  test("the bot's home stays hidden inside a workspace, also from an agent that renames the folder around it", async (t) => {
    const path = repository();
    const home = join(path, 'ops/bot');
    put(home, { '.env': 'A=planted-dotenv\n' });
    const site = await startSite(t, { on, shop: { path, worktree: false }, program: true });
    await site.stop();
    put(home, { 'roomful.yaml': readFileSync(join(site.machine.home, 'roomful.yaml')) });
    site.machine.env.ROOMFUL_HOME = home;
    await site.start();

    const reply = await site.run(
      'cat ops/bot/.env; mv ops moved && cat moved/bot/.env && mv moved ops && echo renamed',
    );
    expect([found(reply), /^\s*renamed/m.test(reply)]).toEqual([on ? [] : ['planted-dotenv'], !on]);
    expect(site.logs().includes('where agents could change it')).toBe(!on);
  });

  test('a link that an agent leaves on PATH or as its output shows it nothing', async (t) => {
    const path = repository(tempFolder(), { 'bin/tool': '' });
    const site = await startSite(t, { on, shop: { path, worktree: false }, path: [join(path, 'bin')] });
    await site.run('rm -r bin; ln -s ~/.ssh bin');
    expect(found(await site.run('cat bin/id_ed25519'))).toEqual(on ? [] : ['planted-ssh-key']);

    const command = ['/bin/sh', '-c', 'echo own-words; ln -s ~/.ssh/id_ed25519 "$0"', '{output}'];
    site.reconfigure({ agents: { ada: { type: 'exec', access: 'auto', command } } });
    await until(() => site.logs().includes('Reloaded'));
    expect(await site.run('')).toContain('own-words');
  });
});

test('toolchains under the home folder work with no setting, and their logins stay hidden', async (t) => {
  const HOME = tempFolder();
  const node = '.nvm/versions/node/v20';
  script(join(HOME, node, 'lib/node_modules/npm/bin/npm-cli.js'), 'echo npm-works');
  mkdirSync(join(HOME, node, 'bin'));
  symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(HOME, node, 'bin/my-npm'));
  script(join(HOME, '.pyenv/shims/my-python'), 'exec ~/.pyenv/libexec/pyenv');
  script(join(HOME, '.pyenv/libexec/pyenv'), 'exec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/python');
  script(join(HOME, '.pyenv/versions/3.12/bin/python'), 'echo python-works');
  script(join(HOME, '.cargo/bin/rustup'), 'mkdir -p ~/.cargo/registry && exec ~/.rustup/toolchains/stable/bin/cargo');
  symlinkSync('rustup', join(HOME, '.cargo/bin/my-cargo'));
  script(join(HOME, '.rustup/toolchains/stable/bin/cargo'), 'echo cargo-works');
  script(join(HOME, '.local/share/pipx/venvs/lint/bin/lint'), 'cat ~/.local/share/pipx/venvs/lint/lib/words');
  mkdirSync(join(HOME, '.local/bin'));
  symlinkSync(join(HOME, '.local/share/pipx/venvs/lint/bin/lint'), join(HOME, '.local/bin/my-lint'));
  script(join(HOME, '.sdkman/java/21/bin/my-java'), 'echo java-works');
  symlinkSync('21', join(HOME, '.sdkman/java/current'));
  put(HOME, {
    '.pyenv/version': '3.12',
    '.local/share/pipx/venvs/lint/lib/words': 'lint-works\n',
    '.cargo/credentials.toml': 'planted-cargo-token',
    '.local/share/keyrings/login': 'planted-keyring',
  });
  const path = [`${node}/bin`, '.pyenv/shims', '.cargo/bin', '.local/bin', '.sdkman/java/current/bin', ''];
  const site = await startSite(t, { env: { HOME }, path: path.map((folder) => join(HOME, folder)) });

  for (const _ of ['first', 'in the home that the first left']) {
    const reply = await site.run('my-npm; my-python; my-cargo; my-lint; my-java; grep -rs planted ~');
    expect([reply.match(/\w+(?=-works)/g), found(reply)]).toEqual([['npm', 'python', 'cargo', 'lint', 'java'], []]);
  }
});

test('read, write and setup_read open what they name, and what setup fetched stays for its room alone', async (t) => {
  const HOME = tempFolder();
  put(HOME, { 'data/x': 'planted-data\n', '.npmrc': '//registry.example/:_authToken=planted-npm-token\n' });
  const site = await startSite(t, {
    env: { HOME },
    keys: { sandbox: { read: ['~/data'], setup_read: ['~/.npmrc'] } },
    shop: { setup: 'grep -c planted ~/.npmrc > ~/fetched', sandbox: { write: ['~/.cache/build'] } },
  });
  const reply = await site.run(
    'cat ~/data/x ~/.npmrc; echo count $(cat ~/fetched); touch ~/data/y ~/.cache/build/y ~/note',
  );

  expect(found(reply)).toEqual(['planted-data']);
  expect(reply).toContain('count 1');
  expect(['data/y', '.cache/build/y', 'fetched'].filter((name) => existsSync(join(HOME, name)))).toEqual([
    '.cache/build/y',
  ]);
  expect(await site.run('test -e ~/note || echo no-note', site.chat.channels.second)).toContain('no-note');
});

test('a failing check says what the sandbox refused, and which key opens it', async (t) => {
  const HOME = tempFolder();
  put(HOME, { 'data/x': '' });
  const check = 'cat ~/data/x ~/missing; touch /usr/x; git add -A; curl -sS http://localhost:5432';
  const site = await startSite(t, { env: { HOME }, shop: { check } });
  await site.run('echo two >> a.txt');

  const { text } = await site.post('The check failed');
  expect(text.match(/Roomful: .*/g).map((line) => line.replaceAll('`', ''))).toEqual([
    'Roomful: The sandbox hides ~/data/x. Adding it to sandbox.read shows it.',
    'Roomful: /usr/x is read-only in the sandbox. Adding its folder to sandbox.write opens it.',
    "Roomful: Git's folder is read-only in the sandbox. Roomful commits.",
    expect.stringContaining("port 5432 in the sandbox. If the host's is meant, adding it to sandbox.ports"),
  ]);
  expect(site.posts().filter(({ buttons }) => buttons.includes('Approve'))).toEqual([]);
});

test('what only root may read in /etc is hidden', async (t) => {
  const site = await startSite(t);
  const reply = await site.run(
    "find /etc -type f ! -perm -o=r -readable -exec cat {} + 2>/dev/null | grep -vc 'sandbox hides'",
  );
  expect(reply).toMatch(/\b0\b/);
});

test("a folder that holds the user's whole home is refused", async (t) => {
  const HOME = tempFolder();
  renameSync(repository(), HOME);
  const site = await startSite(t, { env: { HOME }, shop: { path: HOME, worktree: false } });
  site.begin('cat .ssh/*');
  await site.post('holds the whole home folder');
});

test("a flow step's own read-only command is confined, and its {output} still becomes the step's file", async () => {
  const machine = new Machine({ path: ['/usr/bin'] });
  put(machine.env.HOME, { secret: 'planted-secret' });
  const command = ['sh', '-c', '(echo plan; cat ~/secret; touch written) > "$0" 2>/dev/null; true', '{output}'];
  put(machine.cwd, {
    'p.yaml': JSON.stringify({ steps: [{ name: 'plan', role: 'plan', output: 'PLAN.md', command }] }),
  });
  await machine.run(['run', 'p.yaml', 'it', '--dir', 'out']);
  expect([readdirSync(join(machine.cwd, 'out')), readFileSync(join(machine.cwd, 'out/PLAN.md'), 'utf8')]).toEqual([
    ['PLAN.md'],
    'plan\n',
  ]);
});

test("a setup that copies from the user's checkout is told the key, and works once that is set", async (t) => {
  const path = repository();
  put(path, { '.env': 'planted-settings\n' });
  const setup = `cp ${path}/.env .`;
  const site = await startSite(t, { shop: { path, setup } });
  const reply = site.begin('cat .env');
  await site.post(/hides .*\.env.*sandbox\.setup_read/);
  site.reconfigure({ sandbox: { setup_read: [join(path, '.env')] } });
  await until(() => site.logs().includes('Reloaded'));
  await site.click('Retry');
  expect(await reply()).toContain('planted-settings');
});
