import { defineConfig } from 'vitest/config';

const setupFiles = ['test/support/guard.ts'];
const expect = { poll: { timeout: 10_000 } };
const withSandbox = {
  setupFiles,
  globalSetup: ['test/support/prepare.ts'],
  testTimeout: 180_000,
  hookTimeout: 180_000,
};

// The slowest files. They run apart, so that `npm test` stays well under ten minutes on two cores.
const LONG = [
  'pools/crashes',
  'pools/rollout-workload',
  'groups/faults',
  'deploy/chart',
  'placement/clouds',
  'autoscaling/oracle',
].map((name) => `test/e2e/${name}.test.ts`);

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**', 'test/join/**', 'test/contract/**', 'test/release/**'],
          setupFiles,
          expect,
          testTimeout: 60_000,
          // No test mocks a module, so files can share what they import.
          isolate: false,
          maxWorkers: 2,
        },
      },
      {
        // Each file runs a control plane of its own.
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          exclude: LONG,
          ...withSandbox,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      { test: { name: 'long', include: LONG, ...withSandbox, testTimeout: 600_000, maxWorkers: 2 } },
      {
        test: { name: 'contract', include: ['test/contract/**/*.test.ts'], setupFiles, expect, testTimeout: 120_000 },
      },
      {
        // These install from the registry and build an image, which takes minutes.
        test: {
          name: 'release',
          include: ['test/release/**/*.test.ts'],
          ...withSandbox,
          testTimeout: 600_000,
          maxWorkers: 1,
          sequence: { groupOrder: 2 },
        },
      },
      { test: { name: 'join', include: ['test/join/**/*.test.ts'], ...withSandbox } },
    ],
  },
});
