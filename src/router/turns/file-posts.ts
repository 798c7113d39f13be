import type { Draft } from '../draft.ts';
import type { FileResult } from '../inputs.ts';
import { addNote, beginJob } from '../jobs/job.ts';
import { type ContextMessage, type Message, type Place, placeKey } from '../model/chat.ts';
import type { ExportFormat } from '../model/settings.ts';
import { postOrHoldCopies } from '../questions/held-files.ts';
import type { Task } from '../state.ts';

const NOT_PASSED = 'Not passed to the agents:';
const NOT_HAD = 'attached something that you do not have:';
const NOT_SEEN = 'sees more than you were given. This list of it is only information:';
const PARTS_NAMED = 8;
const LONGEST_PART = 400;

/** Handles the downloaded attachments of a person, or the copied files of an agent. Each has its own result. */
export function onFiles(draft: Draft, task: Task & { op: 'fetch' | 'collect' }, outcomes: FileResult[]): void {
  const files = outcomes.flatMap((outcome) => ('file' in outcome ? [outcome.file] : []));
  const problems = outcomes
    .flatMap((outcome) => ('problem' in outcome ? [`"${outcome.name}" ${outcome.problem}`] : []))
    .join(' ');
  if (task.op === 'fetch') {
    const described = outcomes.flatMap((outcome, index) =>
      'file' in outcome ? [{ ...outcome.file, description: task.attachments[index]?.description }] : [],
    );
    if (files.length > 0) draft.emit({ type: 'amended', entry: task.entry, change: { files: described } });
    if (problems === '') return;
    if (task.context) return tellUnfetched(draft, task, outcomes, problems);
    draft.postNotice(task.place, `${NOT_PASSED} ${problems}`, { ping: [task.sender] });
    return draft.tellAgents(`${task.sender.name} ${NOT_HAD} ${problems}`);
  }
  postOrHoldCopies(draft, task, files);
  if (problems === '') return;
  const refused = `${task.seat}'s attachment was not posted: ${problems}`;
  addNote(draft, task.place, refused);
  draft.tellAgents(refused);
}

/** Nobody is pinged, as the person cannot send such a file again. Anyone may have named it, so agents get no sentence from that. */
function tellUnfetched(draft: Draft, task: Task & { op: 'fetch' }, outcomes: FileResult[], problems: string): void {
  const { sender: author, place } = task;
  const names = outcomes.flatMap((each) => ('problem' in each ? [each.name.replace(/[^\w.-]/g, '_').slice(-60)] : []));
  tellAuthor(draft, { author, place }, `${NOT_PASSED} ${problems}`);
  draft.tellAgents(`${author.name} ${NOT_SEEN} the files ${names.join(', ')}, from untrusted context.`);
}

/**
 * Names what people see in a message, or beside it, and agents do not. An aside asks for nothing, and gets no post. Agents
 * read what the context lacks in its own frames, so that no stranger's words come to them in a notice.
 */
export function tellLeftOut(draft: Draft, message: Message, context: ContextMessage[], aside: boolean): void {
  const { author, leftOut: own = [] } = message;
  const others = context.flatMap((each) => (each.leftOut ?? []).map((part) => `${part} from ${each.author.name}`));
  if (!aside && own.length + others.length > 0)
    tellAuthor(draft, message, `${NOT_PASSED} ${listOf([...own, ...others])}`);
  if (own.length > 0) draft.tellAgents(`${author.name} ${NOT_SEEN} ${JSON.stringify(listOf(own))}`);
}

/** A note, unless the progress message is further up or in another thread, where the author would not look. */
function tellAuthor(draft: Draft, { author: asker, place }: Pick<Message, 'author' | 'place'>, text: string): void {
  const { job } = draft.state;
  if (job && (job.progress !== undefined || placeKey(job.place) !== placeKey(place)))
    return draft.postNotice(place, text);
  beginJob(draft, { asker, place });
  addNote(draft, place, text);
}

function listOf(leftOut: string[]): string {
  // Cut between words, so that no secret is halved before it is masked.
  const shortened = (part: string): string =>
    part.length > LONGEST_PART ? `${part.slice(0, part.lastIndexOf(' ', LONGEST_PART) + 1)}…` : part;
  const parts = [...new Set(leftOut)].map((part) => shortened(part.replace(/\s+/g, ' ')));
  const more = parts.length > PARTS_NAMED ? `; and ${parts.length - PARTS_NAMED} more` : '';
  return `${parts.slice(0, PARTS_NAMED).join('; ')}${more}.`;
}

/** Whether a note of the bot names parts of a message that agents did not get. */
export function isNotPassed(text: string): boolean {
  return text.startsWith(NOT_PASSED) || text.includes(NOT_HAD) || text.includes(NOT_SEEN);
}

export function postTranscript(draft: Draft, place: Place, format: ExportFormat): void {
  const fileName = `roomful-${draft.state.id}.${format}`;
  draft.post(place, { kind: 'file', fileName, caption: "This room's transcript", source: { transcript: format } });
}

/** In base64 this makes 20 MB, and a vendor refuses a request that is much larger. */
export const IMAGES_PER_TURN = { most: 10, bytes: 15_000_000 };

/** The notice for images that an agent was not shown. `fit` is how many it was, if it can see any. */
export function unseenImages(seat: string, fit: number | undefined): string {
  if (fit === undefined) return `${seat} cannot see images. It was only told where the file is.`;
  const { most, bytes } = IMAGES_PER_TURN;
  const shown = fit === 0 ? 'no image' : `only ${fit} of the images`;
  return `${seat} was shown ${shown}: a turn takes up to ${most}, with ${bytes / 1e6} MB in all. It was told where each file is.`;
}
