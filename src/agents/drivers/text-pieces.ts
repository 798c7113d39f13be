/** Claude Code moves a hook's text to a file from 10,000 characters, and Codex cuts a context entry at 40,000 bytes. */
const LONGEST_PIECE = 9500;

/** Cuts a text into pieces that a CLI takes whole, between lines where it can. The last takes all that is left. */
export function piecesOf(text: string, most = Infinity): string[] {
  if (text.length <= LONGEST_PIECE || most === 1) return [text.toWellFormed()];
  const lineEnd = text.lastIndexOf('\n', LONGEST_PIECE);
  const end = lineEnd > LONGEST_PIECE / 2 ? lineEnd : LONGEST_PIECE;
  return [text.slice(0, end).toWellFormed(), ...piecesOf(text.slice(end), most - 1)];
}
