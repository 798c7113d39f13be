import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { lstatSync, mkdirSync, unlinkSync } from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { messageOf, SetupError } from '../base/errors.ts';

/** macOS allows 104 bytes and Linux 108. Node cuts a longer path silently. */
const MAX_SOCKET_PATH_BYTES = 103;

/** The home folder's socket. Where that path would be too long, it is in a folder of this user's under /tmp. */
export function socketPath(home: string, name?: string): string {
  const path = join(home, name ?? 'control.sock');
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return path;
  const uid = process.getuid?.();
  // Not TMPDIR, which differs between a service and a shell.
  const folder = `/tmp/roomful-${uid}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== uid || found.mode & 0o077)
    throw new SetupError(
      `${path} is too long for a socket, and ${folder} is not private to you. Set ROOMFUL_HOME to a shorter path.`,
    );
  return join(
    folder,
    `${createHash('sha256')
      .update(name ? path : home)
      .digest('hex')
      .slice(0, 16)}.sock`,
  );
}

/** Listens on a socket that only this user can open, in place of whatever is at `path`. */
export async function listenPrivately(server: Server, path: string): Promise<void> {
  try {
    removeSocket(path);
    // The socket is made within the call, so it is never open to others, not even until a chmod.
    const umask = process.umask(0o177);
    server.listen(path);
    process.umask(umask);
    await once(server, 'listening');
  } catch (error) {
    throw new SetupError(
      `Cannot listen on ${path}: ${messageOf(error)}. Set ROOMFUL_HOME to a folder on a local disk.`,
    );
  }
}

/**
 * Not `rmSync`, which looks at the file first. Until its next look at one, Node then takes every path for a socket and
 * stops following links, so a package that is imported through a link, as pnpm installs them, loads with no exports.
 */
export function removeSocket(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
