import { expect, test } from 'vitest';
import { startFakeEndpoint } from '../support/fake-endpoint.ts';
import { startFakeProxy } from '../support/fake-proxy.ts';
import { startCluster } from './cluster.ts';

test("a worker's api agent reaches its model through the worker's proxy", async (t) => {
  const endpoint = await startFakeEndpoint(t);
  const proxy = await startFakeProxy(t, [endpoint.url]);
  const { world } = await startCluster(t, ['one'], {
    config: { agents: { sage: { type: 'api', model: 'small', base_url: endpoint.url } } },
    env: { HTTP_PROXY: proxy.url },
  });
  endpoint.script('A walrus. [DONE]');
  world.mention('name an animal');
  await world.post('A walrus.');
  expect(proxy.asked).toEqual([`POST ${endpoint.url}/chat/completions`]);
});
