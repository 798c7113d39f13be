import { dirname, join } from 'node:path';
import { readRegularFile } from '../../base/read-file.ts';
import type { Skill } from './setup-files.ts';

// Codex lists the skills in the room's folder whether it trusts that or not, and watches it for new ones. No setting
// leaves out that folder alone, so its list is turned off, and the model gets this one.

export const OWN_SKILL_LIST = ['skills.include_instructions=false', 'skills.bundled.enabled=false'];

export function skillList(skills: Skill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const lines = skills.map(({ name, description, path }) => {
    const use = isOnlyByName(path) ? 'Only when it is asked for by name.' : description.slice(0, MAX_DESCRIPTION);
    return `- ${name}: ${use} (${path})`.replace(/\s*\n\s*/g, ' ');
  });
  return [
    '## Skills',
    "When a task fits a skill's description, or someone names the skill, as in `$name`, read its file first and follow it. Paths in that file start from its folder.",
    lines.join('\n'),
  ].join('\n\n');
}

const MAX_DESCRIPTION = 1024;

function isOnlyByName(path: string): boolean {
  const text = readRegularFile(join(dirname(path), 'agents/openai.yaml')) ?? '';
  return /\ballow_implicit_invocation:\s*false\b/.test(text);
}
