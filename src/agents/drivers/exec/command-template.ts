import { lstatSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readRegularFile } from '../../../base/read-file.ts';
import { writePrivateFile } from '../../../process/private-file.ts';
import type { AgentConfig } from '../../agent.ts';
import { refusal } from '../../failures.ts';
import { isOrdinaryFile } from '../../permissions/ordinary-files.ts';

/** One turn's values for the placeholders of a command. */
export interface TemplateValues {
  prompt: string;
  /** Relative to the folder. */
  output?: string;
  role?: string;
}

export interface FilledTemplate {
  args: string[];
  /** The prompt is in the arguments, or in a file that they name. */
  hasPrompt: boolean;
  /** What has been written to `{output}` since it was filled in. */
  readOutput: () => string | undefined;
}

// `${model}` is a shell's own variable, in a script that the user wrote.
const PLACEHOLDER = /(?<!\$)\{(?:prompt|prompt_file|output|workspace|model|role)\}/;
/** Linux's limit for one argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;
const MAX_OUTPUT_BYTES = 2_000_000;

/** What is wrong with the placeholders of a command, whatever their values. It completes "The command …". */
export function templateProblem(command: readonly string[]): string | undefined {
  for (const [index, word] of command.entries()) {
    const found = PLACEHOLDER.exec(word)?.[0];
    if (found && index === 0) return `has ${found} in the name of its program. Start it with a fixed name.`;
    if (found && found !== word) {
      return `has ${found} inside the longer argument ${JSON.stringify(word)}. Make it an argument of its own, as in [--flag, "${found}"].`;
    }
  }
  return undefined;
}

/** Replaces each argument that is a placeholder. A value is never searched for more of them. */
export function fillTemplate(
  args: readonly string[],
  { agent, cwd, scratch, values }: { agent: AgentConfig; cwd: string; scratch: string; values: TemplateValues },
): FilledTemplate {
  let readOutput: FilledTemplate['readOutput'] = () => undefined;
  const fillers = new Map<string, () => string>([
    ['{prompt}', () => asArgument('prompt', values.prompt, 'Use {prompt_file}, or read the prompt from stdin.')],
    ['{prompt_file}', () => writePrivateFile(scratch, 'prompt.md', values.prompt)],
    ['{workspace}', () => cwd],
    ['{model}', () => agent.model ?? refuse(`${agent.name} needs a model, and has none.`, modelFix(agent))],
    [
      '{role}',
      () =>
        values.role
          ? asArgument('role', values.role, 'Shorten it.')
          : refuse('The command takes {role}, and there is none.', 'Give the agent a `prompt`, or the step a `role`.'),
    ],
    [
      '{output}',
      () => {
        const path = values.output === undefined ? join(scratch, 'output.md') : inFolder(cwd, values.output);
        mkdirSync(dirname(path), { recursive: true, ...(values.output === undefined && { mode: 0o700 }) });
        readOutput = changedFileReader(path, values.output === undefined ? scratch : cwd);
        return path;
      },
    ],
  ]);
  const filled = args.map((word) => fillers.get(word)?.() ?? word);
  return { args: filled, hasPrompt: args.includes('{prompt}') || args.includes('{prompt_file}'), readOutput };
}

function modelFix({ name, step }: AgentConfig): string {
  return step ? "Write the model's name in place of {model}." : `Set \`agents.${name}.model\` in the config.`;
}

export function fitsArgument(text: string): boolean {
  return Buffer.byteLength(text) <= MAX_ARGUMENT_BYTES;
}

function asArgument(name: string, text: string, fix: string): string {
  if (!fitsArgument(text)) {
    const [size, limit] = [Buffer.byteLength(text), MAX_ARGUMENT_BYTES].map((count) => count.toLocaleString('en'));
    refuse(`The ${name} is ${size} bytes, and {${name}} can hold ${limit}.`, fix);
  }
  if (text.includes('\0')) refuse(`The ${name} holds a NUL character, which no argument can.`, fix);
  return text;
}

function inFolder(cwd: string, output: string): string {
  if (isOrdinaryFile(cwd, output)) return resolve(cwd, output);
  return refuse(
    `The output file ${output} is outside the folder, or among the settings of git or of a CLI.`,
    'Give the step another `output`.',
  );
}

/** Returns a function that reads the file if it has changed, since a file that an earlier turn left is no reply. */
function changedFileReader(path: string, within: string): FilledTemplate['readOutput'] {
  const stamp = (): bigint | undefined => lstatSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
  const before = stamp();
  return () => {
    const now = lstatSync(path, { throwIfNoEntry: false });
    if (!now?.isFile() || stamp() === before) return undefined;
    if (now.size > MAX_OUTPUT_BYTES)
      refuse(`${path} is over 2 MB, too long for a reply.`, 'Have the command write less.');
    return readRegularFile(path, { within }) || undefined;
  };
}

function refuse(message: string, fix: string): never {
  throw refusal(message, fix);
}
