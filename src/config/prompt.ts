import { messageOf } from '../base/errors.ts';
import type { KeyPath, YamlFile } from './yaml-file.ts';

/** The `prompt` or `prompt_file` of the section at `path`. */
export function readPrompt(
  yaml: YamlFile,
  path: KeyPath,
  { prompt, prompt_file }: { prompt?: string | null; prompt_file?: string | null },
): string | undefined {
  if (!prompt_file) return prompt?.trim();
  const at = [...path, 'prompt_file'];
  if (typeof prompt === 'string') yaml.report(at, 'cannot be set beside prompt. Keep one of the two.');
  const file = yaml.resolve(prompt_file);
  try {
    const text = yaml.textOf(file);
    if (text !== undefined) return text;
  } catch (error) {
    yaml.report(at, `is of no use. ${messageOf(error)}`);
    return undefined;
  }
  yaml.report(at, `names ${file}, which does not exist.`);
  return undefined;
}
