import { withoutUnseen } from '../text/without-unseen.ts';

/** A text as git and the forge will get it. */
export function cleanText(text: string): string {
  const lines = withoutUnseen(text)
    // In a question, `[secret]` stands for a true text that will be used. Here it is gone for good.
    .replaceAll('[secret]', '[redacted]')
    .split('\n');
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** As `cleanText`, with the empty line that git wants after a subject. */
export function cleanMessage(text: string): string {
  return cleanText(text).replace(/\n+/, '\n\n');
}

/** Cuts between words where there are any. */
export function cutTo(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const start = text.slice(0, longest);
  const gap = Math.max(start.lastIndexOf(' '), start.lastIndexOf('\n'));
  const kept = gap > longest / 2 ? start.slice(0, gap) : start.slice(0, -1).replace(/[\ud800-\udbff]$/, '');
  return `${kept.trimEnd()}…`;
}
