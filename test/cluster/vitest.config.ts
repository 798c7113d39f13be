import { defineConfig } from 'vitest/config';

const project = (name: string, include: string[], setup?: string) => ({
  test: {
    name,
    include: include.map((file) => `test/${file}.test.ts`),
    setupFiles: setup ? [`test/cluster/${setup}.ts`] : [],
    testTimeout: 240_000,
    hookTimeout: 60_000,
    maxConcurrency: 3,
  },
});

// Other commands run the same suites on one machine, with the embedded store.
export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      project('cluster', ['cluster/*']),
      project(
        'on a worker',
        [
          'rooms/turns',
          'rooms/masking',
          'git/workspaces',
          'rooms/flows',
          'conformance/files',
          'conformance/edits',
          'hosts/steering',
        ],
        'on-a-worker',
      ),
      project(
        'in Redis',
        [
          'rooms/commands',
          'rooms/flows',
          'conformance/receiving',
          'conformance/sending',
          'conformance/edits',
          'conformance/export',
        ],
        'in-redis',
      ),
    ],
  },
});
