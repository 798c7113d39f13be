import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { cliEnvironment } from './support/home.ts';
import { CLIS, startMockModel } from './support/mock-model.ts';

const ONE_SHOT = {
  claude: ['-p', '--permission-mode', 'acceptEdits'],
  codex: ['exec', '--skip-git-repo-check', '--sandbox', 'danger-full-access', '-'],
  gemini: ['--skip-trust', '--approval-mode', 'yolo'],
};

// If this fails, the fault is in the mock or the install, and not in a driver.
test.for(CLIS)('%s follows the script when run by itself', async (cli, { onTestFinished }) => {
  const model = await startMockModel();
  onTestFinished(model.close);
  const cwd = tempFolder();
  const path = join(cwd, 'note.txt');
  model.script(cli, { write: { path, content: 'hello\n' } }, { shell: 'cp note.txt copy.txt' }, { text: 'Copied.' });

  const env = cliEnvironment(tempFolder(), model.url);
  const { stdout } = await execa(cli, ONE_SHOT[cli], { cwd, env, extendEnv: false, input: 'Copy a note' });

  expect(stdout).toContain('Copied.');
  expect(readFileSync(join(cwd, 'copy.txt'), 'utf8')).toBe('hello\n');
  expect(model.turns(cli)[0].conversation).toContain('Copy a note');
});
