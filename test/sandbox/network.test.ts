import { describe, expect, test } from 'vitest';
import { decideConnection, targetOf } from '../../src/process/sandbox/network-rules.ts';
import { put } from '../hosts/test-workspace.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';
import { BOTH, plant, startSite } from './site.ts';

const questions = (site, channel?) => site.posts(channel).filter(({ buttons }) => buttons.includes('Allow host'));

/** A site whose every other host is one planted server, behind the host's own proxy. */
async function behindProxy(t, options = {}) {
  const proxy = await plant(t, 'from-outside\n');
  const address = proxy.url.replace('//', '//dana:proxy-word@');
  // The bot itself must still reach the fake platform.
  const env = { http_proxy: address, HTTPS_PROXY: address, NO_PROXY: '127.0.0.1', ...options.env };
  const site = await startSite(t, { ...options, env });
  return { ...site, proxy };
}

describe.for(BOTH)('$name', ({ on }) => {
  test('an agent, setup and the check reach no other host unasked', async (t) => {
    const shop = { setup: 'curl -s http://new.test/setup', check: 'curl -s http://new.test/check' };
    const site = await behindProxy(t, { on, shop });
    site.begin('curl -s http://new.test/agent; echo two >> a.txt');
    if (on) await site.click('Deny');
    await site.post('check passed on version');
    expect(site.proxy.asked.map((line) => /test\/(\w+)/.exec(line)[1])).toEqual(on ? [] : ['setup', 'agent', 'check']);
  });

  test("the host's loopback is closed, however it is spelt, and nobody is asked", async (t) => {
    const { port, asked } = await plant(t, 'planted-server\n');
    const site = await startSite(t, { on });
    const names = ['127.0.0.1', 'localhost', '0.0.0.0', '0x7f.1', '[::ffff:127.0.0.1]'];
    const tries = names.flatMap((name) =>
      ['', "--noproxy ''", "-p --noproxy ''"].map((flags) => `curl -s ${flags} http://${name}:${port}`),
    );
    await site.run(tries.join('\n'));

    expect([asked.length, questions(site)]).toEqual([on ? 0 : tries.length, []]);
    if (on) await site.post(`Adding ${port} to`);
  });
});

test('a listed port, a listed address and the model endpoint are reached, and a server inside stays inside', async (t) => {
  const [database, model, named, closed] = await Promise.all(
    [['database'], ['model'], ['named', '127.0.0.2'], ['closed']].map(([name, address]) =>
      plant(t, `from-${name}\n`, address),
    ),
  );
  const site = await startSite(t, {
    keys: { sandbox: { ports: [database.port] } },
    shop: { sandbox: { hosts: [`127.0.0.2:${named.port}`] } },
    agent: { env: { MY_BASE_URL: `${model.url}/v1` } },
  });
  const inside = `require('http').createServer((_, r) => r.end('from-inside')).listen(${closed.port}, () => require('child_process').exec('curl -s ${closed.url}', (_, text) => { console.log(text); process.exit() }))`;
  const reply = await site.run(
    `curl -s http://localhost:${database.port} $MY_BASE_URL ${named.url} ${closed.url}; curl -sp ${named.url}; node -e "${inside}"`,
  );
  expect(reply.match(/(?<=from-)\w+/g)).toEqual(['database', 'model', 'named', 'named', 'inside']);
});

test.for(PLATFORMS)(
  'on $platform another host is asked for once, and its connections wait',
  async ({ startFake }, t) => {
    const site = await behindProxy(t, { startFake, keys: { sandbox: { hosts: ['*.listed.test'] } } });
    const reply = site.begin(
      'curl -s http://a.listed.test; curl -s http://new.test/a & curl -sp http://new.test/b; wait; env | grep -c proxy-word',
    );
    await site.post(/ada wants to reach.*new\.test/);
    expect(site.proxy.asked).toEqual([`http://a.listed.test/ Basic ${btoa('dana:proxy-word')}`]);
    await site.click('Allow host');

    expect((await reply()).match(/from-outside|\b0$/gm)).toEqual(['from-outside', 'from-outside', 'from-outside', '0']);
    expect(site.proxy.asked).toContain('CONNECT new.test:80');
    await site.restart();
    expect(await site.run('curl -s http://new.test')).toContain('from-outside');
    expect(site.chat.pings).toHaveLength(1);

    site.begin('curl -s http://new.test', site.chat.channels.second);
    await until(() => questions(site, site.chat.channels.second).length === 1);
  },
);

test('a denied host is explained to the agent and the room, and stays denied until the config lists it', async (t) => {
  const site = await behindProxy(t);
  const reply = site.begin('curl -s http://new.test');
  await site.click('Deny');
  expect(await reply()).toMatch(/did not let a connection reach new\.test\. Adding it to .?sandbox\.hosts/);
  await site.post(/In ada's turn: .*new\.test.*sandbox\.hosts/);

  expect(await site.run('curl -s http://new.test')).toContain('did not let');
  expect([site.proxy.asked, site.chat.pings.length]).toEqual([[], 1]);
  site.reconfigure({ sandbox: { hosts: ['new.test'] } });
  await until(() => site.logs().includes('Reloaded'));
  expect(await site.run('curl -s http://new.test')).toContain('from-outside');
});

test("setup reaches the host's registries without their logins, and it and the check ask for any other host", async (t) => {
  const HOME = tempFolder();
  put(HOME, {
    '.npmrc':
      '\uFEFFregistry=http://dana:planted-login@npm.test/\r\n//npm.test/:_authToken=planted-token\r\nignore-scripts=true\r\n',
  });
  const site = await behindProxy(t, {
    env: { HOME, PIP_INDEX_URL: 'http://pip.test/simple' },
    shop: {
      setup: '(cat ~/.npmrc; curl -s http://npm.test $PIP_INDEX_URL http://binaries.test) > ~/log',
      check: 'curl -sf http://binaries.test && curl -sf http://npm.test',
    },
  });
  const reply = site.begin('cat ~/log; echo two >> a.txt');
  await site.post(/setup.* wants to reach.*binaries\.test/);
  await site.click('Allow host');
  const log = await reply();
  expect(log.match(/from-outside/g)).toHaveLength(3);
  expect(log).toMatch(/npm\.test.*ignore-scripts/s);
  expect(log).not.toContain('planted');

  await site.post(/The check wants to reach.*npm\.test/);
  await site.click('Allow host');
  await site.post('check passed on version');
});

test('stopping a check closes its question', async (t) => {
  const site = await behindProxy(t, { shop: { check: 'curl -sf http://new.test' } });
  await site.run('echo two >> a.txt');
  await site.post('The check wants to reach');
  site.command('/room stop');
  await site.post(/asked to reach.*Cancelled/);
  expect([questions(site), site.proxy.asked]).toEqual([[], []]);
});

test.for(['169.254.1.1', '[fe80::1]', '[::ffff:169.254.1.1]', '[::]'])(
  '%s is refused unasked, unless it is listed',
  async (host) => {
    const rule = (hosts) =>
      decideConnection(targetOf(`http://${host}`), { hosts, ports: [], endpoints: [], ignored: [] }, async () => true);
    expect(await rule([])).toMatchObject({ allow: false, reason: expect.stringContaining('link-local') });
    expect(await rule([host])).toMatchObject({ allow: true });
  },
);

test('a header that cannot be passed on does not end the bot', async (t) => {
  const site = await behindProxy(t, { program: true, keys: { sandbox: { hosts: ['a.test'] } } });
  const headers = ['Trailer: x', 'Upgrade: x', 'Expect: 100-continue'];
  const reply = await site.run(headers.map((header) => `curl -sm 5 -H '${header}' http://a.test`).join('\n'));
  expect(reply.match(/from-outside/g)).toHaveLength(3);
});

test('a host that `roomful ask` denies for want of a person is asked for again', async (t) => {
  const site = await behindProxy(t, { program: true });
  const ask = () =>
    site.machine.run(['ask', '--to', 'ada', `RUN${Buffer.from('curl -s http://new.test').toString('hex')}`]);
  for (const { stderr } of [await ask(), await ask()]) expect(stderr).toMatch(/wants to reach.*sandbox\.hosts/s);
});
