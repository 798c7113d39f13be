import { messageOf } from '../../base/errors.ts';
import type { Flow } from '../../router/flows/flow.ts';
import type { Settings } from '../../router/model/settings.ts';
import type { RoomChoices } from '../../router/state.ts';
import { Refusal } from '../refusal.ts';

/** The flow that `attempts` asks for where none is named. */
export const RACE_FLOW = 'race';

const NEEDS = 'A race gives each attempt a git worktree.';
const LEAVES_FOLDER =
  'The attempts start from the last commit, without any uncommitted changes. Your checkout stays as it is.';

export function hasRace(flow: Flow | undefined): boolean {
  return flow?.steps.some(({ race }) => race) ?? false;
}

/** Refuses a race where its attempts could have no worktrees. Returns what people should know about where they start. */
export async function checkRaceFolder(
  { workspace, folder, worktree }: Settings,
  { branch, pr }: RoomChoices,
  worktreeProblem: () => Promise<string | undefined>,
): Promise<string[]> {
  if ((workspace ?? folder) === undefined)
    throw new Refusal(`${NEEDS} This room has no workspace. Add a git repository under \`workspaces\` in the config.`);
  if (!worktree)
    throw new Refusal(
      `${NEEDS} Workspace ${workspace} has \`worktree: false\`. Remove that from the config, or use another workspace.`,
    );
  // These start from the remote, and have a check of their own.
  if ((branch ?? pr) !== undefined) return [];
  const problem = await worktreeProblem().catch(messageOf);
  if (problem !== undefined) throw new Refusal(`${NEEDS} ${problem}`);
  return folder === undefined ? [] : [LEAVES_FOLDER];
}
