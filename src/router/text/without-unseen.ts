/** A terminal's escape sequences: those with a text, such as a link, then colours and movements, then the short ones. */
// oxlint-disable-next-line no-control-regex
const ESCAPES = /\x1b[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;
/** Joiners and selectors give an emoji its shape, and some scripts spell with joiners. */
const NEEDED =
  /(?<=[\p{ExtPict}\p{EMod}\ufe0f]|[^\P{L}\p{sc=Latn}]|\p{Mn})[\u200c\u200d](?=[^\0-\x7f])|(?<=\p{ExtPict})\ufe0f/u;
const UNSEEN = new RegExp(`(${NEEDED.source})|(?![\\n\\t])[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Co}\\p{DI}\\u2800]`, 'gu');

/** Takes out all that a reader would not see. Mask the result, since that may join the halves of a secret. */
export function withoutUnseen(text: string): string {
  return text
    .replace(/\r\n?|[\u0085\u2028\u2029]/g, '\n')
    .replace(ESCAPES, '')
    .replace(UNSEEN, (_, needed?: string) => needed ?? '');
}
