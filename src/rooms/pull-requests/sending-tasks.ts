import { sleep, within } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { type Forge, ForgeError } from '../../forge/forge.ts';
import type { PullRequest } from '../../router/model/pull-request.ts';
import type { TaskResult, WorkspaceTask } from '../../router/model/workspace-state.ts';
import { branchWords, goalOf } from '../../router/pull-requests/goal.ts';
import { descriptionOf } from '../../router/pull-requests/proposal.ts';
import { forgeTitle } from '../../router/text/forge-text.ts';
import type { RoomDeps } from '../loop/room-deps.ts';

/** A task holds up the room's turns, so a longer rate limit is reported, and the rest is offered again. */
const LONGEST_WAIT_MS = 90_000;
const SHORTEST_WAIT_MS = 1000;
/** For what the question or the pull request can do without. */
const OPTIONAL_MS = 5000;
/** GitHub's words. Gitea opens such a pull request. */
const NO_COMMITS = /No commits between/;

/** Opens the pull request. After a restart, the forge finds the one that an earlier try has made. */
export async function openPullRequest(
  deps: RoomDeps,
  task: WorkspaceTask<'open'>,
  signal: AbortSignal,
): Promise<TaskResult<'open'>> {
  const { mask } = deps.services;
  const { branch, proposal } = task;
  const title = forgeTitle(mask(proposal.title));
  const description = descriptionOf(proposal, mask, await threadLink(deps, task));
  const pull = await withForge(deps, signal, async (forge) => {
    const base = task.base ?? (await forge.access(signal)).defaultBranch;
    return forge.open({ branch, base, title, description, after: deps.loop.state.work.pull?.number }, signal);
  }).catch((error: unknown) => {
    throw new Error(whyNotOpened(error, branch));
  });
  return { ...task, pull, existed: pull.title !== title };
}

/** The pull request that a push is for, if it has been merged or closed without that commit. A poll may not know yet. */
export async function findOver(
  deps: RoomDeps,
  { pull: number, commit }: WorkspaceTask<'push'>,
  signal: AbortSignal,
): Promise<PullRequest | undefined> {
  if (number === undefined) return undefined;
  const pull = await withForge(deps, signal, (forge) => forge.pullRequest(number, signal)).catch((error: unknown) => {
    throw new Error(`It is not known whether #${number} is still open. ${messageOf(error)}`);
  });
  return pull.state === 'open' || pull.commit === commit ? undefined : pull;
}

/** The base to show in the question, where the config names none. The question is asked whatever the forge says. */
export async function findDefaultBranch(
  { loop, services }: RoomDeps,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { state } = loop;
  const goal = goalOf(state);
  if (goal?.kind !== 'open' || goal.base !== undefined || state.work.sending) return undefined;
  const asked = services.forges.of(state.settings.workspace).then(({ forge }) => forge.access(signal));
  return (await within(services.clock, OPTIONAL_MS, asked).catch(() => undefined))?.defaultBranch;
}

function whyNotOpened(error: unknown, branch: string): string {
  const problem = messageOf(error);
  if (NO_COMMITS.test(problem))
    return `The base has every commit of ${branchWords(branch)} already, so there is nothing to propose. Ask for a further change, or end the room.`;
  const isUnsure = error instanceof ForgeError && error.failure.kind === 'down';
  return isUnsure ? `${problem} If the forge has opened it all the same, the next try finds that one.` : problem;
}

async function withForge<Value>(
  { loop, services }: RoomDeps,
  signal: AbortSignal,
  use: (forge: Forge) => Promise<Value>,
): Promise<Value> {
  const { clock, forges } = services;
  const deadline = clock.monotonic() + LONGEST_WAIT_MS;
  for (;;) {
    try {
      return await use((await forges.of(loop.state.settings.workspace)).forge);
    } catch (error) {
      const failure = error instanceof ForgeError ? error.failure : undefined;
      if (failure?.kind !== 'rate-limit') throw error;
      const waitMs = Math.max(failure.waitMs, SHORTEST_WAIT_MS);
      if (clock.monotonic() + waitMs > deadline) throw error;
      await sleep(clock, waitMs, signal);
      signal.throwIfAborted();
    }
  }
}

async function threadLink(
  { loop, sender: { platform }, services: { clock, log } }: RoomDeps,
  { place, post }: WorkspaceTask<'open'>,
): Promise<string | undefined> {
  const { shown, card } = loop.state;
  // The question may have been deleted, or clicked before the room has stored its message.
  const anchor = shown.find((each) => each.post === post) ?? shown.find((each) => each.post === card?.post);
  const link = platform.permalink?.(place, anchor?.message).catch((error: unknown) => {
    log.warn(`The pull request of room ${loop.state.id} gets no link to its thread: ${messageOf(error)}`);
    return undefined;
  });
  return link && within(clock, OPTIONAL_MS, link);
}
