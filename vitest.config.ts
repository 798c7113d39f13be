import { accessSync, constants, readFileSync, statfsSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { GIT_HEAVY, SHARED_PROCESSES } from './test/support/vitest-settings.ts';

// These are slow, install packages first or need a browser or a server, so they have commands of their own.
const elsewhere = ['browser', 'clis', 'cluster', 'forge', 'git', 'install', 'promtool', 'sandbox', 'stress'];

/** Puts temporary folders in memory where Linux has room, because the store waits for the disk at every write. */
function tempInMemory() {
  const folder = '/dev/shm';
  if (process.env.TMPDIR) return {};
  try {
    accessSync(folder, constants.W_OK);
    const { bavail, bsize } = statfsSync(folder);
    // The fake CLIs are programs in a temporary folder.
    const runsPrograms = !/ \/dev\/shm .*noexec/.test(readFileSync('/proc/mounts', 'utf8'));
    return runsPrograms && bavail * bsize > 2 ** 30 ? { TMPDIR: folder } : {};
  } catch {
    return {};
  }
}

export default defineConfig({
  test: {
    ...SHARED_PROCESSES,
    include: ['test/**/*.test.ts'],
    exclude: [...elsewhere.map((folder) => `test/${folder}/**`), ...GIT_HEAVY],
    testTimeout: 150_000,
    hookTimeout: 60_000,
    // More than two cores can run, because tests also wait on child processes and paced posts.
    maxWorkers: 4,
    env: { ...SHARED_PROCESSES.env, ...tempInMemory() },
    setupFiles: ['test/support/clean-up.ts'],
  },
});
