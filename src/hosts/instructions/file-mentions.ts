import { resolve } from 'node:path';
import { contains } from '../../base/paths.ts';
import { isThere } from './instruction-file.ts';

/** The types that take `@path` in a prompt as text. A user's own command gets its prompt as it was written. */
const TAKES_AS_TEXT = ['claude', 'codex', 'gemini', 'qwen', 'opencode', 'copilot', 'pi', 'ollama', 'exec'];

/** It only looks ahead, so that a mention inside another's quotes is found too. */
const MENTION = /@(?=("[^"]{1,500}"|'[^']{1,500}'|(?:\\ |[^\s@]){1,500}))/g;

interface Folders {
  cwd: string;
  home?: string;
}

/**
 * Puts a space after each `@` that names a file, which Oh My Pi and Droid would send to the model whatever their deny
 * rules say. Other uses, such as `@types/node`, stay as they are.
 */
export function withoutFileMentions(prompt: string, type: string, folders: Folders): string {
  if (TAKES_AS_TEXT.includes(type)) return prompt;
  return prompt.replace(MENTION, (sign, word: string) =>
    readingsOf(word).some((path) => mayExist(path, folders)) ? `${sign} ` : sign,
  );
}

/** The paths that a CLI may take a word for: without quotes, punctuation, a line number or a shell's escapes. */
function readingsOf(word: string): string[] {
  const opened = word.replace(/^[`"'([{<:]+/, '').trim();
  const [first = ''] = opened.split(/[\s`"'()[\]{}<>,;:!?#*]/);
  const paths = [word, word.slice(1, -1).trim(), opened, first].flatMap((path, index) =>
    index === 1 && !/^["']/.test(word) ? [] : [path, path.replace(/[)\]}>.,;:!?"'`]+$/, '')],
  );
  const spellings = paths.flatMap((path) => [path, path.replace(/\\(.)/g, '$1'), path.normalize('NFD')]);
  return [...new Set(spellings)].filter(Boolean);
}

function mayExist(written: string, { cwd, home }: Folders): boolean {
  if (/^(?:~|file:)/i.test(written)) return true;
  const path = resolve(cwd, written);
  // The sandbox shows another home folder than this one.
  return isThere(path) || (home !== undefined && contains(home, path) && !contains(cwd, path));
}
