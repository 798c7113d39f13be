import { accessSync, constants, readFileSync, statfsSync } from 'node:fs';
import { BaseSequencer } from 'vitest/node';

/**
 * Little test code runs long enough to repay the optimizing compiler, so it starts later, and short-lived objects get
 * more room. Later versions of V8 have no `--interrupt-budget`.
 */
const V8_FLAGS = [
  '--liftoff-only',
  '--max-semi-space-size=32',
  ...(process.version.startsWith('v20.') ? ['--interrupt-budget=2000000'] : []),
];

/** For suites of many files: these share processes, so that modules are loaded and compiled once. */
export const SHARED_PROCESSES = {
  isolate: false,
  execArgv: V8_FLAGS,
  env: { TEST_NODE_FLAGS: '--liftoff-only --no-opt --min-semi-space-size=16' },
};

/** Each of these starts hundreds of git processes, so `test:git` runs them and `npm test` does not. */
export const GIT_HEAVY = [
  'approvals/questions',
  'approvals/work',
  'conformance/audit',
  'conformance/calm-channel',
  'hosts/git/versions',
  'roles/every-input',
  'rooms/loop/flows',
  'store/format-1-home',
].map((name) => `test/${name}.test.ts`);

/** These send very long inputs or start the program many times, so `test:stress` runs them and `npm test` does not. */
export const STRESS_HEAVY = [
  'cli/commands/run',
  'cli/commands/takeover',
  'e2e/drain',
  'rooms/inbound/input-limits',
  'rooms/whole-messages',
].map((name) => `test/${name}.test.ts`);

/** Starts these files first, in this order. In a clean clone Vitest goes by size, and a long file may be left for last. */
export function startingWith(...names: string[]) {
  const rank = ({ moduleId }) => {
    const index = names.findIndex((name) => moduleId.endsWith(`/${name}.test.ts`));
    return index === -1 ? names.length : index;
  };
  return class extends BaseSequencer {
    override async sort(files) {
      return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
    }
  };
}

/** Puts temporary folders in memory where Linux has room, because the store waits for the disk at every write. */
export function tempInMemory() {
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
