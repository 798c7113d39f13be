import { once } from 'node:events';
import { existsSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeSocket } from '../../src/web/socket-path.ts';
import { tempFolder } from '../support/folders.ts';

test('once a socket left by a crash is removed, a module is still resolved through its link', async (t) => {
  const folder = realpathSync(tempFolder());
  const [socket, file, link] = ['s', 'file.js', 'link.js'].map((name) => join(folder, name));
  writeFileSync(file, '');
  symlinkSync(file, link);
  const { resolve } = createRequire(file);
  // Node stops only at a folder that it has resolved before.
  resolve(file);
  const server = createServer().listen(socket);
  t.onTestFinished(() => void server.close());
  await once(server, 'listening');

  removeSocket(socket);
  expect(resolve(link)).toBe(file);
  expect(existsSync(socket)).toBe(false);
  expect(() => removeSocket(socket)).not.toThrow();
});
