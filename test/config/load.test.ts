import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DISCORD, SLACK } from '../../src/base/platforms.ts';
import { readTokens } from '../../src/config/chat-tokens.ts';
import { loadSetup } from '../../src/config/load.ts';
import { sourceFolder } from '../../src/hosts/workspace/room-folder.ts';
import { tempFolder } from '../support/folders.ts';

const PAIR = 'SLACK_BOT_TOKEN=xoxb-1\nSLACK_APP_TOKEN=xapp-1\n';

const slackTokens = (setup) => readTokens(setup, SLACK);
const discordToken = (setup) => readTokens(setup, DISCORD);

function folderWith(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

const load = (files, env = {}) => loadSetup({ ROOMFUL_HOME: folderWith(files), ...env });

test('the home folder is ~/.roomful, and needs no config', () => {
  const HOME = tempFolder();
  const { home, config, envFile } = loadSetup({ HOME });
  expect([home, config.file, envFile]).toEqual(
    ['', 'roomful.yaml', '.env'].map((name) => join(HOME, '.roomful', name)),
  );
  expect(loadSetup({ HOME, ROOMFUL_HOME: '~/bot' }).home).toBe(join(HOME, 'bot'));
});

test.each(['~/.codex', '~/dotfiles/codex', '~/dotfiles'])(
  'sandbox.write refuses %s where ~/.codex is a link to a dotfiles folder',
  (path) => {
    const HOME = tempFolder();
    mkdirSync(join(HOME, 'dotfiles/codex'), { recursive: true });
    symlinkSync('dotfiles/codex', join(HOME, '.codex'));
    expect(() => load({ 'roomful.yaml': `sandbox: { write: [${path}] }` }, { HOME })).toThrow(
      'would let agents change',
    );
  },
);

test('a workspace below the home folder is refused, also through a link, unless it is a working folder of a room', () => {
  const [home, outside] = [tempFolder(), tempFolder()];
  for (const folder of ['shop', 'rooms/a1/work/src']) mkdirSync(join(home, folder), { recursive: true });
  symlinkSync(join(home, 'shop'), join(outside, 'link'));
  const loadAt = (path) => {
    writeFileSync(join(home, 'roomful.yaml'), `workspaces:\n  shop: { path: ${path} }`);
    return loadSetup({ ROOMFUL_HOME: home });
  };
  for (const path of ['shop', 'rooms/a1', join(outside, 'link')])
    expect(() => loadAt(path)).toThrow(/yaml:2: workspaces.shop.path .* inside Roomful's home folder/);
  for (const path of ['rooms/a1/work/src', outside]) expect(loadAt(path).config.workspaces).toHaveLength(1);
  expect(() => sourceFolder({ room: 'a2', folder: join(home, 'shop') }, { home, workspaces: [] })).toThrow(
    'home folder',
  );
});

test('a config that is asked for must exist, and brings its own .env', () => {
  const env = { ROOMFUL_HOME: folderWith({ '.env': 'FROM=home' }) };
  const other = folderWith({ 'a.yaml': 'allow: [U1]', '.env': 'FROM=beside' });
  expect(loadSetup(env, join(other, 'a.yaml'))).toMatchObject({
    config: { allow: ['U1'] },
    variables: { FROM: 'beside' },
  });
  expect(() => loadSetup(env, join(other, 'b.yaml'))).toThrow(`There is no config file at ${join(other, 'b.yaml')}.`);
});

test('a config saved on Windows reads like a clean one', () => {
  const { config } = load({ 'roomful.yaml': '\ufeffallow: [U1]\r\nroom:\r\n  prompt: |\r\n    Zoë\r\n    two\r\n' });
  expect(config).toMatchObject({ allow: ['U1'], room: { prompt: 'Zoë\ntwo' } });
});

test.each([
  `\ufeff${PAIR}`,
  PAIR.replaceAll('\n', '\r\n'),
  'export SLACK_BOT_TOKEN="xoxb-1"\nexport SLACK_APP_TOKEN=\'xapp-1\'',
  '# Slack\nSLACK_BOT_TOKEN = xoxb-1  # bot\na stray line\nSLACK_APP_TOKEN=xapp-1 \n',
])('the .env %j gives the tokens', (text) => {
  expect(slackTokens(load({ '.env': text }))).toEqual({ botToken: 'xoxb-1', appToken: 'xapp-1' });
});

test('the environment wins over the .env unless it is empty, and neither is changed', () => {
  const env = {
    ROOMFUL_HOME: folderWith({ '.env': `${PAIR}ROOMFUL_TEST_LEAK=1` }),
    SLACK_BOT_TOKEN: 'xoxb-2',
    SLACK_APP_TOKEN: '',
  };
  expect(slackTokens(loadSetup(Object.freeze(env)))).toEqual({ botToken: 'xoxb-2', appToken: 'xapp-1' });
  expect(process.env.ROOMFUL_TEST_LEAK).toBeUndefined();
});

test('half a pair of tokens names the other half and where it was looked for', () => {
  const setup = load({}, { SLACK_BOT_TOKEN: 'xoxb-1' });
  expect(() => slackTokens(setup)).toThrow(
    `SLACK_APP_TOKEN is not set. Roomful looked in the environment and in ${setup.envFile}, which does not exist.`,
  );
  expect(slackTokens(load({}))).toBeUndefined();
});

test.each([
  ['SLACK_BOT_TOKEN=“xoxb-1”', 'SLACK_BOT_TOKEN holds a space, a curly quote or the like.'],
  ['SLACK_API_URL=localhost:9', 'SLACK_API_URL must be an http or https address that ends in /api/.'],
])('%s is refused', (line, message) => {
  expect(() => slackTokens(load({ '.env': PAIR + line }))).toThrow(message);
});

test("Discord's token is read as people paste it, and does not turn Slack on", () => {
  const setup = load({ '.env': 'DISCORD_TOKEN=" Bot a.b.c "\nDISCORD_API_URL=http://localhost:9/api/' });
  expect([discordToken(setup), slackTokens(setup)]).toEqual([
    { token: 'a.b.c', apiUrl: 'http://localhost:9/api' },
    undefined,
  ]);
  expect(() => discordToken(load({ '.env': 'DISCORD_TOKEN=“a.b.c”' }))).toThrow('a curly quote');
  expect(() => discordToken(load({ '.env': 'DISCORD_TOKEN=a.b.c\nDISCORD_API_URL=localhost' }))).toThrow(
    'ends in /api.',
  );
});

test('a file that is too large, not UTF-8 or a folder is refused by name', () => {
  expect(() => load({ 'roomful.yaml': '#'.repeat(256 * 1024 + 1) })).toThrow(
    /roomful.yaml: it is larger than the limit of 256 KiB/,
  );
  expect(() => load({ '.env': Buffer.from(`\ufeff${PAIR}`, 'utf16le') })).toThrow(/\.env: it is not UTF-8 text/);
  const ROOMFUL_HOME = tempFolder();
  mkdirSync(join(ROOMFUL_HOME, 'roomful.yaml'));
  expect(() => loadSetup({ ROOMFUL_HOME })).toThrow('it is a folder, not a file');
});

test("the mask knows the secrets of the environment, the .env and each agent's env", () => {
  const files = {
    '.env': 'A_TOKEN=from-the-file',
    'roomful.yaml': 'agents: { claude: { env: { B_KEY: from-the-agent } } }',
  };
  const { mask } = load(files, { A_TOKEN: 'from-the-shell' });
  expect(mask('from-the-file from-the-agent from-the-shell')).toBe('[secret] [secret] [secret]');
});

test("the mask knows an api agent's key, whatever its variable is called", () => {
  const { mask } = load({
    '.env': 'LOCAL=a-plain-word',
    'roomful.yaml': 'agents: { api: { model: m, api_key_env: LOCAL } }',
  });
  expect(mask('a-plain-word')).toBe('[secret]');
});
