import { type FileHandle, mkdir, open, readFile, rm, stat } from 'node:fs/promises';
import { basename, extname, join, relative } from 'node:path';
import { OUTPUT_VARIABLE } from '../../agents/permissions/output-files.ts';
import { MAX_FILE_BYTES } from '../../router/model/chat.ts';
import type { FileCopy, SensitiveReason } from '../../router/model/file-copies.ts';
import { TOO_LARGE } from '../../router/text/format.ts';
import type { HostFiles, RoomFolder } from '../host.ts';
import { roomPath } from '../room-path.ts';
import { locateFile, outputPath } from './output-folder.ts';
import { type WorkspaceFile, withOutputFile, withWorkspaceFile } from './workspace-file.ts';

/** The formats that every vendor's models read. */
const IMAGES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/**
 * Each room's files, under `<home>/rooms/<room>`: `files` from people, and `sent` from agents. `workingFolder` must
 * return a real path.
 */
export function localFiles(
  home: string,
  workingFolder: (site: RoomFolder) => string,
  approvalReason: (site: RoomFolder, file: WorkspaceFile) => Promise<SensitiveReason | undefined>,
): HostFiles {
  const copyPath = (room: string, copy: string): string => join(roomPath(home, room, 'sent'), basename(copy));
  return {
    async save(room, name, body) {
      const path = await write(roomPath(home, room, 'files'), name, body);
      const { fileTypeFromFile } = await import('file-type');
      const image = (await fileTypeFromFile(path).catch(() => undefined))?.mime ?? '';
      return { name: basename(path), path, ...(IMAGES.includes(image) && { image }) };
    },

    async collect(site, written) {
      const output = outputPath(home, site.room);
      const { path, isOutput } = locateFile(written, output, () => workingFolder(site));
      const withFile = isOutput ? withOutputFile : withWorkspaceFile;
      const copy = await withFile(isOutput ? output : workingFolder(site), path, async (file): Promise<FileCopy> => {
        const { handle, stats, folder, wanted, real } = file;
        if (stats.size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
        if (stats.size === 0) throw new Error('is empty.');
        const doubt = await approvalReason(site, file);
        const sent = roomPath(home, site.room, 'sent');
        const kept = await write(sent, basename(wanted), handle.createReadStream({ autoClose: false }));
        const source = join(isOutput ? `$${OUTPUT_VARIABLE}` : '', relative(folder, real));
        const held = doubt && { doubt, source, bytes: (await stat(kept)).size };
        return { name: safeName(basename(wanted)), path: basename(kept), ...(held && { held }) };
      });
      if (!copy) throw new Error('does not exist.');
      return copy;
    },

    discard: (room, copy) => rm(copyPath(room, copy), { force: true }),
    read: (room, copy) => readFile(copyPath(room, copy)),
  };
}

async function write(folder: string, name: string, body: AsyncIterable<Uint8Array>): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { path, file } = await createUnique(folder, safeName(name));
  try {
    let bytes = 0;
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
      await file.appendFile(chunk);
    }
    await file.sync();
    return path;
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

async function createUnique(folder: string, name: string): Promise<{ path: string; file: FileHandle }> {
  const extension = extname(name);
  for (let n = 1; ; n++) {
    const path = join(folder, n === 1 ? name : `${basename(name, extension)}-${n}${extension}`);
    try {
      return { path, file: await open(path, 'wx', 0o600) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

/** Makes a name safe: no path, not hidden, no shell syntax, and nothing that a CLI would load as its instructions. */
function safeName(name: string): string {
  const last = name.normalize().split(/[/\\]/).at(-1) ?? '';
  const plain = Array.from(last.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '_'))
    .slice(-60)
    .join('');
  return plain.replace(/^[.-]+/, '_').replace(/^(?=(?:claude|gemini|agents|qwen)\b.*\.md$)/i, '_') || 'file';
}
