import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const repository = tempFolder();
const url = `git+${pathToFileURL(repository).href}`;
const clone = join(tempFolder(), 'roomful');

// As in a user's shell: with nothing of the npm script that runs this test, least of all the checkout's own tools.
const shell = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(?:package|lifecycle|config_(?:local_|global_)?prefix)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
};
const run = (cwd, command, ...args) => execa(command, args, { cwd, env: shell, extendEnv: false, stdin: 'ignore' });
const npm = (cwd, ...args) => run(cwd, 'npm', '--no-audit', '--no-fund', '--prefer-offline', ...args);

beforeAll(async () => {
  // The working tree, so that a change can be tried before it is committed.
  const { stdout } = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  await run(repository, 'git', 'init', '-q');
  await run(repository, 'git', 'add', '-A');
  await run(
    repository,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '-qm',
    'Copy',
    '--no-gpg-sign',
  );
  await run(repository, 'git', 'clone', '-q', '.', clone);
  await npm(clone, 'ci');
  await npm(clone, 'pack');
});

const tarball = (folder = clone) =>
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz')),
  );

async function expectDemo(machine, command, args, suggested) {
  const { stdout } = await execa(command, args, {
    cwd: machine.cwd,
    env: machine.env,
    extendEnv: false,
    stdin: 'ignore',
  });
  expect(stdout).toMatch(/builder \(scripted\)[^]*→ reviewer[^]*reviewer \(scripted\)/);
  expect(stdout).toContain(`\`${suggested} init\``);
  expect(existsSync(machine.home)).toBe(false);
}

test('a fresh clone plays the demo on npm start', async () => {
  const machine = new Machine();
  for (const tool of ['npm', 'sh']) {
    const { stdout } = await run(clone, 'sh', '-c', `command -v ${tool}`);
    await run(clone, 'ln', '-s', stdout, machine.bin);
  }
  await expectDemo({ env: machine.env, cwd: clone }, 'npm', ['start'], 'npm start --');
});

test.each([
  ['a tarball', () => tarball()],
  ['a git URL', () => url],
])('installed into a project from %s, it plays the demo', async (_, source) => {
  const machine = new Machine();
  writeFileSync(join(machine.cwd, 'package.json'), '{}');
  await npm(machine.cwd, 'install', source());
  await expectDemo(machine, join(machine.cwd, 'node_modules/.bin/roomful'), ['demo'], './node_modules/.bin/roomful');
});

test.each([
  ['a tarball', () => tarball()],
  // npm's global install of a git URL leaves out the build tools (npm/cli#8440), so the manual packs it first.
  ['a git URL', (cwd) => npm(cwd, 'pack', url).then(() => tarball(cwd))],
])('installed globally from %s, it plays the demo', async (_, source) => {
  const prefix = tempFolder();
  mkdirSync(join(prefix, 'lib'));
  const machine = new Machine({ path: [join(prefix, 'bin')] });
  await npm(machine.cwd, 'install', '--global', '--prefix', prefix, await source(machine.cwd));
  await expectDemo(machine, 'roomful', ['demo'], 'roomful');
});

test('the files that .dockerignore admits build a program that plays the demo', async () => {
  const app = tempFolder();
  for (const [, path] of readFileSync(join(clone, '.dockerignore'), 'utf8').matchAll(/^!(.+)$/gm)) {
    cpSync(join(clone, path), join(app, path), { recursive: true });
  }
  const [buildStage] = readFileSync(join(clone, 'Dockerfile'), 'utf8').split(/\nFROM /);
  for (const [, step] of buildStage.matchAll(/^RUN (.+)$/gm)) await run(app, 'sh', '-c', step);
  const machine = new Machine();
  await run(app, 'chmod', '+x', 'dist/cli/main.js');
  await run(app, 'ln', '-s', join(app, 'dist/cli/main.js'), join(machine.bin, 'roomful'));
  await expectDemo(machine, 'roomful', ['demo'], 'roomful');
});

test('the packed types check a plugin, and the examples in the package', async () => {
  const { cwd } = new Machine();
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  await npm(cwd, 'install', tarball());
  const code = `
    import type { Driver, DriverTurn, Message, Middleware, Plugin, Verdict } from 'roomful';
    const own: Driver = ({ prompt }: DriverTurn) => prompt;
    const middleware: Middleware = ({ text }: Message): Verdict => ({ text });
    export default { drivers: { own }, middleware } satisfies Plugin;
    // @ts-expect-error
    export const wrong: Middleware = () => ({ text: 1 });`;
  writeFileSync(join(cwd, 'plugin.ts'), code);
  cpSync(join(cwd, 'node_modules/roomful/config/plugins'), cwd, { recursive: true });
  const flags = ['--noEmit', '--strict', '--checkJs', '--module', 'nodenext', '--types', 'node', '--typeRoots'];
  const files = ['plugin.ts', 'redact.mjs', 'todos.mjs'];
  const tsc = join(clone, 'node_modules/.bin/tsc');
  expect((await run(cwd, tsc, ...flags, join(clone, 'node_modules/@types'), ...files)).stdout).toBe('');
  expect((await run(cwd, 'node', '-e', 'import("roomful").then((all) => console.log(Object.keys(all)))')).stdout).toBe(
    '[]',
  );
});
