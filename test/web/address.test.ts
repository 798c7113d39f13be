import { once } from 'node:events';
import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeSocket } from '../../src/web/address.ts';
import { tempFolder } from '../support/folders.ts';

test('once a socket left by a crash is removed, Node still follows links, as imports need', async (t) => {
  const folder = realpathSync(tempFolder());
  const [socket, first, second] = ['s', 'first', 'second'].map((name) => join(folder, name));
  symlinkSync(second, first);
  symlinkSync(folder, second);
  const server = createServer().listen(socket);
  t.onTestFinished(() => void server.close());
  await once(server, 'listening');

  removeSocket(socket);
  expect(realpathSync(first)).toBe(folder);
  expect(existsSync(socket)).toBe(false);
  expect(() => removeSocket(socket)).not.toThrow();
});
