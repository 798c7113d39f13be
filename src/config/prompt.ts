import { messageOf } from '../base/errors.ts';
import type { KeyPath, YamlFile } from './yaml-file.ts';

/** The `prompt` or `prompt_file` of the section at `path`. */
export function readPrompt(
  source: YamlFile,
  path: KeyPath,
  { prompt, prompt_file }: { prompt?: string | null; prompt_file?: string | null },
): string | undefined {
  if (!prompt_file) return prompt?.trim();
  const at = [...path, 'prompt_file'];
  if (typeof prompt === 'string') source.report(at, 'cannot be set beside prompt. Keep one of the two.');
  const file = source.resolve(prompt_file);
  try {
    const text = source.textOf(file);
    if (text !== undefined) return text;
  } catch (error) {
    source.report(at, `is of no use. ${messageOf(error)}`);
    return undefined;
  }
  source.report(at, `names ${file}, which does not exist.`);
  return undefined;
}
