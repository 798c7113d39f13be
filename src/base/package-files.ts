import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The package's own folder. This file is two folders below it, both in `src/` and in the bundle. */
export const PACKAGE_FOLDER = join(import.meta.dirname, '../..');

export function packageFile(path: string): string {
  return join(PACKAGE_FOLDER, path);
}

export const MAIN_SCRIPT = packageFile('dist/cli/main.js');

export function readPackageJson(): { version: string; description: string; engines: { node: string } } {
  return JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
}
