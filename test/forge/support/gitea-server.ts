// The suite's global set-up: one Gitea for the whole run, with the accounts that every test uses.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import which from 'which';
import { listen } from '../../support/loopback.ts';
import { tempInMemory } from '../../support/vitest-settings.ts';
import { until } from '../../support/wait.ts';
import { giteaApi } from './gitea-api.ts';
import { BOT, MEMBERS, PASSWORD, STRANGER } from './test-forge.ts';

const VERSION = '1.25.5';
const INSTALLED = fileURLToPath(new URL(`../../../.gitea/${VERSION}`, import.meta.url));
const NOBODY = 65_534;

export default async function setUp({ provide }) {
  if (process.env.FORGE === 'github') return undefined;
  const source = findGitea();
  const folder = mkdtempSync(join(tempInMemory().TMPDIR ?? tmpdir(), 'roomful-gitea-'));
  const { server, origin } = await listen();
  server.close();

  // Gitea refuses to run as root, and another user may not be able to reach the project's folder.
  const isRoot = process.getuid?.() === 0;
  const program = isRoot ? join(folder, 'gitea') : source;
  const ini = join(folder, 'app.ini');
  writeFileSync(ini, settings(folder, origin));
  if (isRoot) {
    copyFileSync(source, program);
    for (const path of [folder, ini]) chownSync(path, NOBODY, NOBODY);
  }
  const options = {
    cwd: folder,
    // Each push starts Gitea three more times, as git's hooks, and much of such a start is garbage collection.
    env: { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder, GOGC: '400' },
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  };
  const child = spawn(program, ['-c', ini, 'web'], options);
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  async function stop() {
    kill();
    await exited;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    await until(async () => child.exitCode !== null || (await fetch(`${origin}/api/healthz`)).ok, 180_000);
    const admin = ['--username', 'admin', '--password', PASSWORD, '--email', 'admin@example.com', '--admin'];
    execFileSync(program, ['-c', ini, 'admin', 'user', 'create', ...admin, '--must-change-password=false'], options);
    provide('gitea', { origin, repositories: join(folder, 'repositories'), token: await addAccounts(origin) });
  } catch (error) {
    await stop();
    throw new Error(`Gitea did not start. It printed:\n${output}`, { cause: error });
  }
  return stop;
}

function findGitea() {
  const found = process.env.GITEA ?? which.sync('gitea', { nothrow: true });
  if (found) return found;
  const program = join(INSTALLED, 'bin/gitea');
  if (existsSync(program)) return program;
  if (!which.sync('micromamba', { nothrow: true }))
    throw new Error(
      'These tests need Gitea. Install micromamba, which fetches it from conda-forge, or set GITEA to a gitea program. FORGE=github runs only the tests on the GitHub fake.',
    );
  // What it depends on is git, and the tests use the machine's own.
  const from = ['--override-channels', '-c', 'conda-forge', '--no-deps', `gitea=${VERSION}`];
  execFileSync('micromamba', ['create', '-qy', '-p', INSTALLED, ...from], { stdio: 'inherit' });
  return program;
}

/** Returns the bot's token, which has only the scopes that the manual asks for. */
async function addAccounts(origin: string) {
  const api = giteaApi(origin);
  for (const username of [BOT, ...MEMBERS, STRANGER]) {
    const account = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
    await api('admin', 'POST /admin/users', account);
  }
  await api('dana', 'POST /orgs', { username: 'acme' });
  const team = await api('dana', 'POST /orgs/acme/teams', {
    name: 'developers',
    permission: 'write',
    includes_all_repositories: true,
    units: ['repo.code', 'repo.issues', 'repo.pulls'],
  });
  for (const login of [BOT, 'lee']) await api('dana', `PUT /teams/${team.id}/members/${login}`);
  const scopes = ['write:repository', 'write:issue', 'read:user'];
  return (await api(BOT, `POST /users/${BOT}/tokens`, { name: 'roomful', scopes })).sha1;
}

const settings = (folder: string, origin: string) => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${new URL(origin).port}
ROOT_URL = ${origin}/
PUBLIC_URL_DETECTION = auto
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[actions]
ENABLED = true
[packages]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Error
logger.router.MODE =
`;
