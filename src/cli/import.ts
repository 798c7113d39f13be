import { resolve } from 'node:path';
import { harmless } from '../base/terminal.ts';
import { importTeam } from '../config/import/import.ts';
import { locate, userHome } from '../config/load.ts';
import { type Invocation, suggest } from './invocation.ts';

/** The config goes to standard output by itself, so that it can be saved. */
export function importFile(invocation: Invocation, file: string): void {
  const { env, configFile } = invocation;
  const { yaml, notes } = importTeam(resolve(file), userHome(env));
  process.stdout.write(process.stdout.isTTY ? harmless(yaml) : yaml);
  const lines = [
    ...(notes.length > 0 ? ['What changed, or was left out:', ...notes.map((note) => `- ${note}`), ''] : []),
    `Save the config as ${locate(env, configFile).file}, and try it with ${suggest(invocation, 'chat')}.`,
  ];
  process.stderr.write(`\n${harmless(lines.join('\n'))}\n`);
}
