import { SETUP_KINDS, type SetupGroup, type SetupReport } from '../model/repository-setup.ts';
import { count } from './format.ts';
import { asOneLine, showInvisible } from './invisible-characters.ts';

const MAX_REASONS = 8;

/** The lines of `/room agents` that say what one seat has of the repository's set-up. */
export function setupLines(report: SetupReport): string[] {
  if (report.from === 'nowhere') return [`Has none of the repository's set-up (${report.why}).`];
  if (report.from === 'folder')
    return ["At full access, it reads the repository's set-up from the room's folder, as in a terminal."];
  const groups = report.groups.toSorted((a, b) => SETUP_KINDS.indexOf(a.kind) - SETUP_KINDS.indexOf(b.kind));
  const having = (why?: string): string =>
    groups.flatMap((group) => (group.leftOut === why ? groupWords(group) : [])).join(', ');
  const reasons = [...new Set(groups.flatMap(({ leftOut }) => leftOut ?? []))];
  const unsaid = groups.filter(({ leftOut }) => leftOut && reasons.indexOf(leftOut) >= MAX_REASONS);
  const more = unsaid.reduce((all, group) => all + group.count, 0);
  return [
    `Loaded from commit \`${report.commit.slice(0, 7)}\`: ${having() || 'nothing'}.`,
    ...reasons.slice(0, MAX_REASONS).map((why) => `Left out: ${having(why)}: ${why}.`),
    ...(more > 0 ? [`Left out: ${more} more, for other reasons.`] : []),
  ];
}

export function notTrusted(workspace: string): string {
  return `not trusted: set \`workspaces.${workspace}.trust\``;
}

/** Keeps a name from the repository inside the bot's backticks. */
export function setupName(name: string): string {
  return `\`${asOneLine(showInvisible(name))}\``;
}

function groupWords({ kind, count: all, names }: SetupGroup): string {
  const [only] = names;
  if (all === 1 && only !== undefined) return `${kind} ${setupName(only)}`;
  const shown = [...names.map(setupName), ...(all > names.length ? ['…'] : [])];
  return `${count(all, kind)} (${shown.join(', ')})`;
}
