import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { trustedVariables } from '../../../src/process/sandbox/from-config.ts';
import { tempFolder } from '../../support/folders.ts';

test("the bot's own PATH leaves out a folder that is in a workspace, or is reached through a link in one", () => {
  const top = realpathSync(tempFolder());
  const at = (path) => join(top, path);
  for (const folder of ['home', 'shop/bin', 'tools']) mkdirSync(at(folder), { recursive: true });
  symlinkSync('../tools', at('shop/link'));
  symlinkSync('shop/link', at('through'));
  symlinkSync('shop/bin', at('into'));
  symlinkSync('shop/missing', at('not-yet'));
  const PATH = ['shop/bin', 'shop/link', 'through', 'into', 'not-yet', 'tools'].map(at).join(':');
  const config = { workspaces: [{ path: at('shop') }], env: { HOME: at('home'), PATH } };
  expect(trustedVariables(config).PATH).toBe(at('tools'));
});
