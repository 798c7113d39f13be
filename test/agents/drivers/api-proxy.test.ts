import { test } from 'vitest';
import { bench } from '../../hosts/test-host.ts';
import { delta, startFakeEndpoint } from '../../support/fake-endpoint.ts';
import { startFakeProxy } from '../../support/fake-proxy.ts';

async function behindProxy(t, variables) {
  const endpoint = await startFakeEndpoint(t);
  const proxy = await startFakeProxy(t, [endpoint.url]);
  const { env = {}, own = {} } = variables(proxy);
  const rig = await bench(t, 'api', { agent: { model: 'small', baseUrl: endpoint.url, env: own }, env });
  return { endpoint, proxy, start: () => rig.start([]) };
}

test("an api agent's reply streams through the proxy, and the endpoint never sees its login", async (t) => {
  const { endpoint, proxy, start } = await behindProxy(t, ({ url }) => ({ env: { HTTP_PROXY: url } }));
  let finish;
  endpoint.script((response) => {
    response.write(delta('Begun'));
    finish = () => response.end(delta(' and done', 'stop'));
  });
  const turn = start();
  await turn.said('Begun');
  finish();
  t.expect((await turn.result()).text).toBe('Begun and done');
  t.expect(proxy.asked).toEqual([`POST ${endpoint.url}/chat/completions`]);
  t.expect(endpoint.requests[0].headers['proxy-authorization']).toBeUndefined();
});

test("the agent's own NO_PROXY leads past the bot's proxy", async (t) => {
  const { proxy, start } = await behindProxy(t, ({ url }) => ({ env: { HTTP_PROXY: url }, own: { NO_PROXY: '*' } }));
  proxy.mayBypass = true;
  t.expect((await start().result()).text).toBe('ok');
  t.expect([proxy.asked, proxy.bypassed()]).toEqual([[], 1]);
});

test.for([
  { problem: 'wants a password', value: ({ origin }) => origin, says: /asks for a password\. Set HTTP_PROXY/ },
  { problem: 'is no address', value: ({ url }) => `${url}x`, says: /HTTP_PROXY is not a proxy's address/ },
  { problem: 'refuses', fault: { status: 403 }, says: /answer of the proxy at 127.*add 127.0.0.1 to NO_PROXY/ },
  { problem: 'is down', down: true, says: /gave no connection to 127.*ECONNREFUSED/ },
])('a turn names a proxy that $problem', async ({ value = ({ url }) => url, fault, down, says }, t) => {
  const { proxy, start } = await behindProxy(t, (each) => ({ env: { HTTP_PROXY: value(each) } }));
  proxy.fault = fault;
  if (down) proxy.close();
  const told = JSON.stringify((await start().result()).failure);
  t.expect(told).toMatch(says);
  t.expect(told).not.toContain('pr0xy');
});
