import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { CLI_TYPES } from '../../agents/catalog/catalog.ts';
import { messageOf } from '../../base/errors.ts';
import { isFolder } from '../../base/paths.ts';
import { readConfigText } from '../read-text.ts';
import { line, oneOf, table, text } from '../value-types.ts';
import type { YamlFile } from '../yaml-file.ts';
import { type ConfigBuilder, list, looseSection, wholeNumber } from './config-builder.ts';

const DEFAULT_ROUNDS = 10;
const words = text.nullish();

const tool = looseSection({ name: line, command: words, args: list(text).nullish(), endMarker: words });
const role = looseSection({ name: line, displayName: words, description: words });
const member = looseSection({
  name: line,
  type: oneOf(['ai', 'human']),
  displayName: words,
  displayRole: words,
  role: words,
  agentType: words,
  baseDir: words,
  workDir: words,
  instructionFile: words,
  systemInstruction: z.union([text, z.array(text)], 'must be text.').nullish(),
  env: table(z.string(), text).nullish(),
});
const file = looseSection({
  schemaVersion: z.unknown().optional(),
  agents: list(tool).nullish(),
  team: looseSection({
    name: words,
    displayName: words,
    description: words,
    instructionFile: words,
    roleDefinitions: list(role).nullish(),
    members: list(member),
  }),
  maxRounds: wholeNumber.nullish(),
});

type Tool = z.output<typeof tool>;
type Member = z.output<typeof member>;

export function fromAgentChatter(source: YamlFile, draft: ConfigBuilder): void {
  const { schemaVersion: _, agents, team, maxRounds, ...rest } = source.read(file);
  const { name, displayName, description, instructionFile, roleDefinitions, members, ...more } = team;
  draft.comment = `Imported from Agent Chatter: ${displayName || name || 'a team'}.`;
  const runners = new Map(agents?.map((each) => [each.name, runnerFor(source, draft, each)]));
  const seated = members.filter(({ type }) => type === 'ai');
  for (const each of seated) {
    const kind = each.agentType ?? '';
    // Later versions of Agent Chatter keep the well-known CLIs outside the team's file.
    const runner = runners.get(kind) ?? runnerFor(source, draft, { name: kind });
    const duties = roleDefinitions?.find((defined) => defined.name === each.role);
    if (runner) addMember(source, draft, each, runner, duties);
    else draft.notes.push(`team.members.${each.name}: left out, because its agentType has no command under agents.`);
  }
  if (draft.agentCount === 0) return;

  const people = members.filter(({ type }) => type === 'human').map((each) => each.name);
  if (people.length > 0) {
    draft.notes.push(
      `${people.join(', ')}: people take no seat, and can write at any time. List their ids under allow, and under people for [NEXT: name].`,
    );
  }
  const rounds = maxRounds || DEFAULT_ROUNDS;
  if (!maxRounds) draft.notes.push(`maxRounds: a room always has a cap, so it is now ${rounds}.`);
  // A lone agent took turns with a person, and would now talk to itself.
  if (draft.agentCount > 1) draft.setTurns(rounds * draft.agentCount);
  else draft.room.max_turns = rounds;
  draft.room.prompt = draft.prompt('team', [description, instructions(source, draft, 'team', instructionFile)]);
  addWorkspace(source, draft, seated);
  draft.skip('team', more);
  draft.skip('', rest);
}

interface Runner {
  keys: { type: string; command?: string[]; access?: string; end_marker?: string | null };
  prompts: string[];
  endMarker?: string | null;
}

function runnerFor(
  source: YamlFile,
  draft: ConfigBuilder,
  { name, command, args, endMarker, ...rest }: Tool,
): Runner | undefined {
  const where = `agents.${name}`;
  const program = (command || name).replace(/^.*[/\\]|\.(?:exe|cmd)$/g, '');
  const wrapped = /^(\w+)-wrapper\.(?:sh|bat)$/.exec(program)?.[1];
  const type = CLI_TYPES.find((cli) => cli === program || cli === wrapped);
  const located = (word: string): string => (/^(?:\.\.?|~)\//.test(word) ? source.resolve(word) : word);
  const path = command?.includes('/') ? source.resolve(command) : undefined;
  draft.skip(where, rest);
  if (!type) {
    if (!command) return undefined;
    draft.notes.push(
      `${where}: runs as type exec, which Roomful cannot limit, so its access is full. Lower that if the command does less.`,
    );
    const line = [path ?? command, ...(args ?? []).map(located)];
    return {
      keys: { type: 'exec', command: line, access: 'full', end_marker: endMarker?.trim() || undefined },
      prompts: [],
    };
  }

  const prompts: string[] = [];
  const others: string[] = [];
  for (const [index, word] of (args ?? []).entries()) {
    const [, flag, value] = /^(--(?:append-)?system-prompt)(?:=(.*))?$/s.exec(word) ?? [];
    if (flag) prompts.push(value ?? args?.[index + 1] ?? '');
    else if (/^--?[a-z]/i.test(word) && word !== prompts.at(-1)) others.push(word.replace(/=.*/s, ''));
  }
  // They were for another way of running the CLI, and some would widen its access.
  if (others.length > 0)
    draft.notes.push(
      `${where}.args: left out ${others.join(', ')}. Roomful sets the CLI's flags from model and access.`,
    );
  if (wrapped) draft.notes.push(`${where}.command: Roomful runs ${type} itself, with no wrapper.`);
  return { keys: { type, command: path && !wrapped ? [path] : undefined }, prompts, endMarker };
}

function addMember(
  source: YamlFile,
  draft: ConfigBuilder,
  written: Member,
  runner: Runner,
  duties?: z.output<typeof role>,
): void {
  const { name, displayName, displayRole, role, baseDir, instructionFile, systemInstruction, env, ...more } = written;
  const { type: _type, agentType: _agentType, workDir: _workDir, ...rest } = more;
  const where = `team.members.${name}`;
  const title = displayRole ?? duties?.displayName ?? role;
  const parts = [
    title && `Your role: ${[title, duties?.description].filter(Boolean).join('. ')}`,
    ...runner.prompts,
    ...[systemInstruction].flat(),
    instructions(source, draft, where, instructionFile, baseDir),
  ];
  draft.addAgent(name, displayName?.replace(/\s+/g, ' ').trim(), {
    ...runner.keys,
    env,
    prompt: draft.prompt(where, parts, runner.endMarker?.trim()),
  });
  draft.skip(where, rest);
}

/** The text is copied, because it is changed and joined with more. */
function instructions(
  source: YamlFile,
  draft: ConfigBuilder,
  where: string,
  written?: string | null,
  base?: string | null,
): string | undefined {
  if (!written) return undefined;
  const path = (name: string): string => name.replaceAll('\\', '/');
  const first = source.resolve(path(written));
  try {
    const found =
      readConfigText(first) ?? (base ? readConfigText(resolve(source.resolve(path(base)), path(written))) : undefined);
    if (found === undefined) draft.notes.push(`${where}.instructionFile: left out, because ${first} does not exist.`);
    return found;
  } catch (error) {
    draft.notes.push(`${where}.instructionFile: left out. ${messageOf(error)}`);
    return undefined;
  }
}

/** A member's folder is often a link to the one project. */
function addWorkspace(source: YamlFile, draft: ConfigBuilder, members: Member[]): void {
  const written = members.flatMap(({ workDir }) => (workDir ? [source.resolve(workDir)] : []));
  const [path, ...others] = new Set(written.filter(isFolder).map((folder) => realpathSync(folder)));
  if (path && others.length === 0) draft.workspaces.work = { path };
  else if (written.length > 0) {
    draft.notes.push(
      `workDir: ${path ? "a room's agents share one folder" : 'no such folder exists'}. Add the project under workspaces.`,
    );
  }
}
