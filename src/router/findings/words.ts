import { count, joinWithDots, oneLine } from '../text/format.ts';
import { type Location, MAX_FINDINGS, STATUSES } from './finding.ts';
import { type FindingsView, type FindingView, isUnsettled } from './view.ts';

const IN_STATUS = { findings: 5, characters: 100 };

export function locationWords({ file = '', line, endLine }: Location): string {
  return file && line ? `${file}:${line}${endLine ? `-${endLine}` : ''}` : file;
}

/** Such as "3 findings: 1 open, 2 fixed." It says "No findings" only if every review said so. */
export function tallyWords({ items, reviews }: FindingsView): string {
  if (items.length === 0)
    return reviews.every(({ result }) => result === 'none') ? 'No findings.' : 'No finding could be read.';
  const parts = STATUSES.flatMap((status) => {
    const { length } = items.filter((item) => item.status === status);
    return length > 0 ? `${length} ${status}` : [];
  });
  return `${count(items.length, 'finding')}: ${parts.join(', ')}.`;
}

/** Names what the reviews say and the list lacks. */
export function gapWords({ reviews }: Pick<FindingsView, 'reviews'>): string[] {
  return reviews.flatMap(({ step, agent, result, unread, overLimit }) => {
    const gaps = [
      result === 'unreadable' && 'is not in the form of findings',
      result !== 'unreadable' && unread > 0 && `has ${count(unread, 'line')} that could not be read as a finding`,
      overLimit > 0 && `has ${count(overLimit, 'finding')} beyond the limit of ${MAX_FINDINGS}`,
    ].filter(Boolean);
    return gaps.length > 0 ? `Not on the list: ${agent}'s reply in step ${step} ${gaps.join(', and ')}.` : [];
  });
}

export function statusWords({ status, statusBy, reason }: FindingView): string {
  const why = [statusBy, reason && oneLine(reason)].filter(Boolean).join(': ');
  return why ? `${status} (${why})` : status;
}

/** Each different wording of a finding, with whose it is. */
export function claimsOf({ claim, reworded, reports }: FindingView): { claim: string; agents: string[] }[] {
  const wordings = reworded ? [claim] : [...new Set([claim, ...reports.map((report) => report.claim)])];
  return wordings.map((each) => ({
    claim: each,
    agents: reports.filter((report) => reworded || report.claim === each).map(({ agent }) => agent),
  }));
}

/** The whole list, for a code block. Agents' words are indented, so that none can pass for another finding. */
export function listWords(items: FindingView[]): string {
  return items
    .map((item) => {
      const { number, severity, posted } = item;
      const head = joinWithDots(`${number}. ${severity}`, locationWords(item), statusWords(item), posted && 'posted');
      const claims = claimsOf(item).map(({ claim, agents }) => `${agents.join(', ')}: ${claim}`);
      return [head, ...claims].join('\n').replaceAll('\n', '\n   ');
    })
    .join('\n');
}

/** The opening words of the first few findings that are still to be dealt with. */
export function shortListWords({ items }: FindingsView): string {
  const left = items.filter(isUnsettled);
  const lines = left.slice(0, IN_STATUS.findings).map((item) => {
    const claim = oneLine(item.claim);
    // Cut between words, so that no secret is halved before it is masked.
    const opening =
      claim.length > IN_STATUS.characters ? claim.slice(0, IN_STATUS.characters).replace(/\S*$/, '…') : claim;
    return joinWithDots(`${item.number}. ${item.severity}`, locationWords(item), item.foundBy.join(', '), opening);
  });
  const more = left.length - lines.length;
  return [...lines, ...(more > 0 ? [`… and ${more} more, which /room export lists.`] : [])].join('\n');
}
