import { messageOf } from '../../base/errors.ts';
import type { Host, RoomFolder } from '../../hosts/host.ts';
import type { Evidence } from '../../router/model/routes.ts';
import { notice, type Upload, type View } from '../../router/model/views.ts';
import type { Patch } from '../../router/model/workspace.ts';
import { LONGEST_INLINE_PLAN, PLAN_FILE } from '../../router/questions/inquiries.ts';
import type { Entry } from '../../router/state.ts';
import { changeWords, pathWords } from '../../router/text/format-changes.ts';
import { identityOf } from '../../router/turns/posts.ts';
import { hostOf } from '../host-lookup.ts';
import type { DecisionLoop } from '../loop/decision-loop.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import type { Services } from '../services.ts';

/** Reaches back over far more rounds of a loop than a flow takes. */
const RECENT_ENTRIES = 500;
const HEADINGS: Record<Patch['of'], string> = {
  all: "The room's changes",
  uncommitted: "The room's changes since its last commit",
  commits: 'Commits on the branch that nobody has approved',
};

/** Reads what goes ahead of a question's copy. What cannot be read is named, since the buttons follow all the same. */
export async function readEvidence(
  services: Services,
  loop: DecisionLoop,
  { replies, outputs = [], diff, plan }: Evidence,
): Promise<(View | Upload)[]> {
  const host = hostOf(services, loop.state);
  const folder = roomFolderOf(loop.state);
  const items: (View | Upload)[] = [];
  const add = async (what: string, read: Promise<(View | Upload)[]>): Promise<void> => {
    items.push(...(await read.catch((error: unknown) => [notShown(what, messageOf(error))])));
  };
  const { inquiry, call } = loop.state.inquiries?.find(({ post }) => post === plan) ?? {};
  if (inquiry?.kind === 'plan' && inquiry.markdown.length > LONGEST_INLINE_PLAN)
    items.push({ fileName: PLAN_FILE, caption: `${call?.seat}'s plan`, content: Buffer.from(inquiry.markdown) });
  for (const path of outputs) await add(path, readOutput(host, folder, path));
  const written = items.flatMap((item) => ('code' in item ? (item.code ?? []) : []));
  if (replies) await add("The steps' replies", readReplies(loop, replies, written));
  if (diff) await add('The diff', readDiff(host, folder, diff.version));
  return items;
}

export function notShown(what: string, problem: string): View {
  return notice(`${what} cannot be shown here, so ask in the room before you approve. The reason: ${problem}`);
}

/** Leaves out a reply that was written to one of the `outputs`. */
async function readReplies(
  loop: DecisionLoop,
  { seats, upTo }: NonNullable<Evidence['replies']>,
  outputs: string[],
): Promise<View[]> {
  const entries = await loop.entries(upTo, { after: 0, entries: RECENT_ENTRIES, characters: Infinity });
  const lastOf = (seat: string): Entry[] =>
    entries
      .filter(
        ({ from, name, cutOff, aside, attempt }) => from === 'agent' && name === seat && !cutOff && !aside && !attempt,
      )
      .slice(-seats.filter((each) => each === seat).length);
  return [...new Set(seats)]
    .flatMap(lastOf)
    .filter(({ text }) => !outputs.some((output) => output.includes(text)))
    .sort((a, b) => a.n - b.n)
    .map(({ name, text }) => ({ kind: 'reply', ...identityOf(loop.state, name), markdown: text }));
}

async function readOutput({ work }: Host, folder: RoomFolder, path: string): Promise<View[]> {
  if (!work) throw new Error('this host keeps no files');
  const code = await work.read(folder, path);
  return [code ? { ...notice(`${path}:`), code } : notice(`${path} is empty or missing.`)];
}

async function readDiff({ work, files }: Host, folder: RoomFolder, version?: string): Promise<(View | Upload)[]> {
  if (!work || !files) throw new Error('this host keeps no files');
  const found = await work.diff(folder);
  if (version !== undefined && found.version !== version) throw new Error('the files have changed since');
  if (found.patches.length === 0) return [notice('There is no diff to show.')];
  return Promise.all(
    found.patches.map(async ({ of, changes, body, cut }): Promise<View | Upload> => {
      const rest = cut ? `\nThe diff is too long to send whole, and leaves out ${pathWords(cut)}.` : '';
      const caption = `${HEADINGS[of]}: ${changeWords(changes)}${rest}`;
      if (typeof body === 'string') return { ...notice(caption), code: body.trimEnd() };
      return { fileName: body.name, caption, content: await files.read(folder.room, body.path) };
    }),
  );
}
