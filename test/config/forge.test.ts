import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { setupWith } from '../../src/config/load.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { addressOfRemote } from '../../src/forge/remote-address.ts';
import { settingsOf } from '../../src/rooms/opening/room-setup.ts';
import { tempFolder } from '../support/folders.ts';

const parse = (keys, top = {}) =>
  parseConfig(JSON.stringify({ workspaces: { shop: { path: tmpdir(), ...keys } }, ...top }));
const github = (keys = {}) => ({ forge: { type: 'github', ...keys } });
const cluster = { redis: 'redis://localhost' };

test('base and forge each imply a worktree and the remote origin', () => {
  expect(parse({ base: 'release/1.x' }).workspaces).toMatchObject([
    { base: 'release/1.x', remote: 'origin', worktree: true },
  ]);
  const { workspaces, forges } = parse({ ...github({ people: 'Dana, renovate[bot]' }), remote: 'up' });
  expect(workspaces).toMatchObject([{ forge: true, remote: 'up', worktree: true }]);
  expect(forges.get('shop')).toEqual({
    type: 'github',
    tokenEnv: 'GITHUB_TOKEN',
    people: ['dana', 'renovate[bot]'],
    followUp: 'ask',
  });
});

test("a room on a worker has the worker's base and the bot's forge", () => {
  const config = parse({ path: null, ...github({ url: 'https://github.com', repository: 'acme/shop' }) }, { cluster });
  const fleet = { workspaces: () => [{ name: 'shop', base: 'main', remote: 'origin' }] };
  expect(config.workspaces).toEqual([]);
  expect(settingsOf({ config, fleet }, { channel: 'C1' }, {})).toMatchObject({
    base: 'main',
    forge: true,
    clustered: true,
  });
});

test.each([
  [{ base: 'a..b' }, 'must be the name of a branch'],
  [{ base: '--upload-pack=x' }, 'must be the name of a branch'],
  [{ base: 'origin/main' }, 'as in "base: main"'],
  [{ base: 'main', worktree: false }, 'Remove "worktree: false"'],
  [{ ...github(), worktree: false }, 'Remove "worktree: false"'],
  [{ forge: { people: ['a'] } }, 'needs a type'],
  [github({ type: 'gitlab' }), 'cannot be "gitlab"'],
  [github({ url: 'https://a:b@git.example.com' }), 'with no password'],
  [github({ url: 'https://api.github.com' }), 'not that of its API'],
  [github({ url: 'https://github.com/acme/shop' }), 'or of a repository'],
  [github({ repository: 'acme/..' }), 'must be an owner and a name'],
  [github({ token_env: `ghp_${'a'.repeat(36)}` }), 'The token itself goes in the .env'],
  [github({ token_env: 'SLACK_BOT_TOKEN' }), "one of Roomful's own variables"],
  [github({ token_env: 'PATH' }), 'other programs need'],
  [github({ people: ['@dana'] }), 'with no "@"'],
  [{ path: null, ...github() }, 'needs both url and repository', { cluster }],
  [github(), 'goes to no agent', { agents: { m: { type: 'api', model: 'm', api_key_env: 'GITHUB_TOKEN' } } }],
])('%j is refused with "%s"', (keys, message, top = {}) => {
  expect(() => parse(keys, top)).toThrow(message);
});

test("no variable keeps a forge's token, and an agent's env may not hold it", () => {
  const token = '0f1e2d3c4b5a69788796a5b4';
  const env = { ROOMFUL_HOME: tempFolder(), SHOP: token, COPILOT_GITHUB_TOKEN: token };
  const keys = github({ token_env: 'SHOP' });
  const { variables, forgeTokens, withheld, mask } = setupWith(env, parse(keys));
  expect(Object.keys(variables)).toEqual(['ROOMFUL_HOME']);
  expect({ forgeTokens, withheld }).toEqual({ forgeTokens: { SHOP: token }, withheld: ['COPILOT_GITHUB_TOKEN'] });
  expect(mask(`a ${token} b`)).toBe('a [secret] b');
  const agents = { claude: { env: { GH_TOKEN: token } } };
  expect(() => setupWith(env, parse(keys, { agents }))).toThrow("agents.claude.env.GH_TOKEN holds the forge's token");
});

test.each([
  ['https://github.com/acme/shop.git', 'https://github.com'],
  ['https://dana:p%40ss@git.example.com:8443/code/acme/shop/', 'https://git.example.com:8443/code'],
  ['https://dana:p@ss@Git.Example.com/acme/shop?token=1', 'https://git.example.com'],
  ['git@github.com:acme/shop.git', 'https://github.com'],
  ['git@github.com-work:acme/shop', 'https://github.com'],
  ['ssh://git@ssh.github.com:443/acme/shop.git', 'https://github.com'],
  ['ssh://git@git.example.com:2222/acme/shop.git', 'https://git.example.com'],
  ['git.example.com:/srv/acme/shop.git', 'https://git.example.com'],
  ['http://127.0.0.1:3000/acme/shop.git', 'http://127.0.0.1:3000'],
  ['http://git.example.com/acme/shop.git', undefined],
  ['http://localhost.example.com/acme/shop.git', undefined],
  ['work:acme/shop.git', undefined],
])('the remote %s is acme/shop on %s', (remote, url) => {
  expect(addressOfRemote(remote)).toEqual({ url, repository: 'acme/shop' });
});

test.each([
  '/srv/acme/shop.git',
  '../acme/shop',
  'file:///acme/shop',
  'ext::sh acme/shop',
  'https://example.com/shop',
  '',
])('the remote "%s" is on no forge', (remote) => expect(addressOfRemote(remote)).toEqual({}));
