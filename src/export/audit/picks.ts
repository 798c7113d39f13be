import { attemptOf, pickedAttempt } from '../../router/race/state.ts';
import { headlineOf, tableOf } from '../../router/race/words.ts';
import { showInvisible } from '../../router/text/invisible-characters.ts';
import { iso, type LogStep } from '../replay.ts';
import type { AuditEntry } from './entry.ts';

/** Adds an entry for each result of a race that waited for a pick, and for each pick that was made without one or changed. */
export function addPick(entries: Set<AuditEntry>, { event, batch, before, after }: LogStep): void {
  const { race, flow } = after;
  if (event.type !== 'race-changed' || !race) return;
  const { stage, post } = event.change;
  const at = iso(batch.at);
  const add = (about: Pick<AuditEntry, 'outcome'> & Partial<AuditEntry>): void => {
    const asked = [...entries].find(({ kind, outcome }) => kind === 'pick' && outcome === 'open');
    if (asked) entries.delete(asked);
    else if (about.outcome === 'cancelled') return;
    const detail = asked?.detail ?? showInvisible(`${headlineOf(after, race)}\n${tableOf(race)}`);
    const askedBy = flow ? [flow.asker] : [];
    entries.add({ at, askedAt: asked?.askedAt, kind: 'pick', askedBy, what: 'pick an attempt', detail, ...about });
  };
  if (stage?.kind === 'picked' && !stage.final) {
    const earlier = pickedAttempt(before);
    add({
      outcome: 'approved',
      by: stage.by,
      agent: attemptOf(after, stage.attempt)?.seat,
      what: `make attempt ${stage.attempt} the room's work${earlier ? `, instead of ${earlier.seat}'s` : ''}`,
      ...(stage.unattended && { note: 'chosen by `roomful run --yes`, and not by a person' }),
    });
  } else if (stage?.kind === 'rejected') add({ outcome: 'rejected', by: stage.by });
  else if (post === null) add({ outcome: 'cancelled' });
  else if (post !== undefined && race.stage.kind === 'offered') add({ outcome: 'open', askedAt: at });
}
