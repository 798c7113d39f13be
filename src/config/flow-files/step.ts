import { isAbsolute, posix } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { ignoresAccess } from '../../agents/catalog/catalog.ts';
import type { Step } from '../../router/flows/flow.ts';
import type { Access } from '../../router/model/agent.ts';
import type { Seat } from '../../router/state.ts';
import { readPrompt } from '../prompt.ts';
import type { KeyPath, YamlFile } from '../yaml-file.ts';
import { ROLES, type SeatAssigner } from './assign-seats.ts';
import { checkRaceKeys, seatAttempts } from './race.ts';
import type { StepKeys } from './schema.ts';

interface StepContext {
  yaml: YamlFile;
  assigner: SeatAssigner;
  /** The flow was started from a shell, by someone who can run commands on the host anyway. */
  fromShell: boolean;
  /** Collects what people should know about how the steps were read. */
  notes: string[];
}

const CHECK_KEYS = ['name', 'check', 'approve_before', 'approve_after'];
const NO_AGENT = 'has no agent to take it. Install an agent CLI and log in, or list `agents` in the config.';
const NO_WRITER =
  'is a race, but every agent here is read-only. Seat one that may write, or raise its `access` in the config.';
const DEFAULT_PROMPTS = new Map([
  ['plan', 'Write a plan for this: {target}'],
  ['review', 'Review the work so far on this: {target}'],
  ['implement', 'Carry out this, following any plan above: {target}'],
]);

export function readStep(context: StepContext, keys: StepKeys, index: number): Step {
  const { yaml, assigner } = context;
  const at = ['steps', index];
  const reportKey = (key: string, why: string): void => yaml.report([...at, key], why);
  const name = keys.name ?? '';
  const gate = keys.approve_after ?? false;
  if (name === '') yaml.report(at, 'needs a name.');
  if (keys.check) {
    for (const [key, value] of Object.entries(keys))
      if (value !== null && !CHECK_KEYS.includes(key)) reportKey(key, 'has no meaning in a check step. Remove it.');
    return { name, role: 'check', seats: [], prompt: '', inputs: [], gate };
  }

  const role = keys.role?.toLowerCase() ?? (keys.race ? 'implement' : 'generic');
  // As an unknown role, "reviewer" would be free to write, and would go to the agent whose work it reviews.
  const meant = ROLES.find((known) => resembles(role, known));
  if (meant && !keys.access)
    reportKey(
      'role',
      `is "${keys.role}", which has no meaning of its own. Did you mean "${meant}"? If not, give the step an access.`,
    );
  checkRaceKeys(yaml, at, keys, role);
  const reads = !keys.race && (role === 'plan' || role === 'review' || Boolean(keys.agents));
  if (reads && keys.access && keys.access !== 'read-only')
    reportKey('access', 'must be read-only in a step that plans, reviews, or is taken by several agents at once.');
  if (keys.findings && role !== 'review' && !keys.race)
    reportKey('findings', 'needs `role: review`. Later steps are given the findings without it.');
  const access = reads ? 'read-only' : (keys.access ?? undefined);
  const agents = seatsFor(context, keys, index, role, access);
  const { seats, note } = keys.race ? seatAttempts(assigner, agents, keys) : { seats: agents };
  if (note) context.notes.push(note);
  if (seats.length === 0 && !keys.agent && (keys.agents?.join() ?? 'all') === 'all')
    yaml.report(at, assigner.roster.length > 0 ? NO_WRITER : NO_AGENT);
  for (const seat of new Set(agents)) {
    const kind = seat.type === 'exec' ? 'a plain command' : 'a plugin';
    if (access === 'read-only' && !keys.race && seat.access !== 'read-only' && ignoresAccess(seat.type))
      yaml.report(
        at,
        `is read-only, but ${seat.name} is ${kind} declared as ${seat.access}. Give it to another agent.`,
      );
    if ((role === 'implement' || keys.race) && access !== 'read-only' && seat.access === 'read-only')
      yaml.report(at, `changes files, but ${seat.name} is read-only. Give it to another agent, as in implement=NAME.`);
  }
  const inputs = (keys.inputs ?? []).map((path, item) => workspacePath(yaml, [...at, 'inputs', item], path));
  const output = keys.output ? workspacePath(yaml, [...at, 'output'], keys.output) : undefined;
  if (output !== undefined && /(?:^|\/)\.git(?:\/|$)/i.test(output))
    reportKey('output', "is inside git's own folder. Pick another path.");
  const prompt = readPrompt(yaml, at, keys) || (DEFAULT_PROMPTS.get(role) ?? '{target}');
  const findings = keys.findings && { findings: true };
  const race = keys.race && { race: {} };
  return { name, role, seats: assigner.assign(seats), prompt, inputs, output, access, gate, ...findings, ...race };
}

function resembles(role: string, known: string): boolean {
  const plain = role.normalize('NFKC');
  return role !== known && (plain.startsWith(known) || distance(plain, known) <= known.length / 3);
}

function seatsFor(context: StepContext, keys: StepKeys, index: number, role: string, access?: Access): Seat[] {
  const { yaml, assigner, fromShell } = context;
  const at = ['steps', index];
  const reportKey = (key: string, why: string): void => yaml.report([...at, key], why);
  const { agent, agents, command, model, race } = keys;
  if (agents && (agent || command))
    reportKey('agents', `cannot be set beside ${agent ? 'agent' : 'command'}. Keep one of the two.`);
  if (!race && !agents && assigner.chosenFor(role)) return assigner.forRole(role);
  if (command && !race) {
    if (!fromShell)
      reportKey('command', 'works only when the flow is run from a shell. From chat, name an agent of the config.');
    if (command.length === 0) reportKey('command', 'needs at least the program to run.');
    if (model && !command.includes('{model}')) reportKey('model', 'is not used: the command has no {model}.');
    const filled = [...command, ...(keys.extra_args ?? [])].map((word) => (word === '{model}' && model ? model : word));
    const seat = assigner.forCommand(keys.name ?? '', index, filled, access ?? 'full');
    if (keys.sandbox && seat.access === 'full')
      reportKey('sandbox', 'cannot be true, as a command with no `access` has full access. Give it one.');
    return [keys.sandbox === false ? { ...seat, protection: 'none' } : seat];
  }
  if (typeof keys.sandbox === 'boolean')
    reportKey('sandbox', "is only for a step's own command. Set it on the agent in the config.");
  if (model) reportKey('model', 'belongs to an agent. Add one with this model to the config, and name it here.');
  if (keys.extra_args?.length)
    reportKey('extra_args', 'belong to an agent. Add one with these args to the config, and name it here.');
  const chosen = race && assigner.chosenFor('implement');
  if (chosen) return [chosen];
  if (race && !agent && (agents?.join() ?? 'all') === 'all')
    return assigner.roster.filter((seat) => seat.access !== 'read-only');
  if (agents?.join() === 'all') return assigner.everyone(role);
  if (agents?.length === 0) reportKey('agents', 'needs at least one agent, or all.');
  if (!agents && !agent) return assigner.forRole(role);
  return (agents ?? [agent ?? '']).flatMap((name, item) => {
    const seat = assigner.find(name);
    const fix = name === 'generic' ? 'That one needs a command.' : assigner.hintFor(name);
    const path = agents ? [...at, 'agents', item] : [...at, 'agent'];
    if (!seat) yaml.report(path, `names "${name}", which is not an agent of the config. ${fix}`);
    return seat ?? [];
  });
}

/** Checks that a path stays inside the workspace. Links are checked when the file is opened. */
function workspacePath(yaml: YamlFile, at: KeyPath, written: string): string {
  const path = posix.normalize(written.replaceAll('\\', '/'));
  if (isAbsolute(path) || /^(?:\.\.|~)(?:\/|$)|^[a-z]:\//i.test(path))
    yaml.report(at, `names ${written}, which is outside the workspace. Give a path inside it.`);
  else if (path === '.' || path.endsWith('/')) yaml.report(at, `names the folder ${written}. Give a file.`);
  return path;
}
