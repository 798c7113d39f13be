import { seatOf } from '../../router/state.ts';
import { terminalHasFolder } from '../../router/takeover/state.ts';
import { accessWords } from '../../router/text/format.ts';
import { iso, type LogStep } from '../replay.ts';
import type { AuditEntry } from './entry.ts';

/** Adds an entry for each time that a person had an agent's CLI in a terminal, and so its rights and its keys. */
export function addTakeover(entries: Set<AuditEntry>, { event, batch, before, after }: LogStep): void {
  const at = iso(batch.at);
  if (after.takeover && terminalHasFolder(after) && !terminalHasFolder(before)) {
    const { by, seat: agent } = after.takeover;
    const seat = seatOf(after, agent);
    const what = `work in a terminal${seat ? `, ${accessWords(seat)}` : ''}`;
    entries.add({ at, askedAt: at, kind: 'takeover', outcome: 'started', agent, askedBy: [by], what });
  }
  if (event.type !== 'handed-back') return;
  const begun = [...entries].find(({ kind, outcome }) => kind === 'takeover' && outcome === 'started');
  if (begun && entries.delete(begun)) entries.add({ ...begun, at, outcome: 'done', note: event.text });
}
