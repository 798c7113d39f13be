import { expect, test } from 'vitest';
import { commandHint, programName } from '../../src/base/invocation.ts';

const npm = { npm_lifecycle_event: 'start', npm_package_name: 'roomful' };

test.each([
  ['npm start --', npm, '/clone/dist/cli/main.js', '/clone'],
  ['npm start --prefix /clone --', npm, '/clone/dist/cli/main.js', '/shop'],
  ['node dist/cli/main.js', {}, '/clone/dist/cli/main.js', '/clone'],
  ["node '/my clone/dist/cli/main.js'", {}, '/my clone/dist/cli/main.js', '/shop'],
  ['roomful', { PATH: '/bin:/usr/local/bin/' }, '/usr/local/bin/roomful', '/shop'],
  ['/opt/bin/roomful', { PATH: '/bin' }, '/opt/bin/roomful', '/shop'],
  ['./node_modules/.bin/roomful', { PATH: '/shop/node_modules/.bin' }, '/shop/node_modules/.bin/roomful', '/shop'],
])('the program is called %s when it was started that way', (name, env, script, folder) => {
  expect(programName(env, script, folder)).toBe(name);
});

test('a suggested command keeps the config that was given', () => {
  expect(commandHint({ env: {}, program: 'roomful', configFile: 'my bot.yaml' }, 'start')).toBe(
    "`roomful start -c 'my bot.yaml'`",
  );
});
