import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import type { Click } from '../model/buttons.ts';
import type { Person, Place } from '../model/chat.ts';
import type { FileCopy, HeldFile, SensitiveReason } from '../model/file-copies.ts';
import { releaseHold } from '../turns/floor.ts';
import { identityOf, postCopy } from '../turns/posts.ts';
import { callToReason, DENY_WITH_REASON, recordDenial, withReason } from './reasons.ts';
import { recordClosing } from './record-closing.ts';

const REASONS: Record<SensitiveReason, string> = {
  ignored: 'This room did not make it, and git ignores it or did not have it under that name.',
  secret: 'It has, or had, the name of a file that holds secrets.',
  unknown: 'Git cannot be used in this folder, so it is not known whether git ignores it.',
  linked: 'It is a hard link, so it may be a private file under another name.',
};

/** Who wants files posted, and where. Without `seat`, they belong to a flow's gate. */
interface PostRequest {
  place: Place;
  seat?: string;
  asker?: Person;
}

/** Posts copies of workspace files, and asks an approver about each that may be private. */
export function postOrHoldCopies(draft: Draft, { place, seat, asker }: PostRequest, copies: FileCopy[]): void {
  const free = copies.filter(({ held }) => !held);
  for (const copy of free) post(draft, { place, seat, copy });
  if (seat !== undefined && free.length > 0)
    draft.tellAgents(`${seat} gave people these files: ${free.map(({ name }) => name).join(', ')}.`);
  let ping = asker && [asker];
  for (const { held, name, path } of copies) {
    if (!held) continue;
    const file = { place, seat, source: held.source, copy: { name, path } };
    if (!draft.state.open) {
      refuse(draft, file, 'the room ended');
      continue;
    }
    for (const earlier of draft.state.heldFiles)
      if (earlier.source === file.source) withdraw(draft, earlier, 'a newer copy took its place');
    const text = [
      `${seat ?? 'The flow'} wants to post ${quoted(file)} (${held.bytes.toLocaleString('en')} bytes), for everyone here to read.`,
      REASONS[held.doubt],
      'Approve posts the copy that was just made.',
    ].join(' ');
    const question = draft.ask(place, { text, ping }, ['approve', 'deny', DENY_WITH_REASON]);
    ping = undefined;
    draft.emit({ type: 'file-held', file: { ...file, post: question } });
    draft.tellAgents(`${quoted(file)} is not posted yet: an approver has been asked.`);
  }
}

export function onHeldFileClick(draft: Draft, { verb, ref, by, reason }: Click): boolean {
  const file = draft.state.heldFiles.find(({ post }) => post === ref);
  if (!file) return false;
  if (verb === 'deny') deny(draft, file, by, reason);
  else {
    recordClosing(draft, file.post, { outcome: 'approved', by });
    settle(draft, file, `Approved by ${by.name}`);
    post(draft, file);
    draft.tellAgents(`${by.name} approved ${quoted(file)}, and people have it.`);
  }
  return true;
}

export function withdrawHeldFiles(draft: Draft, reason: string): void {
  for (const file of draft.state.heldFiles) withdraw(draft, file, reason);
}

function deny(draft: Draft, file: HeldFile, by: Person, reason: string | undefined): void {
  recordClosing(draft, file.post, { outcome: 'denied', by, reason });
  settle(draft, file, withReason(`Not posted, as ${by.name} denied it`, reason));
  refuse(draft, file, `${by.name} denied it`);
  if (reason === undefined) return;
  const entry = recordDenial(draft, by, `the posting of ${quoted(file)}`, reason);
  const { seat, place } = file;
  // A flow decides who speaks, so there the running or the next step reads it.
  if (seat === undefined || runningFlow(draft.state)) return;
  const { hold } = draft.floor;
  if (hold?.kind === 'cap' || (hold?.kind === 'wait' && hold.wait.seat === seat))
    releaseHold(draft, `${by.name} gave a new direction`);
  callToReason(draft, { seat, place, asker: draft.state.asker ?? by }, entry);
}

function withdraw(draft: Draft, file: HeldFile, reason: string): void {
  recordClosing(draft, file.post, { outcome: 'cancelled', reason });
  settle(draft, file, `Not posted, as ${reason}`);
  refuse(draft, file, reason);
}

function refuse(draft: Draft, file: Omit<HeldFile, 'post'>, reason: string): void {
  draft.tellAgents(`${quoted(file)} was not posted, as ${reason}. Do not pass on its content in another way.`);
  // The copy on a worker that is away goes with the room's folder.
  if (!draft.state.work.away) draft.startTask({ op: 'discard', copy: file.copy.path });
}

function settle(draft: Draft, file: HeldFile, outcome: string): void {
  draft.settle(file.post, `${file.seat ?? 'The flow'} asked to post ${quoted(file)} · ${outcome}`);
  draft.emit({ type: 'file-settled', post: file.post });
}

function post(draft: Draft, { place, seat, copy }: Pick<HeldFile, 'place' | 'seat' | 'copy'>): void {
  if (seat === undefined) return postCopy(draft, place, copy, 'As it is now');
  const from = identityOf(draft.state, seat);
  const source = { copy: copy.path };
  draft.post(place, { kind: 'file', fileName: copy.name, caption: `From ${from.name}`, from, source }, { seat });
}

/** Quotes a file's name, which an agent chose, so that it cannot pass for words of the question. */
function quoted({ source }: Pick<HeldFile, 'source'>): string {
  return JSON.stringify(source).replaceAll('`', "'");
}
