// A race pays for several attempts, and its words are common in talk about code. What may be such talk starts none.

const RUN_RACE = /^\s*run\s+race\s+([a-z][a-z'’-]*)[.,:;!?]*(?:\s|$)/i;
/** With these, "race" is a part of another term. */
const TERM = /^(?:conditions?|detect(?:ors?|ion)|hazards?)$/i;
const JOB_VERB =
  /^(?:add|allow|build|change|clean|convert|correct|create|delete|drop|extract|find|fix|get|handle|implement|improve|let|make|mend|migrate|move|optimi[sz]e|please|port|prevent|reduce|refactor|remove|rename|repair|replace|resolve|rewrite|simplify|solve|speed|split|stop|support|update|upgrade|use|write)$/;
const ATTEMPTS_AS_SUBJECT =
  /^attempts=\S+\s+(?:is|was|isn|wasn|does|doesn|did|didn|has|had|seems|looks|means|gives|gets|causes|makes|breaks|fails|should|never|still|in|on|but|and)\b/;

/** Whether a mention that opens with `run race` is a sentence, or could be one. Keys, `--` or a capital start a job. */
export function raceMention(text: string): 'sentence' | 'unclear' | undefined {
  const word = RUN_RACE.exec(text)?.[1];
  if (word === undefined) return undefined;
  if (TERM.test(word)) return 'sentence';
  return word === word.toLowerCase() && !JOB_VERB.test(word) ? 'unclear' : undefined;
}

/** As in `attempts=3 is ignored by the client`. */
export function talksOfAttempts(text: string): boolean {
  return ATTEMPTS_AS_SUBJECT.test(text);
}
