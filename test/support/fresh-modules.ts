import { vi } from 'vitest';

// Test files share a process, so that the SDKs load once. Each still gets its own copy of this project's modules.
vi.resetModules();
