import { existsSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { SHARED_PROCESSES } from '../support/vitest-settings.ts';

/** Vitest passes over a pattern that matches nothing, so a test that has moved would no longer run here. */
function pathOf(name: string): string {
  const path = `test/${name}.test.ts`;
  if (!name.includes('*') && !existsSync(path)) throw new Error(`${path} has moved. Update ${import.meta.filename}.`);
  return path;
}

const project = (name: string, include: string[], setup?: string) => ({
  test: {
    ...SHARED_PROCESSES,
    name,
    include: include.map(pathOf),
    setupFiles: ['test/support/clean-up.ts', ...(setup ? [`test/cluster/${setup}.ts`] : [])],
    testTimeout: 240_000,
    hookTimeout: 60_000,
    maxConcurrency: 3,
  },
});

// Other commands run the same suites on one machine, with the embedded store.
export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: [
      project('cluster', ['cluster/*']),
      project(
        'on a worker',
        [
          'rooms/loop/turns',
          'rooms/outbox/masking',
          'git/workspaces',
          'git/own-edits',
          'git/race-opening',
          'rooms/loop/flows',
          'conformance/files',
          'conformance/audit',
          'conformance/edits',
          'conformance/trust',
          'conformance/questions',
          'hosts/local/steering',
          'approvals/work',
          'approvals/reasons',
        ],
        'on-a-worker',
      ),
      project(
        'in Redis',
        [
          'rooms/inbound/commands',
          'rooms/memory/memory',
          'rooms/search/list-command',
          'rooms/loop/flows',
          'conformance/receiving',
          'conformance/sending',
          'conformance/edits',
          'conformance/export',
          'approvals/work',
          'approvals/request-changes',
          'e2e/usage',
          'conformance/audit',
        ],
        'in-redis',
      ),
    ],
  },
});
