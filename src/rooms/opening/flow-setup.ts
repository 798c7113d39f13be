import { randomUUID } from 'node:crypto';
import { messageOf, SetupError } from '../../base/errors.ts';
import { type FlowRequest, loadFlow } from '../../config/flow-files/load.ts';
import type { Flow } from '../../router/flows/flow.ts';
import type { Place } from '../../router/model/chat.ts';
import type { RoomChoices, Seat } from '../../router/state.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';
import { findPullRequest, findPullRequestOf, LOOKUP_MS } from './find-pull-request.ts';
import { findReview, type ReviewSources, readsCommit } from './find-review.ts';
import { checkRaceFolder, hasRace } from './race-setup.ts';
import {
  checkSeatCount,
  freeTint,
  leavesFolder,
  type RoomSetup,
  type SetupDeps,
  settingsOf,
  setUpRoom,
} from './room-setup.ts';

const BRIEF = 'ROOMFUL.md';

type FlowSetup = RoomSetup & { choices: RoomChoices & { flow: Flow } };

/** The workspace, as it is before a room has a folder. */
export interface WorkspaceFiles {
  read: (path: string) => Promise<string | undefined>;
  findTarget: ReviewSources['findTarget'];
  /** Why no worktree can be made from it, if none can. */
  worktreeProblem: () => Promise<string | undefined>;
}

/** Sets up a flow's room, whose seats are those with a part in the flow. */
export function setUpFlowRoom(deps: SetupDeps, place: Place, requested: RoomChoices, request: FlowRequest): FlowSetup {
  const { config, fleet, isUsable = () => true } = deps;
  const host = inventoryForNewRoom(deps, requested);
  if (requested.mode !== undefined || requested.rounds !== undefined)
    throw new Refusal('A flow decides who speaks, so `mode` and `rounds` would do nothing. Leave them out.');
  const agents = host.agents();
  const context = {
    configFile: config.file,
    // A flow of commands needs no agent.
    roster: agents.length > 0 ? setUpRoom(deps, place, requested).seats : [],
    agents,
    workspaces: host
      .workspaces()
      .map(({ name }) => name)
      .filter(isUsable),
    attempts: requested.attempts,
  };
  const { flow, seats: flowSeats, workspace, folder } = refuseOnSetupError(() => loadFlow(request, context));
  const flowPicksFolder = request.roaming || (requested.workspace ?? requested.folder) === undefined;
  const choices = {
    ...requested,
    ...(flowPicksFolder && (workspace ?? folder) !== undefined && { workspace, folder }),
    flow,
  };
  // A worker takes no command and no folder.
  if (host === fleet && (choices.folder !== undefined || flowSeats.some(({ command }) => command)))
    return setUpFlowRoom({ config, host: deps.host, isUsable }, place, requested, request);
  checkSeatCount(flowSeats.length);
  const seats: Seat[] = [];
  for (const seat of flowSeats) seats.push({ ...seat, tint: freeTint(seat.tint ?? 0, seats) });
  return { settings: settingsOf(deps, place, choices), seats, choices };
}

export async function setUpFlowWithTarget(
  services: Services & SetupDeps,
  place: Place,
  requested: RoomChoices,
  request: FlowRequest,
  target: string,
): Promise<FlowSetup & { target: string }> {
  const { settings, seats, choices } = setUpFlowRoom(services, place, requested, request);
  const { workspace, folder, worktree, clustered } = settings;
  const host = clustered ? services.fleet?.hostWithWorkspace(workspace ?? '') : services.host;
  const hasFolder = (workspace ?? folder) !== undefined;
  const workspaceFiles: WorkspaceFiles = {
    // Reads from the workspace itself, as a worktree would have only what is committed.
    read: async (path) => (hasFolder ? host?.work?.read({ room: 'brief', workspace, folder }, path) : undefined),
    async findTarget(wanted) {
      if (hasFolder && !host)
        throw new Error(
          `No running worker has workspace ${workspace}, so the target cannot be looked up. Start one, and ask again.`,
        );
      if (!hasFolder || !host?.work) return { outcome: 'no-repository', isFile: false };
      return host.work.findTarget({ room: 'target', workspace, folder, worktree }, wanted);
    },
    async worktreeProblem() {
      if (!host?.work) return `No running worker has workspace ${workspace}. Start one, and ask again.`;
      const site = { room: `opening-${randomUUID()}`, workspace, folder };
      return host.work.branchProblem(site, AbortSignal.timeout(LOOKUP_MS));
    },
  };
  return withTarget({ settings, seats, choices }, target, workspaceFiles, services);
}

/** Adds the flow's target and, for a flow that reads `@commit`, the commits that it names. Refuses a race that cannot run. */
export async function withTarget(
  given: FlowSetup,
  typed: string,
  { read, findTarget, worktreeProblem }: WorkspaceFiles,
  services: Pick<Services, 'forges'>,
): Promise<FlowSetup & { target: string }> {
  const { flow } = given.choices;
  const notes = hasRace(flow) ? await checkRaceFolder(given.settings, given.choices, worktreeProblem) : [];
  const setup = { ...given, choices: { ...given.choices, flow: { ...flow, notes: [...flow.notes, ...notes] } } };
  const { settings, choices } = setup;
  const target = await targetOrBrief(choices.flow, typed, read);
  if (!readsCommit(choices.flow)) return { ...setup, target };
  const review = await findReview(choices, target, {
    findTarget,
    pullRequest: (named) => findPullRequest(services, settings, named),
    pullRequestOf: (branch) => findPullRequestOf(services, settings, branch),
  }).catch((error: unknown) => {
    const isFromBrief = typed.trim() === '' && target !== '' && (choices.branch ?? choices.pr) === undefined;
    if (!(error instanceof Refusal && isFromBrief)) throw error;
    throw new Refusal(`With no target given, that is the workspace's ${BRIEF}. ${error.message}`);
  });
  const chosen = { ...choices, ...review };
  const worktree = leavesFolder(chosen) || settings.worktree;
  return { ...setup, settings: { ...settings, worktree }, choices: chosen, target };
}

/** The flow's target. If none was given, it is the workspace's `ROOMFUL.md`. */
async function targetOrBrief(
  flow: Flow,
  target: string,
  read: (path: string) => Promise<string | undefined>,
): Promise<string> {
  if (target.trim() !== '') return target;
  const brief = await read(BRIEF).catch((error: unknown) => Promise.reject(new Refusal(messageOf(error))));
  if (!brief?.trim() && flow.steps.some(({ prompt }) => prompt.includes('{target}')))
    throw new Refusal(
      `Flow ${flow.name} needs a target. Write one after the flow's name, or put it in the workspace's ${BRIEF}.`,
    );
  return brief?.trim().replaceAll('\r\n', '\n') ?? '';
}

function refuseOnSetupError<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof SetupError ? new Refusal(error.message) : error;
  }
}
