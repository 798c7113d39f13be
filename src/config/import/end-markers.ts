/** After a sentence, and before a line that starts a paragraph, a heading, a list item or a sentence. */
const BOUNDARY = /(?<=[^\d\s][.!?]\s)|(?<=[。！？])|(?<=\n)(?=[ \t]{0,8}(?:[-*+#>\n\p{Lu}\p{Lo}]|\d{1,3}[.)]))/u;
const LAST_CLAUSE = /(?:,? and|[,;])(?: then)?(?: always)? (?:end|finish|close|conclude)\b/i;

/** Takes out each sentence, or last clause of one, that speaks of `[DONE]` or of another end marker. */
export function withoutMarker(prompt: string, other?: string | null): { text: string; removed: string[] } {
  const stripMarkers = (words: string): string =>
    (other ? words.replaceAll(other, '') : words).replace(/\\?\[ ?done ?\\?\]/gi, '');
  const kept: string[] = [];
  const removed: string[] = [];
  for (const sentence of prompt.replace(/\r\n?/g, '\n').split(BOUNDARY)) {
    if (stripMarkers(sentence) === sentence) {
      kept.push(sentence);
      continue;
    }
    let gone = sentence;
    const start = sentence.slice(0, Math.max(0, sentence.search(LAST_CLAUSE)));
    const space = sentence.slice(sentence.trimEnd().length);
    const before = /\p{L}/u.test(stripMarkers(sentence)) ? -1 : kept.findLastIndex((words) => words.trim());
    if (start && stripMarkers(start) === start) {
      kept.push(`${start}.${space}`);
      gone = sentence.slice(start.length).replace(/^[,; ]+/, '');
    } else if (kept[before]?.trimEnd().endsWith(':')) {
      // The marker stands by itself, under the words that ask for it.
      gone = kept.splice(before).join('') + sentence;
    } else if (space.includes('\n') && kept.at(-1)?.endsWith(' ')) kept.push(`${kept.pop()?.trimEnd()}\n`);
    removed.push(gone.replace(/\s+/g, ' ').trim());
  }
  return { text: kept.join('').trim(), removed };
}
