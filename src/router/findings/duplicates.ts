import type { Claim, Finding, Location } from './finding.ts';

/** How many lines two reviewers may be apart on one fault. */
const NEAR = 3;
/** The share of the shorter claim's words that the other must have. */
const ALIKE = 0.6;
const FILLERS = new Set(
  'a an and are as at be because but by can could do does for from has have here if in instead is it its may might of on or should so than that the then there this to when which will with would'.split(
    ' ',
  ),
);

/**
 * Pairs each claim of one review with the finding that it repeats, if any. No finding takes two, since a reviewer who
 * lists two means two. With `moved`, the files have changed since the finding, so its very words count on any line.
 */
export function findDuplicates(
  claims: Claim[],
  list: Finding[],
  moved: (finding: Finding) => boolean,
): Map<Claim, Finding> {
  const pairs = claims.flatMap((claim) =>
    list.flatMap((finding) => {
      const apart = distance(claim, finding);
      if (claim.file !== finding.file || (apart > NEAR && !moved(finding))) return [];
      const score = Math.max(...finding.reports.map(({ text }) => likeness(text, claim.text)));
      return score >= (apart > NEAR ? 1 : ALIKE) ? { claim, finding, apart, score } : [];
    }),
  );
  const found = new Map<Claim, Finding>();
  const taken = new Set<Finding>();
  for (const { claim, finding } of pairs.sort((a, b) => b.score - a.score || a.apart - b.apart)) {
    if (found.has(claim) || taken.has(finding)) continue;
    found.set(claim, finding);
    taken.add(finding);
  }
  return found;
}

/** A claim about a whole file is just near enough to any of its lines. */
function distance(a: Location, b: Location): number {
  if (a.line === undefined || b.line === undefined) return a.line === b.line ? 0 : NEAR;
  return Math.max(0, a.line - (b.endLine ?? b.line), b.line - (a.endLine ?? a.line));
}

/** From 0 to 1, which is for the same words. It is 0 at any sign of two faults. */
function likeness(a: string, b: string): number {
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const shared = ours.filter((word) => theirs.includes(word)).length;
  if (shared === ours.length && shared === theirs.length) return shared > 0 || a === b ? 1 : 0;
  // One sentence, said of two things: "the name is not escaped" and "the email is not escaped".
  const isSwap = shared === ours.length - 1 && shared === theirs.length - 1;
  if (shared < 3 || isSwap || (namesOther(a, b) && namesOther(b, a))) return 0;
  return Math.min(0.99, shared / Math.min(ours.length, theirs.length));
}

/** Whether the first piece of code that a claim names, which is mostly its subject, is missing from the other. */
function namesOther(claim: string, other: string): boolean {
  const name = /`\W*([\w$]+)[^`]*`/.exec(claim)?.[1];
  return name !== undefined && !other.split(/[^\w$]+/).includes(name);
}

function wordsOf(text: string): string[] {
  const words =
    text
      .toLowerCase()
      .replaceAll("n't", ' not')
      .match(/[\p{L}\p{N}_]+|[<>=!+*/-]=+|[<>]/gu) ?? [];
  const stems = words.filter((word) => !FILLERS.has(word)).map((word) => word.replace(/(?<=...)(?:ing|e?[sd]|e)$/, ''));
  return [...new Set(stems)];
}
