import { ForgeError } from '../../forge/forge.ts';
import { isBranchName, pullRef } from '../../router/branches/start-point.ts';
import type { PullRequest, RoomPullRequest } from '../../router/model/pull-request.ts';
import type { Settings } from '../../router/model/settings.ts';
import type { RoomChoices } from '../../router/state.ts';
import { quoted } from '../../router/text/format.ts';
import type { WorkspaceForge } from '../pull-requests/forges.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';

/** Someone waits for the room to open. */
export const LOOKUP_MS = 20_000;

type HasForges = Pick<Services, 'forges'>;

export interface FoundPullRequest extends PullRequest {
  /** It comes from a fork, or from someone who is neither in `people` nor Roomful. */
  untrusted: boolean;
}

/** Finds the open pull request that `42`, `#42` or an address names. Throws a `Refusal` if there is none. */
export function findPullRequest(services: HasForges, settings: Settings, typed: string): Promise<FoundPullRequest> {
  return askForge(services, settings, async (site, signal) => {
    const number = numberOf(typed, site);
    const pull = await site.forge.pullRequest(number, signal);
    if (pull.state !== 'open')
      throw new Refusal(
        pull.state === 'merged'
          ? `Pull request #${number} has been merged. To build on it, open a room without naming it.`
          : `Pull request #${number} is closed. Reopen it on the forge first.`,
      );
    return withTrust(site, pull, signal);
  });
}

/** Finds a branch's open pull request, if the workspace has a forge. */
export async function findPullRequestOf(
  services: HasForges,
  settings: Settings,
  branch: string,
): Promise<FoundPullRequest | undefined> {
  if (!settings.forge) return undefined;
  return askForge(services, settings, async (site, signal) => {
    const pull = await site.forge.findPullRequest(branch, signal);
    return pull && withTrust(site, pull, signal);
  });
}

/** How a room starts on a pull request. A review, like a fork, is held to the commit that the forge named. */
export function choicesFor(
  found: FoundPullRequest,
  role: RoomPullRequest['role'],
): Required<Pick<RoomChoices, 'start' | 'pull'>> {
  const { number, url, state, base, branch, commit, fork, untrusted } = found;
  const common = { base, ...(untrusted && { untrusted }) };
  const pull = { number, url, state, base, branch, fork, role };
  if (role === 'author' && !fork) return { pull, start: { kind: 'branch', branch, ...common } };
  return {
    pull,
    start: { kind: 'commit', commit, ref: pullRef(number), ...(fork ? { fork } : { branch }), ...common },
  };
}

async function withTrust(site: WorkspaceForge, pull: PullRequest, signal: AbortSignal): Promise<FoundPullRequest> {
  const unusable = [pull.base, ...(pull.fork ? [] : [pull.branch])].find((name) => !isBranchName(name));
  if (unusable !== undefined)
    throw new Refusal(`Pull request #${pull.number} has a branch called ${quoted(unusable)}. Rename that first.`);
  const author = pull.author.toLowerCase();
  const isKnown = async (): Promise<boolean> =>
    site.people.includes(author) || (await site.forge.access(signal)).login.toLowerCase() === author;
  return { ...pull, untrusted: pull.fork || !(await isKnown()) };
}

function numberOf(typed: string, { url, repository }: WorkspaceForge): number {
  const [, plain] = /^#?([1-9]\d{0,8})$/.exec(typed) ?? [];
  if (plain !== undefined) return Number(plain);
  const [, address, number] = /^<?(https?:\/\/\S+?)\/pulls?\/([1-9]\d{0,8})(?:[/?#]\S*)?>?$/i.exec(typed) ?? [];
  if (address === undefined) throw new Refusal(`${quoted(typed)} is not a pull request. Give its number, as in 42.`);
  if (address.toLowerCase() === `${url}/${repository}`.toLowerCase()) return Number(number);
  throw new Refusal(`That pull request is not one of ${repository}. Pick its workspace with \`workspace=NAME\`.`);
}

async function askForge<Result>(
  { forges }: HasForges,
  { workspace }: Settings,
  ask: (site: WorkspaceForge, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const signal = AbortSignal.timeout(LOOKUP_MS);
  try {
    return await ask(await forges.of(workspace), signal);
  } catch (error) {
    if (signal.aborted) throw new Refusal('The forge does not answer. Try again when it is back.');
    throw error instanceof ForgeError ? new Refusal(error.message) : error;
  }
}
