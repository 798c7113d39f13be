import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

/** The person's own editor, as a shell command. */
export function editorOf(env: Record<string, string | undefined>): string | undefined {
  return [env.VISUAL, env.EDITOR].find((command) => command?.trim());
}

/** Lets the person change a text in their editor, which has the terminal meanwhile. */
export async function editText(editor: string, text: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'roomful-'));
  const file = join(folder, 'message.md');
  try {
    await writeFile(file, `${text}\n`);
    // The command may have arguments, as in `code --wait`.
    const { failed } = await execa('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], {
      stdio: 'inherit',
      reject: false,
    });
    if (failed) throw new Error(`\`${editor}\` failed, so nothing changed. Check VISUAL and EDITOR.`);
    return (await readFile(file, 'utf8')).trim();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
