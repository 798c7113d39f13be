import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';

/** A real Redis on loopback that keeps nothing unless `args` say so. Call `stop` when done. */
export async function startRedis(args: string[] = []) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await new Promise((closed) => probe.close(closed));
  const settings = ['--port', String(port), '--bind', '127.0.0.1', '--dir', tempFolder(), '--save', '', ...args];
  let server;
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    async start() {
      let output = '';
      server = spawn('redis-server', settings, { stdio: ['ignore', 'pipe', 'inherit'] });
      server.stdout.on('data', (text) => (output += text));
      await once(server, 'spawn').catch(() => Promise.reject(new Error('These tests need redis-server on PATH.')));
      await until(() => output.includes('Ready to accept connections'));
    },
    async stop() {
      if (server.kill('SIGKILL')) await once(server, 'exit');
    },
    signal: (name: NodeJS.Signals) => server.kill(name),
  };
  await redis.start();
  return redis;
}
