import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { test } from 'vitest';
import { remoteProblem } from '../../src/hosts/git/remote/failures.ts';
import { withForgeLogin } from '../../src/hosts/git/remote/forge-login.ts';
import { tempFolder } from '../support/folders.ts';
import { FORGES, startForgeWorld } from './support/forges.ts';
import { startFront } from './support/front.ts';
import { GIT_ENV } from './support/git.ts';

const WANTS_LOGIN = { status: 401, headers: { 'www-authenticate': 'Basic realm="Git"' } };

test.concurrent.for(FORGES)('on %s, a host with only the token pushes, and keeps no copy of it', async (type, t) => {
  const { world, shop, forge } = await startForgeWorld(t, type);
  const stored = join(tempFolder(), 'credentials');
  shop.git('config', '--replace-all', 'credential.helper', `store --file=${stored}`);
  world.clis.script('claude', [{ edit: 'domain.txt', content: 'one\n' }, 'Done.']);
  world.mention('claude allow a leading dot');
  await world.click('Open pull request');
  await world.post('#1 is open');
  t.expect(existsSync(stored)).toBe(false);
  const files = [shop.path, world.machine.home].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
  );
  const holds = (file) =>
    statSync(file, { throwIfNoEntry: false })?.isFile() && readFileSync(file).includes(forge.token);
  t.expect(files.filter(holds)).toEqual([]);
});

test("git sends the token to the forge's origin only, and a refusal names it", async (t) => {
  const answers = [];
  const site = await startFront(t, async () => answers.shift() ?? WANTS_LOGIN);
  const other = await startFront(t, async () => WANTS_LOGIN);
  const env = { ...GIT_ENV, GIT_TERMINAL_PROMPT: '0', GIT_CONFIG_COUNT: '1' };
  Object.assign(env, { GIT_CONFIG_KEY_0: 'http.userAgent', GIT_CONFIG_VALUE_0: 'own' });
  const git = withForgeLogin(
    async (cwd, args, variables) => {
      const result = await execa('git', args, { cwd, env: { ...env, ...variables }, extendEnv: false, reject: false });
      return { passed: !result.failed, how: 'failed', output: result.stderr, ms: 0 };
    },
    env,
    async () => ({ url: site.url, token: 'the-token' }),
  );
  const list = (url: string) => git(tempFolder(), ['ls-remote', `${url}/acme/shop.git`], {});
  const logins = ({ requests }) => requests.flatMap(({ headers }) => headers.authorization ?? []);

  t.expect(remoteProblem('origin', await list(other.url))).toContain("the host's git credentials");
  t.expect(remoteProblem('origin', await list(site.url))).toContain("did not accept the forge's token");
  t.expect(logins(site)).toEqual([`Basic ${btoa('x-access-token:the-token')}`]);
  t.expect(site.requests.at(-1).headers['user-agent']).toBe('own');

  // The site asks for a login, and sends the second try elsewhere.
  answers.push(WANTS_LOGIN, {
    status: 302,
    headers: { location: `${other.url}/acme/shop.git/info/refs?service=git-upload-pack` },
  });
  const before = other.requests.length;
  await list(site.url);
  t.expect(other.requests.length).toBeGreaterThan(before);
  t.expect(logins(other)).toEqual([]);
});
