import { homedir } from 'node:os';
import { basename, extname, resolve } from 'node:path';
import { SetupError } from '../../base/errors.ts';
import { isFolder } from '../../base/paths.ts';
import type { Flow, Loop, Step } from '../../router/flows/flow.ts';
import { isVerdict } from '../../router/flows/verdict-line.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import type { RoomChoices, Seat } from '../../router/state.ts';
import { readMarkers } from '../../router/text/markers.ts';
import { readConfigText } from '../read-text.ts';
import { YamlFile } from '../yaml-file.ts';
import { type FlowRoles, SeatAssigner } from './assign-seats.ts';
import { flowLibrary, flowsFolder } from './library.ts';
import { seatJudge, withAttempts } from './race.ts';
import { flowSchema, type LoopKeys, type StepKeys } from './schema.ts';
import { readStep } from './step.ts';

/** A request to run a flow. The control API takes these fields as they are. */
export interface FlowRequest {
  /** A name from the library; from a shell, also a file. */
  flow: string;
  roles: FlowRoles;
  /** The current folder of the shell that the request comes from. Absent in chat. */
  shell?: string;
  /** The room's folder is only a default, which the flow's own `workspace` overrides. */
  roaming?: boolean;
  /** Overrides the cap of every loop that has a verdict. */
  maxIterations?: number;
}

interface FlowContext {
  configFile: string;
  roster: Seat[];
  agents: AgentProfile[];
  workspaces: string[];
  /** The room's `attempts` key. */
  attempts?: number;
}

type FlowFolder = Pick<RoomChoices, 'workspace' | 'folder'>;

interface LoadedFlow extends FlowFolder {
  flow: Flow;
  seats: Seat[];
}

/** Reads and checks a flow, and assigns its seats. Throws a `SetupError` that gives the line of each fault. */
export function loadFlow(request: FlowRequest, context: FlowContext): LoadedFlow {
  const { file, text } = readFlowFile(request, context.configFile);
  const yaml = new YamlFile(text, file, homedir());
  const keys = yaml.read(flowSchema);
  const assigner = new SeatAssigner(context.roster, context.agents, request.roles);
  const written = withAttempts(keys.steps ?? [], context.attempts);
  const fromShell = request.shell !== undefined;
  const notes = keys.work_dir
    ? [`The flow's \`work_dir\` is not used: Roomful keeps a run's state in its own home folder.`]
    : [];
  const steps = written.map((step, index) => readStep({ yaml, assigner, fromShell, notes }, step, index));
  if (steps.every(({ role, seats }) => role === 'check' && seats.length === 0))
    yaml.report(['steps'], 'needs at least one step that an agent takes.');
  for (const [index, { name }] of steps.entries()) {
    if (name !== '' && steps.findIndex((other) => other.name === name) < index)
      yaml.report(['steps', index, 'name'], 'is taken by an earlier step. Give each its own.');
    if (!written[index]?.approve_before) continue;
    const previous = steps[index - 1];
    if (previous) previous.gate = true;
    else yaml.report(['steps', index, 'approve_before'], 'has nothing to approve in the first step. Remove it.');
  }
  const loops = readLoops(yaml, steps, written, keys.loops ?? [], request.maxIterations);
  const where = resolveWorkspace(yaml, keys.workspace ?? '.', context.workspaces, request.shell);
  yaml.throwIfInvalid();

  const name = nameOf(keys, file);
  const hasRace = steps.some(({ race }) => race);
  if (context.attempts !== undefined && !hasRace)
    throw new SetupError(
      `Flow ${name} has no race, and no step with \`role: implement\` that could be one, so leave out ${fromShell ? '--attempts' : 'attempts='}.`,
    );
  for (const [role, agent] of Object.entries(request.roles)) {
    // They name a race's judge, and who makes its attempts.
    if (hasRace && (role === 'review' || role === 'implement')) continue;
    if (!agent || steps.some((step, index) => step.role === role && !written[index]?.agents)) continue;
    const typed = fromShell ? `--${role} ${agent}` : `${role}=${agent}`;
    throw new SetupError(`Flow ${name} has no step for one agent to ${role}, so leave out ${typed}.`);
  }
  if (request.maxIterations !== undefined && !loops.some(({ until }) => until))
    throw new SetupError(`Flow ${name} has no loop with a verdict, so leave out --max-iterations.`);
  const seats = [...assigner.separateReviewers({ steps, loops }), ...seatJudge(assigner, steps)];
  return { flow: { name, steps, loops, notes }, seats, ...where };
}

/** The flow's name, as a room that runs it shows it. */
export function flowName(request: FlowRequest, configFile: string): string {
  const { file, text } = readFlowFile(request, configFile);
  return nameOf(new YamlFile(text, file, homedir()).read(flowSchema), file);
}

function nameOf({ name }: { name?: string | null }, file: string): string {
  return name ?? basename(file, extname(file));
}

function readFlowFile({ flow, shell }: FlowRequest, configFile: string): { file: string; text: string } {
  const library = flowLibrary(configFile);
  const file = library.get(flow.toLowerCase()) ?? (shell === undefined ? undefined : resolve(shell, flow));
  const text = file === undefined ? undefined : readConfigText(file);
  if (file !== undefined && text !== undefined) return { file, text };
  if (file !== undefined && /\/|\.ya?ml$/.test(flow)) throw new SetupError(`There is no flow file at ${file}.`);
  throw new SetupError(
    `There is no flow called "${flow}". Pick from: ${[...library.keys()].join(', ')}. Your own go in ${flowsFolder(configFile)}.`,
  );
}

function readLoops(yaml: YamlFile, steps: Step[], written: StepKeys[], loops: LoopKeys[], cap?: number): Loop[] {
  const position = (name: string): number => steps.findIndex((step) => step.name === name);
  const found = written.flatMap(({ rounds }, first): Loop[] =>
    rounds && rounds > 1 ? [{ name: steps[first]?.name ?? '', first, last: first, rounds }] : [],
  );
  for (const [index, keys] of loops.entries()) {
    const at = ['loops', index];
    const names = keys.steps ?? [];
    const unknown = names.findIndex((name) => position(name) < 0);
    const first = position(names[0] ?? '');
    const last = first + names.length - 1;
    const verdictStep = keys.until_step ? position(keys.until_step) : last;
    if (names.length === 0) yaml.report(at, 'needs the steps that it repeats.');
    else if (unknown >= 0) yaml.report([...at, 'steps', unknown], `names "${names[unknown]}", which is not a step.`);
    else if (names.some((name, offset) => position(name) !== first + offset))
      yaml.report([...at, 'steps'], 'must be contiguous: steps that follow one another, in their order.');
    else if (found.some((other) => other.first <= last && first <= other.last))
      yaml.report([...at, 'steps'], 'has a step that repeats already, in another loop or by its own rounds.');
    else if (verdictStep < first || verdictStep > last)
      yaml.report([...at, 'until_step'], "must be one of the loop's steps.");
    else if (written[verdictStep]?.check)
      yaml.report([...at, 'until_step'], 'must be a step that an agent takes, as a check gives no verdict.');
    else if (written[verdictStep]?.race)
      yaml.report([...at, 'until_step'], 'cannot be a race, which gives no verdict. Name a step that reviews it.');
    const until = { step: verdictStep, marker: keys.approved_marker ?? 'VERDICT: APPROVED' };
    if (!isVerdict(readMarkers(until.marker, 'markdown').text, until.marker))
      yaml.report(
        [...at, 'approved_marker'],
        'could never count, as it is read as a quote, as code or as a marker such as [DONE]. Use plain words.',
      );
    const rounds = cap ?? keys.max_iterations ?? 3;
    found.push({ name: keys.name ?? names.join('-'), first, last, rounds, until });
  }
  return found;
}

function resolveWorkspace(yaml: YamlFile, workspace: string, workspaces: string[], shell?: string): FlowFolder {
  if (/^\.\/?$/.test(workspace)) return {};
  if (workspaces.includes(workspace)) return { workspace };
  const folder = shell && (workspace.startsWith('~') ? yaml.resolve(workspace) : resolve(shell, workspace));
  if (folder && isFolder(folder)) return { folder };
  if (folder) yaml.report(['workspace'], `names ${folder}, which is not a folder.`);
  else yaml.report(['workspace'], 'must be "." or a workspace of the config, as chat cannot pick a folder.');
  return {};
}
