import { button } from './actions.ts';
import { moveTo } from './changes.ts';
import type { Person } from './chat.ts';
import type { Draft } from './draft.ts';
import { runningFlow } from './flow.ts';
import type { Origin } from './state.ts';
import type { Panel } from './views.ts';
import { dotted } from './words.ts';
import {
  changeWords,
  checkWords,
  type Diff,
  omissionWords,
  versionWords,
  type WorkChore,
  type Worked,
} from './work.ts';

const SUBJECT_LENGTH = 72;

/** Has the work looked at, if there is any to offer. Returns whether there is. */
export function prepareOffer(draft: Draft, { asker, place }: Origin): boolean {
  if (!hasWorkToOffer(draft)) return false;
  draft.assign({ op: 'offer', asker, place });
  return true;
}

/** Offers to commit exactly this version, if the agents are at rest. */
export function offerCommit(draft: Draft, found: Origin & Diff): void {
  const { place, version, changes } = found;
  moveTo(draft, version);
  const { turns, tasks, work, settings } = draft.state;
  if (!hasWorkToOffer(draft) || turns.length + tasks.length > 0 || draft.floor.hold || runningFlow(draft.state)) return;
  if (!changes) return draft.changeWork({ uncommitted: null });
  const finished = draft.floor.doneIn !== undefined;
  const what = dotted(
    changeWords(changes),
    `branch ${work.checkout?.branch}`,
    versionWords(version),
    checkWords(work, settings.check),
  );
  const text = `${finished ? 'Finished. ' : ''}Not committed yet: ${what}. \`/room diff\` shows it.${omissionWords(found)}`;
  withdrawOffer(draft, 'there is newer work');
  draft.changeWork({ offer: { post: ask(draft, place, text, 'commit'), version } });
  if (finished) draft.change({ doneIn: null, rest: 'Finished' });
}

/** Returns false for a button that no longer works. */
export function onShipClick(draft: Draft, verb: 'commit' | 'push', ref: number | undefined, asker: Person): boolean {
  const { work, turns, topic, id, place: home, shown } = draft.state;
  const { offer } = work;
  if (!offer || offer.post !== ref || verb !== ('version' in offer ? 'commit' : 'push')) return false;
  if (verb === 'commit' && turns.length > 0) {
    draft.reply('An agent is at work in the folder. Commit when it has finished.');
    return true;
  }
  const place = shown.find(({ post }) => post === ref)?.place ?? home;
  draft.changeWork({ offer: null });
  if ('commit' in offer) draft.assign({ op: 'push', ...offer, asker, place });
  else
    draft.assign({
      op: 'commit',
      ...offer,
      asker,
      place,
      message: `${subjectOf(topic)}\n\nApproved by ${asker.name} in Roomful room ${id}.`,
    });
  return true;
}

export function onCommitted(draft: Draft, { post, version, commit, asker, place }: Worked<'commit'>): void {
  const { work, settings, open } = draft.state;
  const done = `${asker.name} committed ${versionWords(version)} to ${work.checkout?.branch} as ${commit.slice(0, 7)}.`;
  draft.settle(post, done);
  draft.tellAgents(done);
  draft.changeWork({ uncommitted: null });
  if (settings.remote !== undefined && open) offerPush(draft, { commit, asker, place }, '');
}

export function onPushed(draft: Draft, { post, commit, asker }: Worked<'push'>): void {
  const { work, settings } = draft.state;
  draft.settle(post, `${asker.name} pushed ${commit.slice(0, 7)} to ${work.checkout?.branch} on ${settings.remote}.`);
}

export function onShipFailed(draft: Draft, chore: WorkChore<'commit' | 'push'>, problem: string): void {
  const { op, post, asker, place } = chore;
  const failed = `Nothing was ${op === 'commit' ? 'committed' : 'pushed'}.`;
  draft.settle(post, `${asker.name} asked to ${op} · ${failed}`);
  if (op === 'push' && draft.state.open) return offerPush(draft, chore, `${failed} ${problem}\n`);
  draft.post(place, { kind: 'notice', text: `${failed} ${problem}`, ping: [asker] });
  if (draft.state.open) prepareOffer(draft, chore);
}

export function withdrawOffer(draft: Draft, reason: string): void {
  const { offer } = draft.state.work;
  if (!offer) return;
  const what = 'version' in offer ? `commit ${versionWords(offer.version)}` : `push ${offer.commit.slice(0, 7)}`;
  draft.settle(offer.post, `Offered to ${what} · ${reason}`);
  draft.changeWork({ offer: null });
}

function offerPush(draft: Draft, { commit, place }: Origin & { commit: string }, lead: string): void {
  const { work, settings } = draft.state;
  const text = `${lead}Push ${commit.slice(0, 7)} to ${work.checkout?.branch} on ${settings.remote}?`;
  withdrawOffer(draft, 'there is newer work');
  draft.changeWork({ offer: { post: ask(draft, place, text, 'push'), commit } });
}

/** Unlike a hold's question, it outlives a new direction, so its End is the room's own. */
function ask(draft: Draft, place: Origin['place'], text: string, verb: 'commit' | 'push'): number {
  const { id: room, errands } = draft.state;
  const buttons = [
    button(verb === 'commit' ? 'Commit' : 'Push', { verb, room, ref: errands + 1 }),
    button('End', { verb: 'end', room }),
  ];
  const panel: Panel = { kind: 'question', text, buttons };
  return draft.post(place, panel, { keep: true });
}

export function hasWorkToOffer({ state: { work } }: Draft): boolean {
  return work.checkout?.branch !== undefined && work.uncommitted === true && !(work.offer && 'version' in work.offer);
}

function subjectOf(topic: string): string {
  const line = /[^\s#].*/.exec(topic)?.[0].trim() ?? 'Work from a Roomful room';
  // Cut between words, so that a secret is whole or absent when it is masked.
  return line.length <= SUBJECT_LENGTH ? line : `${line.slice(0, SUBJECT_LENGTH).replace(/\s*\S*$/, '')}…`;
}
