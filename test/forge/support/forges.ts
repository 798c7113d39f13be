import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempFolder } from '../../support/folders.ts';
import { makeRepository } from '../../support/repository.ts';
import { startRepositoryWorld } from '../../support/repository-world.ts';
import { startFakeGithub } from './fake-github/fake-github.ts';
import { gitIn, transfer } from './git.ts';
import { startGitea } from './gitea.ts';
import { type Backend, BOT, type Change, MEMBERS, PASSWORD, type TestForge } from './test-forge.ts';

/** For `describe.each`. The variable FORGE picks one, and with `github` no Gitea is started. */
export const FORGES = (['github', 'gitea'] as const).filter((type) => (process.env.FORGE ?? type) === type);

/**
 * A new repository on a forge, with `shop` as a clone of it that has its own password for git. `files` are in the
 * forge's `main` too. The GitHub fake reads the time from `now`, and has the further members of `startFakeGithub`.
 */
export async function startForge(t, type: TestForge['type'], { files = {}, now = Date.now } = {}) {
  const shop = makeRepository();
  if (Object.keys(files).length > 0) commitFiles(shop.git, shop.path, { files, message: 'Add more files' });
  const seed = (remote: string) => transfer(shop.path, 'push', '-q', remote, 'main');
  const backend = await (type === 'gitea' ? startGitea(t, seed) : startFakeGithub(t, seed, now));
  const { front, actions, repository, token, folder, direct } = backend;

  const remote = `${front.url}/${repository}.git`;
  appendFileSync(
    join(shop.path, '.git/config'),
    `[remote "origin"]\nurl = ${remote}\nfetch = +refs/heads/*:refs/remotes/origin/*\n` +
      '[branch "main"]\nremote = origin\nmerge = refs/heads/main\n' +
      `[credential]\nhelper = "!f() { echo username=${BOT}; echo password=${PASSWORD}; }; f"\n`,
  );
  shop.git('update-ref', 'refs/remotes/origin/main', 'main');
  shop.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');

  const git = gitIn(folder);
  const forge: TestForge = {
    ...front,
    ...actions,
    type,
    repository,
    token,
    env: { [`${type.toUpperCase()}_TOKEN`]: token },
    config: { type, url: front.url, repository, people: [...MEMBERS] },
    push: (change) => push(backend, change),
    tip: (branch) => git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`) || undefined,
    git,
  };
  // The site is served by this process, which cannot answer while it waits for git.
  return { forge, shop: { ...shop, git: (...args) => shop.git('-c', `url.${direct}.insteadOf=${remote}`, ...args) } };
}

/**
 * `startRepositoryWorld` with that clone as the workspace, and `forge` over its `forge` key. The other options are
 * those of `startRepositoryWorld`.
 */
export async function startForgeWorld(t, type: TestForge['type'], options = {}) {
  const { files, forge: keys, workspace, env, ...rest } = options;
  let world;
  const { forge, shop } = await startForge(t, type, { files, now: () => world?.clock.outside.now() ?? Date.now() });
  ({ world } = await startRepositoryWorld(t, {
    ...rest,
    shop,
    env: { ...forge.env, ...env },
    workspace: { forge: { ...forge.config, ...keys }, ...workspace },
  }));
  return { world, shop, forge };
}

async function push(backend: Backend, change: Change) {
  const { branch, from = 'main', fork = false, force = false } = change;
  const remote = fork ? await backend.fork() : backend.direct;
  const path = tempFolder();
  const git = gitIn(join(path, '.git'), path);
  git('init', '-q');
  await transfer(path, 'fetch', '-q', remote, 'refs/heads/*:refs/remotes/origin/*');
  const exists = !force && git('for-each-ref', `refs/remotes/origin/${branch}`) !== '';
  git('checkout', '-q', '--detach', `origin/${exists ? branch : from}`);
  commitFiles(git, path, change);
  await transfer(path, 'push', '-q', remote, `${force ? '+' : ''}HEAD:refs/heads/${branch}`);
  const commit = git('rev-parse', 'HEAD');
  await backend.pushed(change, commit);
  return commit;
}

function commitFiles(git, path: string, { files, message }: Pick<Change, 'files' | 'message'>) {
  for (const [name, text] of Object.entries(files)) {
    const file = join(path, name);
    mkdirSync(dirname(file), { recursive: true });
    if (text === null) rmSync(file);
    else writeFileSync(file, text);
  }
  git('add', '-A');
  git('commit', '-qm', message ?? `Change ${Object.keys(files).join(' and ')}`);
}
