import { accessSync, constants, readFileSync, statfsSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

// These are slow, install packages first or need a browser or a server, so they have commands of their own.
const elsewhere = ['browser', 'clis', 'cluster', 'git', 'install', 'promtool', 'sandbox', 'stress'];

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

/**
 * Little test code runs long enough to repay the optimizing compiler, so it starts later, and short-lived objects get
 * more room. Later versions of V8 have no `--interrupt-budget`.
 */
const V8_FLAGS = [
  '--liftoff-only',
  '--max-semi-space-size=32',
  ...(process.version.startsWith('v20.') ? ['--interrupt-budget=2000000'] : []),
];

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: elsewhere.map((folder) => `test/${folder}/**`),
    testTimeout: 150_000,
    hookTimeout: 60_000,
    // More than two cores can run, because tests also wait on child processes and paced posts.
    maxWorkers: 4,
    // Test files share a process, so that modules are loaded and compiled once.
    isolate: false,
    execArgv: V8_FLAGS,
    env: { ...tempInMemory(), TEST_NODE_FLAGS: '--liftoff-only --no-opt --min-semi-space-size=16' },
    setupFiles: ['test/support/clean-up.ts'],
  },
});
