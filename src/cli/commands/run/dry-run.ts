import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { systemClock as clock } from '../../../base/clock.ts';
import { SetupError } from '../../../base/errors.ts';
import { realPath } from '../../../base/paths.ts';
import { escapeTerminal, escapeTerminalJson } from '../../../base/terminal.ts';
import { checkRoster } from '../../../bot/choose-agents.ts';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { findTarget } from '../../../hosts/git/review/find-target.ts';
import { worktreeProblem } from '../../../hosts/git/worktree-problem.ts';
import type { RoomFolder } from '../../../hosts/host.ts';
import { profileOf } from '../../../hosts/local/agent-profile.ts';
import { readText } from '../../../hosts/workspace/text-files.ts';
import { ProcessTracker } from '../../../process/process-tracker.ts';
import { CommandRunner } from '../../../process/run-command.ts';
import { trustedVariables } from '../../../process/sandbox/from-config.ts';
import { setUpFlowRoom, withTarget } from '../../../rooms/opening/flow-setup.ts';
import { type RoomSetup, setUpRoom } from '../../../rooms/opening/room-setup.ts';
import { Forges } from '../../../rooms/pull-requests/forges.ts';
import { Refusal } from '../../../rooms/refusal.ts';
import type { Flow, Step } from '../../../router/flows/flow.ts';
import { type AgentProfile, stricter } from '../../../router/model/agent.ts';
import { LOCAL } from '../../../router/model/chat.ts';
import type { Seat } from '../../../router/state.ts';
import type { ReviewTarget, TargetLookup, TargetRequest } from '../../../router/targets/review-target.ts';
import { targetWords } from '../../../router/targets/target-words.ts';
import { accessWords, count, joinWithDots } from '../../../router/text/format.ts';
import { gitState } from '../doctor/host.ts';
import type { RunArguments } from './arguments.ts';

/** Prints what a run would do, without starting a bot or a room. A review's target is fetched. */
export async function dryRun(setup: BotSetup, args: RunArguments, json: boolean): Promise<void> {
  const { config } = setup;
  const log = pino({ enabled: false });
  const found = config.agents.length > 0 ? undefined : await checkRoster(setup, { clock, log });
  const roster = found?.seated.map(({ agent }) => agent) ?? config.agents;
  const profiles = roster.map((agent) => profileOf(agent, { ...hostSetup(setup), clock }));
  const { flow, target, review, ...room } = await prepare(setup, profiles, args);
  const { workspace, folder, mode, check, worktree } = room.settings;
  const path = config.workspaces.find(({ name }) => name === workspace)?.path ?? '';
  const isolated =
    worktree === 'auto' ? (await gitState(path, setup.variables).catch(() => 'none')) === 'committed' : worktree;
  const agents = room.seats.map(({ name, type, access, command }) => ({ name, type, access, command }));
  const { branch, pr } = args.choices;
  const lines = [
    joinWithDots(
      flow ? `Flow ${flow.name}` : `A ${mode} room`,
      workspace ? `workspace ${workspace}` : `folder ${folder}`,
      isolated && 'in a worktree',
      !review && startWords(args.choices, room.settings),
      check && `check: ${check}`,
    ),
    ...(target === args.target ? [] : [`The target is ROOMFUL.md, which opens with: ${target.split('\n')[0]}`]),
    ...(review ? [targetWords(review)] : []),
    ...(flow
      ? [...flowLines(flow, room), ...flow.notes]
      : room.seats.map((seat) => `  ${seat.name}: ${accessWords(seat)}`)),
    'Nothing was run.',
  ];
  const text = json
    ? JSON.stringify(
        { target, review, branch, pr, workspace, folder, agents, ...(flow ? { flow } : { mode }) },
        null,
        2,
      )
    : lines.join('\n');
  process.stdout.write(`${(json ? escapeTerminalJson : escapeTerminal)(setup.mask(text))}\n`);
}

/** Nothing is looked up, so the names are as they were typed. */
function startWords({ branch, pr }: RunArguments['choices'], { base }: RoomSetup['settings']): string | false {
  if (pr !== undefined) return `on pull request ${pr}`;
  return branch === undefined ? base !== undefined && `from ${base}` : `on ${branch}`;
}

type PreparedRoom = RoomSetup & { flow?: Flow; target: string; review?: ReviewTarget };

async function prepare(setup: BotSetup, profiles: AgentProfile[], args: RunArguments): Promise<PreparedRoom> {
  const { config } = setup;
  const deps = { config, host: { agents: () => profiles, workspaces: () => config.workspaces } };
  const { choices, flowRequest, target } = args;
  const place = { platform: LOCAL, channel: '' };
  try {
    if (!flowRequest) return { ...setUpRoom(deps, place, choices), target };
    const room = setUpFlowRoom(deps, place, choices, flowRequest);
    const { workspace, folder = config.workspaces.find(({ name }) => name === workspace)?.path } = room.settings;
    const read = async (path: string): Promise<string | undefined> =>
      folder && readText(realPath(folder), path, hostSetup(setup));
    const site = { room: 'target', workspace, folder: room.settings.folder, worktree: room.settings.worktree };
    const files = {
      read,
      findTarget: (request: TargetRequest) => findTargetHere(setup, site, request),
      worktreeProblem: () => worktreeProblemHere(setup, site),
    };
    const found = await withTarget(room, target, files, { forges: new Forges(() => setup, clock) });
    return { ...found, flow: found.choices.flow, target: found.target, review: found.choices.review };
  } catch (error) {
    throw error instanceof Refusal ? new SetupError(error.message) : error;
  }
}

/** With no host, and nothing written to the home folder. */
async function findTargetHere(setup: BotSetup, site: RoomFolder, request: TargetRequest): Promise<TargetLookup> {
  // A real run would create its `--dir`.
  if (site.folder !== undefined && !existsSync(site.folder)) return { outcome: 'no-repository', isFile: false };
  const [options, log] = [hostSetup(setup), pino({ enabled: false })];
  const records = mkdtempSync(join(tmpdir(), 'roomful-'));
  try {
    const commands = new CommandRunner(await ProcessTracker.open(records, clock, log), clock, log);
    return await findTarget(
      site,
      request,
      { ...options, workspaces: setup.config.workspaces, env: trustedVariables(options) },
      commands,
    );
  } finally {
    rmSync(records, { recursive: true, force: true });
  }
}

async function worktreeProblemHere(setup: BotSetup, site: RoomFolder): Promise<string | undefined> {
  if (site.folder !== undefined && !existsSync(site.folder))
    return `${site.folder} does not exist yet. Give a git repository as --dir.`;
  const options = hostSetup(setup);
  return worktreeProblem(site, { ...options, workspaces: setup.config.workspaces, env: trustedVariables(options) });
}

function raceLine({ seats: attempts, race }: Step, seats: Seat[]): string {
  if (attempts.length === 1) return '     a race of 1 attempt, in its own worktree, with no judge · a person picks';
  const judge = seats.find(({ name }) => name === race?.judge);
  return joinWithDots(
    `     a race of ${count(attempts.length, 'attempt')}, each in its own worktree`,
    judge ? `${judge.agent} judges (${accessWords(judge)})` : 'unranked, as no agent can judge read-only',
    'a person picks',
  );
}

function flowLines({ steps, loops }: Flow, { seats, settings }: RoomSetup): string[] {
  return steps.flatMap((step, index) => {
    const label = (seat: Seat): string =>
      `${seat.command ? JSON.stringify(seat.command) : seat.name} (${accessWords({ ...seat, access: stricter(seat.access, step.access) })})`;
    const stepSeats = step.seats.flatMap((name) => seats.find((seat) => seat.name === name) ?? []);
    const who = stepSeats.map(label).join(', ') || (settings.check ?? 'nothing, as there is no check');
    const loop = loops.find(({ last }) => last === index);
    const rounds =
      loop && `${loop.until ? `until "${loop.until.marker}", at most` : 'for'} ${count(loop.rounds, 'round')}`;
    return [
      joinWithDots(
        `  ${index + 1}. ${step.name}: ${who}`,
        step.inputs.length > 0 && `reads ${step.inputs.join(', ')}`,
        step.findings && 'gives findings',
        step.output && `writes ${step.output}`,
      ),
      ...(step.race ? [raceLine(step, seats)] : []),
      ...(loop ? [`     repeats from step ${loop.first + 1} ${rounds}`] : []),
      ...(step.gate ? ['     a person approves'] : []),
    ];
  });
}
