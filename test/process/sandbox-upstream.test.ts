import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { test } from 'vitest';
import { SandboxProxy } from '../../src/process/sandbox/proxy.ts';
import { startFakeProxy } from '../support/fake-proxy.ts';
import { tempFolder } from '../support/folders.ts';

// The sandbox's proxy names its sockets through /proc. The company's proxy refuses this host, so nothing connects to it.
const HOST = 'model.test';

test.skipIf(process.platform !== 'linux').for([
  { method: 'CONNECT', problem: 'wants a password', login: false, says: /asks for a password\. Set HTTPS_PROXY/ },
  { method: 'GET', problem: 'wants a password', login: false, says: /asks for a password\. Set HTTP_PROXY/ },
  { method: 'CONNECT', problem: 'refuses', says: /refused to connect to model\.test.*Have it allow that host/ },
  { method: 'CONNECT', problem: 'is down', down: true, says: /ECONNREFUSED.*Check that it is running/ },
  { method: 'GET', problem: 'is down', down: true, says: /ECONNREFUSED.*Check that it is running/ },
])("a sandbox's $method tells the program and the room that the host's proxy $problem", async (row, t) => {
  const { method, login = true, down, says } = row;
  const upstream = await startFakeProxy(t, []);
  if (down) upstream.close();
  const url = login ? upstream.url : upstream.origin;
  const told = [];
  const proxy = new SandboxProxy({
    network: { hosts: [HOST], ports: [], endpoints: [], ignored: [] },
    env: { HTTP_PROXY: url, HTTPS_PROXY: url },
    ask: async () => false,
    onRefusal: (reason) => void told.push(reason),
  });
  const folder = tempFolder();
  await proxy.listen(folder);
  t.onTestFinished(() => proxy.close());

  const tunnel = method === 'CONNECT';
  const path = tunnel ? `${HOST}:443` : `http://${HOST}/`;
  const asked = request({ socketPath: join(folder, String(proxy.ports[0])), method, path, agent: false }).end();
  const [{ statusCode, statusMessage, socket }] = await once(asked, tunnel ? 'connect' : 'response');
  socket.destroy();
  t.expect([statusCode, statusMessage, told]).toEqual([
    502,
    t.expect.stringMatching(says),
    [t.expect.stringMatching(says)],
  ]);
  t.expect(statusMessage + told[0]).not.toContain('pr0xy');
});
