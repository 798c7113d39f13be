/** The reply so far, by a turn's `text` events. */
export function streamedText(events: { text: string; replaces?: boolean }[]) {
  return events.reduce((soFar, { text, replaces }) => (replaces ? text : soFar + text), '');
}
