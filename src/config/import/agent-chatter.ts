import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { isFolder } from '../../base/paths.ts';
import { readConfigText } from '../read-text.ts';
import { line, oneOf, table, text } from '../value-types.ts';
import type { YamlFile } from '../yaml-file.ts';
import { cliTypeOf, mapType, type RunKeys, unknownTypeWords } from './agent-types.ts';
import { type ConfigBuilder, list, looseSection, wholeNumber } from './config-builder.ts';

const DEFAULT_ROUNDS = 10;
const optionalText = text.nullish();

const tool = looseSection({ name: line, command: optionalText, args: list(text).nullish(), endMarker: optionalText });
const role = looseSection({ name: line, displayName: optionalText, description: optionalText });
const member = looseSection({
  name: line,
  type: oneOf(['ai', 'human']),
  displayName: optionalText,
  displayRole: optionalText,
  role: optionalText,
  agentType: optionalText,
  baseDir: optionalText,
  workDir: optionalText,
  instructionFile: optionalText,
  systemInstruction: z.union([text, z.array(text)], 'must be text.').nullish(),
  env: table(z.string(), text).nullish(),
});
const file = looseSection({
  schemaVersion: z.unknown().optional(),
  agents: list(tool).nullish(),
  team: looseSection({
    name: optionalText,
    displayName: optionalText,
    description: optionalText,
    instructionFile: optionalText,
    roleDefinitions: list(role).nullish(),
    members: list(member),
  }),
  maxRounds: wholeNumber.nullish(),
});

type Tool = z.output<typeof tool>;
type Role = z.output<typeof role>;
type Member = z.output<typeof member>;

export function fromAgentChatter(yaml: YamlFile, builder: ConfigBuilder): void {
  const { schemaVersion: _, agents, team, maxRounds, ...rest } = yaml.read(file);
  const { name, displayName, description, instructionFile, roleDefinitions, members, ...more } = team;
  builder.comment = `Imported from Agent Chatter: ${displayName || name || 'a team'}.`;
  const runners = new Map(agents?.map((each) => [each.name, runnerFor(yaml, builder, each)]));
  const seated = members.filter(({ type }) => type === 'ai');
  for (const each of seated) {
    const kind = each.agentType ?? '';
    const entry = [...runners.keys()].find((other) => sameTool(other, kind)) ?? kind;
    // Later versions of Agent Chatter keep the well-known CLIs outside the team's file.
    const runner = runners.get(kind) ?? runners.get(entry) ?? runnerFor(yaml, builder, { name: kind });
    const roleDefinition = roleDefinitions?.find((defined) => defined.name === each.role);
    if (runner) addMember(yaml, builder, each, runner, roleDefinition);
    else builder.notes.push(`team.members.${each.name}: left out, because ${noRunnerWords(kind)}`);
  }
  if (builder.agentCount === 0) return;

  const people = members.filter(({ type }) => type === 'human').map((each) => each.name);
  if (people.length > 0) {
    builder.notes.push(
      `${people.join(', ')}: people take no seat, and can write at any time. List their ids under allow, and under people for [NEXT: name].`,
    );
  }
  const rounds = maxRounds || DEFAULT_ROUNDS;
  if (!maxRounds) builder.notes.push(`maxRounds: a room always has a cap, so it is now ${rounds}.`);
  // A lone agent took turns with a person, and would now talk to itself.
  if (builder.agentCount > 1) builder.setTurns(rounds * builder.agentCount);
  else builder.room.max_turns = rounds;
  builder.room.prompt = builder.prompt('team', [description, instructions(yaml, builder, 'team', instructionFile)]);
  addWorkspace(yaml, builder, seated);
  builder.skip('team', more);
  builder.skip('', rest);
}

/** Agent Chatter has two names for each CLI, such as `claude` and `claude-code`. */
function sameTool(one: string, other: string): boolean {
  return (cliTypeOf(one) ?? one.toLowerCase()) === (cliTypeOf(other) ?? other.toLowerCase());
}

function noRunnerWords(kind: string): string {
  if (kind.trim() === '') return 'it has no agentType. Give it one, such as claude, and import again.';
  return `its agentType has no command under agents, and ${unknownTypeWords(kind)}`;
}

interface Runner {
  keys: RunKeys & { end_marker?: string };
  prompts: string[];
  endMarker?: string | null;
}

function runnerFor(yaml: YamlFile, builder: ConfigBuilder, written: Tool): Runner | undefined {
  const { name, command, args, endMarker, ...rest } = written;
  const where = `agents.${name}`;
  const program = command?.replace(/^.*[/\\]|\.(?:exe|cmd)$/g, '');
  const wrapped = /^([\w-]+)-wrapper\.(?:sh|bat)$/.exec(program ?? '')?.[1];
  const kind = program ? cliTypeOf(wrapped ?? program) : name;
  const located = (word: string): string => (/^(?:\.\.?|~)\//.test(word) ? yaml.resolve(word) : word);
  const path = command?.includes('/') ? yaml.resolve(command) : undefined;
  const { prompts, model, others } = readArguments(args ?? [], kind);
  const mapping = kind === undefined ? undefined : mapType(kind, model);
  builder.skip(where, rest);
  if (!mapping) {
    if (!command) return undefined;
    builder.notes.push(
      `${where}: runs as type exec, which Roomful cannot limit, so its access is full. Lower that if the command does less.`,
    );
    const line = [path ?? command, ...(args ?? []).map(located)];
    return {
      keys: { type: 'exec', command: line, access: 'full', end_marker: endMarker?.trim() || undefined },
      prompts: [],
    };
  }

  builder.note(where, mapping.notes);
  // These flags were for another way of running the CLI, and some would widen its access.
  if (others.length > 0)
    builder.notes.push(
      `${where}.args: left out ${others.join(', ')}. Roomful sets the CLI's flags from model and access.`,
    );
  if (wrapped) builder.notes.push(`${where}.command: Roomful runs ${kind} itself, with no wrapper.`);
  return { keys: { ...mapping.keys, ...(path && !wrapped && { command: [path] }) }, prompts, endMarker };
}

/** Sorts a known CLI's arguments into its system prompts, its model, and the names of the other flags. */
function readArguments(args: string[], type?: string): { prompts: string[]; model?: string; others: string[] } {
  const prompts: string[] = [];
  const others: string[] = [];
  let model = type === 'ollama' && args[0] === 'run' && !args[1]?.startsWith('-') ? args[1] : undefined;
  for (const [index, word] of args.entries()) {
    const [, flag, value = args[index + 1]] = /^(--(?:append-)?system-prompt|--model|-m)(?:=(.*))?$/s.exec(word) ?? [];
    if (flag?.endsWith('prompt')) prompts.push(value ?? '');
    // Aider's -m is a message.
    else if (flag === '--model' || (flag && type !== 'aider')) model = value;
    else if (/^--?[a-z]/i.test(word) && word !== prompts.at(-1)) others.push(word.replace(/=.*/s, ''));
  }
  return { prompts, model: model?.trim() || undefined, others };
}

function addMember(yaml: YamlFile, builder: ConfigBuilder, written: Member, runner: Runner, definition?: Role): void {
  const { name, displayName, displayRole, role, baseDir, instructionFile, systemInstruction, env, ...more } = written;
  const { type: _type, agentType: _agentType, workDir: _workDir, ...rest } = more;
  const where = `team.members.${name}`;
  const title = displayRole ?? definition?.displayName ?? role;
  const parts = [
    title && `Your role: ${[title, definition?.description].filter(Boolean).join('. ')}`,
    ...runner.prompts,
    ...[systemInstruction].flat(),
    instructions(yaml, builder, where, instructionFile, baseDir),
  ];
  builder.addAgent(name, displayName?.replace(/\s+/g, ' ').trim(), {
    ...runner.keys,
    env,
    prompt: builder.prompt(where, parts, runner.endMarker?.trim()),
  });
  builder.skip(where, rest);
}

/** Reads an instruction file. The text is copied into the config, because it is edited and joined with more. */
function instructions(
  yaml: YamlFile,
  builder: ConfigBuilder,
  where: string,
  written?: string | null,
  base?: string | null,
): string | undefined {
  if (!written) return undefined;
  const path = (name: string): string => name.replaceAll('\\', '/');
  const first = yaml.resolve(path(written));
  try {
    const found =
      readConfigText(first) ?? (base ? readConfigText(resolve(yaml.resolve(path(base)), path(written))) : undefined);
    if (found === undefined) builder.notes.push(`${where}.instructionFile: left out, because ${first} does not exist.`);
    return found;
  } catch (error) {
    builder.notes.push(`${where}.instructionFile: left out. ${messageOf(error)}`);
    return undefined;
  }
}

/** Adds a workspace if the members share a folder. Links are resolved, as each member's is often one to the same project. */
function addWorkspace(yaml: YamlFile, builder: ConfigBuilder, members: Member[]): void {
  const written = members.flatMap(({ workDir }) => (workDir ? [yaml.resolve(workDir)] : []));
  const [path, ...others] = new Set(written.filter(isFolder).map((folder) => realpathSync(folder)));
  if (path && others.length === 0) builder.workspaces.work = { path };
  else if (written.length > 0) {
    builder.notes.push(
      `workDir: ${path ? "a room's agents share one folder" : 'no such folder exists'}. Add the project under workspaces.`,
    );
  }
}
