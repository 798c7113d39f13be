import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { realPath, resolveLinks } from '../../src/base/paths.ts';
import { tempFolder } from '../support/folders.ts';

test('a path that does not exist yet resolves through its links', () => {
  const top = realpathSync(tempFolder());
  symlinkSync('missing', join(top, 'link'));
  expect(resolveLinks(join(top, 'link/file'))).toEqual({ real: join(top, 'missing/file'), links: [join(top, 'link')] });
});

test("`..` in a link's target applies after the links before it, as it does for the system", () => {
  const top = realpathSync(tempFolder());
  mkdirSync(join(top, 'far/deep'), { recursive: true });
  symlinkSync('far/deep', join(top, 'near'));
  symlinkSync('near/../file', join(top, 'link'));
  expect(resolveLinks(join(top, 'link')).real).toBe(join(top, 'far/file'));
});

test('a loop of links ends', () => {
  const link = join(realpathSync(tempFolder()), 'link');
  symlinkSync('link', link);
  expect([resolveLinks(link).real, realPath(link)]).toEqual([link, link]);
});

test('realPath follows a link to a folder, and keeps a link that leads nowhere', () => {
  const top = realpathSync(tempFolder());
  mkdirSync(join(top, 'folder'));
  symlinkSync('folder', join(top, 'link'));
  symlinkSync('../missing', join(top, 'folder/broken'));
  expect(realPath(join(top, 'link/broken/file'))).toBe(join(top, 'folder/broken/file'));
});
