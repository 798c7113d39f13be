import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { SetupError } from '../../src/base/errors.ts';
import { loadPlugins } from '../../src/cli/plugins.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { TestClock } from '../support/clock.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { example, plugin } from './support.ts';

const DRIVER = `export default { drivers: { echo: () => 'hi' } }`;

async function load(code, rest = '', clock = new TestClock()) {
  const config = parseConfig(`plugins: [./plugin.mjs]\n${rest}`, join(plugin(code), '../roomful.yaml'));
  return loadPlugins(config, clock, pino({ level: 'silent' }));
}

describe.concurrent('loading plugins', () => {
  test.for([
    ['export default {', /SyntaxError[^]*node --check/],
    [`import 'left-out'`, /Cannot find package 'left-out'/],
    [`\nthrow new Error('no key')`, /no key \(.*plugin.mjs:2\)/],
    ['export const middleware = () => {}', /It needs "export default/],
    ['export default { middleware: 1 }', /It needs "export default/],
    ['export default { midleware() {} }', /"midleware" is not a known key/],
    ['export default { drivers: { claude() {} } }', /"claude", which Roomful already has/],
    ['process.exit(2)', /exited with code 2/],
  ])('%j stops the start', async ([code, why], { expect }) => {
    const error = await load(code).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(/^The plugin \/.*plugin.mjs cannot be loaded/);
    expect(error.message).toMatch(why);
  });

  test('one that never finishes loading is given up', async ({ expect }) => {
    const clock = new TestClock();
    const loading = load('await new Promise(() => {})', '', clock).catch(({ message }) => message);
    await until(() => clock.pending > 0);
    clock.advance(30_000);
    expect(await loading).toContain('did not answer in 30 s');
  });

  test.for([
    ['agents: { a: { type: ecko, access: full } }', /"ecko", which no loaded plugin adds. Did you mean "echo"/],
    ['agents: { a: { type: echo } }', /:2: agents.a.type cannot be "echo".* state the agent's access/],
    ['agents: { cluade: }', /Did you mean "claude"/],
    ['agents: { echo: { access: full, args: [x] } }', /agents.echo.args has no effect/],
  ])('%j is refused', async ([rest, why], { expect }) => {
    await expect(load(DRIVER, rest)).rejects.toThrow(why);
  });

  test('one inside a workspace is warned of, and a reload that names an unknown type is not applied', async (context) => {
    const plugins = [plugin(DRIVER)];
    const world = await startWorld(context, {
      config: { plugins, workspaces: { wide: { path: join(plugins[0], '..') } } },
    });
    context.expect(world.logs()).toMatch(/Workspace wide contains .*plugin.mjs.*put code into the bot/);
    world.configure({ plugins, agents: { mine: { type: 'other', access: 'full' } } });
    await until(() => /was not reloaded.*no loaded plugin adds/.test(world.logs()));
    context.expect(world.bot().hub.current.config.agents).toHaveLength(2);
  });
});

test('a missing file, a repeat, and a foreign type with no plugins are named with their line', () => {
  expect(() => parseConfig('\nplugins: [nope.mjs]')).toThrow(
    /:2: plugins \(item 1\) names .*nope.mjs, which is not a file/,
  );
  expect(() => parseConfig(JSON.stringify({ plugins: [example('todos'), example('todos')] }))).toThrow('listed twice');
  expect(() => parseConfig('agents: { a: { type: codx, access: full } }')).toThrow(
    'agents.a.type cannot be "codx". Did you mean "codex"?',
  );
});
