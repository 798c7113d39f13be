import { messageOf } from '../../base/errors.ts';
import { WorkerAway } from '../../hosts/fleet.ts';
import type { RoomFolder } from '../../hosts/host.ts';
import { isWorktreeMissing, type ReviewPatch, type WorkspaceOps } from '../../hosts/workspace-ops.ts';
import type { CommitStyle, TextRequest } from '../../router/commit-text/commit-text.ts';
import { COMMIT_INPUT, DIFF_INPUT, runningFlow } from '../../router/flows/flow.ts';
import type { StepInput } from '../../router/flows/step-prompt.ts';
import type { FolderStatus } from '../../router/inputs.ts';
import { JUDGED_BYTES } from '../../router/race/judge-prompt.ts';
import { memoryOf, type RoomState, type Turn } from '../../router/state.ts';
import { isHash, parseTarget, splitRange } from '../../router/targets/parse-target.ts';
import { type ShownCommits, shownCommitsOf } from '../../router/targets/review-target.ts';
import { pathWords } from '../../router/text/format-changes.ts';
import type { PromptExtras } from '../../router/text/prompt.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import { findOwnEdits } from './find-own-edits.ts';

type TurnInputs = FolderStatus & PromptExtras;

/** Reads what a turn's prompt needs from the room's folder. Throws if a step's input cannot be read. */
export async function readTurnInputs(
  work: WorkspaceOps | undefined,
  state: RoomState,
  { call }: Turn,
): Promise<TurnInputs> {
  if (!work) return {};
  const roomFolder = roomFolderOf(state, call.attempt);
  const git = call.attempt !== undefined || state.work.checkout?.git === true;
  const base = call.attempt === undefined ? state.work.base : state.race?.before.base;
  const found: TurnInputs = git ? await readVersion(work, roomFolder, memoryOf(state, call.seat).version ?? base) : {};
  if (found.missing) return found;
  if (found.version && call.attempt === undefined)
    Object.assign(found, await findOwnEdits(work, state, { scanned: true }));
  if (call.describes) return { ...found, style: await readStyle(work, roomFolder, call.describes) };
  const running = call.step || call.judges ? runningFlow(state) : undefined;
  const inputs: StepInput[] = [];
  for (const name of running?.step.inputs ?? []) {
    if (name !== DIFF_INPUT && name !== COMMIT_INPUT) inputs.push({ name, text: await work.read(roomFolder, name) });
    else if (!git) inputs.push({ name, text: 'This folder is not a git repository. Read the files themselves.' });
    else {
      const { id, patch, cut } = await (name === COMMIT_INPUT ? showTarget(work, state) : work.show(roomFolder));
      if (!state.choices.review) found.commit ??= id;
      found.cut ??= cut;
      inputs.push({
        name: id ? `${id.includes('..') ? 'commits' : 'commit'} ${id}` : 'the diff',
        text: patch || 'No file has changed.',
      });
    }
  }
  if (!call.judges) return { ...found, inputs };
  return readPatches(work, state).then(
    (patches) => ({ ...found, inputs, patches }),
    (error: unknown) => (isWorktreeMissing(error) ? { missing: true } : Promise.reject(error)),
  );
}

/** The diffs that the judge is to rank, each with an equal share of its prompt. */
function readPatches(work: WorkspaceOps, state: RoomState): Promise<string[]> {
  const order = state.race?.stage.kind === 'judging' ? state.race.stage.order : [];
  return Promise.all(
    order.map(async (attempt) => {
      const { patch, cut } = await work.attemptPatch(
        roomFolderOf(state, attempt),
        Math.floor(JUDGED_BYTES / order.length),
      );
      return cut ? `${patch}\n(Too long to give whole. It leaves out ${pathWords(cut)}.)` : patch;
    }),
  );
}

/** A room of format 1 has no stored target. It has the commits that it first read, or else only its topic. */
async function showTarget(work: WorkspaceOps, state: RoomState): Promise<ReviewPatch> {
  const { choices, flow, topic } = state;
  const show = (commits: ShownCommits): Promise<ReviewPatch> => work.show(roomFolderOf(state), commits);
  if (choices.review) return show(shownCommitsOf(choices.review));
  if (flow?.commit !== undefined) return show(splitRange(flow.commit));
  const typed = parseTarget(topic);
  if (typed.kind !== 'name') return show({ to: 'HEAD' });
  const commits = splitRange(typed.name);
  // Such a room was opened when any other word was a focus. It is told which commit is read.
  return show(commits).catch((error: unknown) =>
    commits.from === undefined && !isHash(commits.to) ? show({ to: 'HEAD' }) : Promise.reject(error),
  );
}

/** A text can be written without the repository's style. */
function readStyle(
  work: WorkspaceOps,
  roomFolder: RoomFolder,
  { parts }: TextRequest,
): Promise<CommitStyle | undefined> {
  return work.commitStyle(roomFolder, parts.includes('description')).catch((error: unknown) => {
    if (error instanceof WorkerAway) throw error;
    return undefined;
  });
}

/** Reads the folder's version and its changes. A turn can run without them. */
async function readVersion(work: WorkspaceOps, roomFolder: RoomFolder, since: string | undefined): Promise<TurnInputs> {
  try {
    return await work.look(roomFolder, since);
  } catch (error) {
    if (error instanceof WorkerAway) throw error;
    if (isWorktreeMissing(error)) return { missing: true };
    return since === undefined ? { untracked: messageOf(error) } : readVersion(work, roomFolder, undefined);
  }
}
