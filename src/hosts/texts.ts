import { isUtf8 } from 'node:buffer';
import { lstatSync } from 'node:fs';
import { mkdir, readFile, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { isOrdinaryFile } from '../agents/permissions.ts';
import { realPath } from '../base/paths.ts';
import { isInside } from './files.ts';
import { TEXT_BYTES } from './work.ts';

export async function readText(folder: string, path: string): Promise<string | undefined> {
  const wanted = resolve(folder, path);
  const real = await realpath(wanted).catch(() => undefined);
  if (!isInside(folder, real ?? wanted)) throw new Error(`${path} is outside the workspace.`);
  if (!real) return undefined;
  const stats = await stat(real);
  if (!stats.isFile()) throw new Error(`${path} is not a file.`);
  if (stats.size > TEXT_BYTES) throw new Error(`${path} is larger than the limit of ${TEXT_BYTES / 1000} kB.`);
  const bytes = await readFile(real).catch(failure(`${path} cannot be read`));
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes);
}

/** `keep` is given the file's real path, just before it is written. */
export async function writeText(
  folder: string,
  path: string,
  text: string,
  keep?: (file: string) => Promise<void>,
): Promise<void> {
  if (!isOrdinaryFile(folder, path)) {
    throw new Error(`${path} is outside the workspace, or among the settings of git or an agent's CLI.`);
  }
  const file = resolve(folder, path);
  if (lstatSync(file, { throwIfNoEntry: false }) && !(await stat(file)).isFile())
    throw new Error(`${path} is not a file.`);
  const failed = failure(`${path} cannot be written`);
  await mkdir(dirname(file), { recursive: true }).catch(failed);
  await keep?.(realPath(file));
  await writeFile(file, text).catch(failed);
}

function failure(what: string): (error: NodeJS.ErrnoException) => never {
  return ({ code }) => {
    throw new Error(`${what} (${code}).`);
  };
}
