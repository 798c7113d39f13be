// Made when first needed, as it loads locale data.
let graphemes: Intl.Segmenter | undefined;

/** Cuts text into pieces of at most `limit` that add up to it: after a line if it can, else a word, else a character. */
export function splitText(text: string, limit: number): string[] {
  const pieces: string[] = [];
  let start = 0;
  while (text.length - start > limit) {
    const end = start + bestCut(text.slice(start, start + limit + 2), limit);
    pieces.push(text.slice(start, end));
    start = end;
  }
  return [...pieces, text.slice(start)];
}

/** The start of the text, in at most `limit`, with an ellipsis if there was more. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, characterStart(text.slice(0, limit + 1), limit - 1))}…`;
}

/** Both ends of the text, in at most `limit`. */
export function shortenMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const tail = text.slice(-half).replace(/^[\uDC00-\uDFFF]/, '');
  return shorten(text, half) + tail;
}

function bestCut(window: string, limit: number): number {
  // A break in the first half would leave a stub, and make the work more than linear.
  const breaks = ['\n', ' '].map((gap) => window.lastIndexOf(gap, limit - 1) + 1);
  return breaks.find((index) => index > limit / 2) ?? characterStart(window, limit);
}

function characterStart(text: string, index: number): number {
  graphemes ??= new Intl.Segmenter();
  const start = graphemes.segment(text).containing(index)?.index ?? index;
  if (start > index / 2) return start;
  return /[\uDC00-\uDFFF]/.test(text.charAt(index)) ? index - 1 : index;
}
