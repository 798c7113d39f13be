// A race pays for several attempts, and its words are common in talk about code. What may be such talk starts none.

const RUN_RACE = /^\s*run\s+race\s+/i;
const ATTEMPTS = /^attempts=\d+[.,:;!?]*\s+/i;
/** Keys and `--` are nobody's sentence. */
const SYNTAX = /^(?:[a-z_]+=|(?:--|—)(?:\s|$))/i;
/** With these, "race" is a part of another term. */
const TERM = /^(?:conditions?|detect(?:ors?|ion)|hazards?)$/i;
const JOB_VERB =
  /^(?:add|allow|change|clean|convert|correct|create|delete|drop|extract|find|fix|get|handle|implement|improve|let|make|mend|migrate|move|optimi[sz]e|please|port|prevent|reduce|refactor|remove|rename|repair|replace|resolve|rewrite|simplify|solve|speed|split|stop|support|update|upgrade|use|write)$/;

/** Whether a mention that opens with `run race` is a sentence, or could be one. */
export function raceMention(text: string): 'sentence' | 'unclear' | undefined {
  const word = wordAfter(RUN_RACE, text);
  if (word === undefined) return undefined;
  if (TERM.test(word)) return 'sentence';
  // A script with no capitals does not go on from an English `run race`.
  return opensJob(word) || /^\p{Lo}/u.test(word) ? undefined : 'unclear';
}

/** As in `attempts=3 is ignored by the client`, in any language. */
export function talksOfAttempts(text: string): boolean {
  const word = wordAfter(ATTEMPTS, text);
  return word !== undefined && !opensJob(word);
}

function wordAfter(opening: RegExp, text: string): string | undefined {
  const rest = text.replace(opening, '');
  return rest === text || SYNTAX.test(rest) ? undefined : /[\p{L}\p{N}]+/u.exec(rest)?.[0];
}

function opensJob(word: string): boolean {
  return /^\p{Lu}/u.test(word) || JOB_VERB.test(word);
}
