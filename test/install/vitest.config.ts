import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Each test installs every dependency from the registry.
  test: {
    include: ['test/install/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
