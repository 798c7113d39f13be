import { randomUUID } from 'node:crypto';
import { isBranchName } from '../../router/branches/start-point.ts';
import type { Settings } from '../../router/model/settings.ts';
import { followedPull } from '../../router/pull-requests/follow-up/state.ts';
import type { RoomChoices } from '../../router/state.ts';
import { quoted } from '../../router/text/format.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';
import {
  choicesFor,
  type FoundPullRequest,
  findPullRequest,
  findPullRequestOf,
  LOOKUP_MS,
} from './find-pull-request.ts';

type StartChoices = Pick<RoomChoices, 'start' | 'pull'>;

/** Finds what `branch=` or `pr=` names. Throws a `Refusal` if a room cannot work on that. */
export async function findStart(
  services: Services,
  settings: Settings,
  { branch, pr }: RoomChoices,
): Promise<StartChoices> {
  if (branch !== undefined && pr !== undefined) throw new Refusal('Give `branch` or `pr`, and not both.');
  if (branch !== undefined) return startOnBranch(services, settings, branch);
  if (pr === undefined) return {};
  requireRemote(settings, 'pr');
  const found = await findPullRequest(services, settings, pr);
  if (!found.fork) await checkBranch(services, settings, found.branch);
  return startOnPull(services, found);
}

async function startOnBranch(services: Services, settings: Settings, branch: string): Promise<StartChoices> {
  if (!isBranchName(branch)) throw new Refusal(`${quoted(branch)} cannot be the name of a branch.`);
  requireRemote(settings, 'branch');
  // Nothing is pushed straight to the base, so such a room has a branch of its own.
  if (branch === settings.base) return { start: { kind: 'base', base: branch } };
  const [found] = await Promise.all([
    findPullRequestOf(services, settings, branch),
    checkBranch(services, settings, branch),
  ]);
  return found ? startOnPull(services, found) : { start: { kind: 'branch', branch } };
}

async function startOnPull(services: Services, found: FoundPullRequest): Promise<StartChoices> {
  await refuseIfFollowed(services, found);
  return choicesFor(found, 'author');
}

/** Two rooms that follow one pull request would each pay for every fix, and each answer every comment. */
export async function refuseIfFollowed({ store }: Services, found: { url: string; number: number }): Promise<void> {
  for (const id of await store.allActive()) {
    const room = await store.room(id);
    if (room && 'state' in room && followedPull(room.state)?.url === found.url)
      throw new Refusal(
        `Room ${id} on ${room.state.place.platform} already works on #${found.number} and follows it up. Go on there, or end that room first. A review can have a room of its own.`,
      );
  }
}

function requireRemote({ workspace, worktree, remote }: Settings, key: string): void {
  if (workspace === undefined) throw new Refusal(`\`${key}\` works only in a workspace from the config.`);
  if (!worktree || remote === undefined)
    throw new Refusal(
      `\`${key}\` needs a worktree and a remote. Give workspace ${workspace} a \`remote\` in the config.`,
    );
}

/** Where the remote cannot be asked now, the room opens. It asks again before any agent runs, and can offer Retry. */
async function checkBranch(services: Services, settings: Settings, branch: string): Promise<void> {
  const { workspace = '', clustered, base } = settings;
  const host = clustered ? services.fleet?.hostWithWorkspace(workspace) : services.host;
  const site = { room: `opening-${randomUUID()}`, workspace, start: { kind: 'branch' as const, branch, base } };
  const problem = await host?.work?.branchProblem(site, AbortSignal.timeout(LOOKUP_MS)).catch((error: unknown) => {
    services.log.info({ err: error, workspace }, 'A branch could not be looked up as its room opened');
    return undefined;
  });
  if (problem !== undefined) throw new Refusal(problem);
}
