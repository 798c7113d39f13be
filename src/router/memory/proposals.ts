import type { Draft } from '../draft.ts';
import type { Input } from '../inputs.ts';
import { addNote } from '../jobs/job.ts';
import { type Click, UNATTENDED } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import type { Call, RoomState } from '../state.ts';
import { fingerprint } from '../text/card.ts';
import { count } from '../text/format.ts';
import { readMarkers } from '../text/markers.ts';
import { type AddResult, asNoteText, LONGEST_NOTE, type NoteProposal } from './channel-note.ts';
import { addedWords, FULL, tooLongWords, withNote } from './words.ts';

const PROPOSALS_PER_REPLY = 3;
/** Proposals outlast their room, so their number must not grow with its age. */
const MOST_OPEN_PROPOSALS = 20;

/** Writes the proposal on `post` to the channel's notes. Running it twice adds one note. */
export interface RememberTask {
  op: 'remember';
  post: number;
  by: Person;
}

/** `erased`: the proposal's text is no longer what people were shown. */
export type RememberResult = AddResult | { kind: 'erased' };

/**
 * Posts a reply's `[REMEMBER: …]` markers, each with a Remember button. They are no questions: nothing waits for them, and
 * they stay when the room ends.
 */
export function proposeNotes(draft: Draft, call: Call, reply: string): void {
  const { seat, place } = call;
  const texts = [...new Set(readMarkers(reply, 'markdown').remember.map(asNoteText))].filter((text) => text !== '');
  const outcomes = texts.slice(0, PROPOSALS_PER_REPLY).map((text) => propose(draft, call, text));
  if (texts.length > PROPOSALS_PER_REPLY) {
    const words = `${seat} proposed ${texts.length} notes. Only the first ${PROPOSALS_PER_REPLY} are shown.`;
    addNote(draft, place, words);
    draft.tellAgents(words);
  }
  // Without the texts, which would otherwise reach other agents as Roomful's own words.
  const shown = outcomes.filter((outcome) => outcome === 'shown').length;
  if (shown > 0) draft.tellAgents(`${seat} proposed ${count(shown, 'note')}. People can keep each with Remember.`);
  if (outcomes.includes('too-long'))
    draft.tellAgents(`A note that ${seat} proposed cannot be kept: the limit is ${LONGEST_NOTE} characters.`);
}

export function onRememberClick(draft: Draft, { ref: post, by, choice }: Click): boolean {
  if (post === undefined || !proposalOn(draft.state, post) || isPressed(draft, post)) return false;
  if (choice === UNATTENDED) draft.replyPrivately('Only a person can press Remember, so nothing changed.');
  else draft.startTask({ op: 'remember', post, by: { id: by.id, name: by.name } });
  return true;
}

/** The proposal as people were shown it. There is none once erasing a deleted message has taken a quote out of it. */
export function shownProposal(state: RoomState, post: number): NoteProposal | undefined {
  const proposal = proposalOn(state, post);
  return proposal && fingerprint(proposal.text) === proposal.seal ? proposal : undefined;
}

export function onRemembered(draft: Draft, { post }: RememberTask, input: Extract<Input, { task: number }>): void {
  const proposal = proposalOn(draft.state, post);
  if (proposal && input.type === 'task-failed')
    return draft.postNotice(proposal.place, `That note was not kept (${input.problem}). Press Remember again.`);
  if (!proposal || input.type !== 'remembered') return;
  const { result } = input;
  switch (result.kind) {
    case 'added':
      return settle(draft, post, `${addedWords(proposal.place, result)}: “${result.note.text}”`);
    case 'duplicate':
      return settle(draft, post, `That is note ${result.note.n} already: “${result.note.text}”`);
    case 'erased':
      return settle(draft, post, 'This proposal quoted a message that has been deleted, so it was not kept.');
    case 'full':
      return draft.postNotice(proposal.place, `That note was not kept. ${FULL} Then press Remember again.`);
  }
}

function proposalOn({ channelMemory }: RoomState, post: number): NoteProposal | undefined {
  return channelMemory?.proposals?.find((each) => each.post === post);
}

function propose(draft: Draft, { seat, place }: Call, text: string): 'shown' | 'too-long' {
  const tooLong = tooLongWords(text);
  if (tooLong) {
    draft.post(place, withNote(`${seat} proposed a note that cannot be kept. ${tooLong} Ask for a shorter one.`, text));
    return 'too-long';
  }
  const { proposals = [], read } = draft.state.channelMemory ?? {};
  const unpressed = proposals.filter(({ post }) => !isPressed(draft, post));
  const same = unpressed.find((each) => each.text === text);
  const [oldest] = unpressed;
  // The earlier button may have scrolled away, or been deleted.
  if (same) withdraw(draft, same.post);
  else if (oldest && proposals.length >= MOST_OPEN_PROPOSALS)
    settle(
      draft,
      oldest.post,
      `Newer proposals took this one's place. \`/room memory add\` keeps it: “${oldest.text}”`,
    );

  const words = `${seat} proposes a note, which every agent would get in later work here.${read?.full ? ` ${FULL}` : ''}`;
  const buttons = [draft.button('Remember', 'remember', draft.nextPost)];
  const post = draft.post(place, { ...withNote(words, text), buttons }, { keep: true });
  setProposals(draft, [...openProposals(draft), { post, place, text, seal: fingerprint(text) }]);
  return 'shown';
}

function isPressed({ state }: Draft, post: number): boolean {
  return state.tasks.some((task) => task.op === 'remember' && task.post === post);
}

function settle(draft: Draft, post: number, text: string): void {
  draft.settle(post, text);
  forget(draft, post);
}

function withdraw(draft: Draft, post: number): void {
  draft.addToOutbox({ op: 'remove', post });
  forget(draft, post);
}

function forget(draft: Draft, post: number): void {
  const others = openProposals(draft).filter((each) => each.post !== post);
  setProposals(draft, others);
}

function openProposals({ state }: Draft): NoteProposal[] {
  return state.channelMemory?.proposals ?? [];
}

function setProposals(draft: Draft, proposals: NoteProposal[]): void {
  draft.emit({ type: 'channel-memory', change: { proposals } });
}
