import type { ChecklistItem } from '../model/agent.ts';

export const CHECKLIST_MARKS: Record<ChecklistItem['status'], string> = { done: '✓', active: '•', pending: '○' };
const MOST_ITEMS = 8;
const LONGEST_ITEM = 60;

/** Masks and cuts an agent's checklist. Of a long one it keeps the items around the current one, and counts the rest. */
export function shortChecklist(items: ChecklistItem[], mask: (text: string) => string): ChecklistItem[] {
  const current = ['active', 'pending'].map((status) => items.findIndex((item) => item.status === status));
  const at = current.find((index) => index >= 0) ?? items.length;
  const from = Math.max(0, Math.min(at - 2, items.length - MOST_ITEMS));
  const shown = items.slice(from, from + MOST_ITEMS).map(({ text, status }) => ({ text: shorten(mask(text)), status }));
  return [...counted(items.slice(0, from), 'earlier'), ...shown, ...counted(items.slice(from + MOST_ITEMS), 'more')];
}

/** One line of plain text, as backticks would mark code. Where `agents` share one message, each shows its current item. */
export function checklistWords(items: ChecklistItem[], agents = 1): string {
  const shown = agents > 1 ? items.filter(({ status }) => status === 'active').slice(0, 1) : items;
  return shown.map(({ text, status }) => `${CHECKLIST_MARKS[status]} ${text.replaceAll('`', "'")}`).join('  ');
}

function shorten(text: string): string {
  const line = text.replace(/\s+/g, ' ');
  return line.length > LONGEST_ITEM ? `${line.slice(0, LONGEST_ITEM - 1).toWellFormed()}…` : line;
}

function counted(items: ChecklistItem[], word: string): ChecklistItem[] {
  if (items.length === 0) return [];
  return [
    { text: `${items.length} ${word}`, status: items.every(({ status }) => status === 'done') ? 'done' : 'pending' },
  ];
}
