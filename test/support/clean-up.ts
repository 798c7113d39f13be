// Every suite's setup file. Hooks go here because test files may share a process, where other modules run only once.
import { afterAll } from 'vitest';
import { removeTempFolders } from './folders.ts';
import { stopPrograms } from './program.ts';

afterAll(async () => {
  await stopPrograms();
  removeTempFolders();
});
