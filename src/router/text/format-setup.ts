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

/** The same for a seat that may have had no turn yet, or whose workspace has gained or lost `trust` since its last. */
export function currentSetupLines(
  report: SetupReport | undefined,
  workspace: { name: string; trust?: boolean } | undefined,
  canLoad: boolean,
): string[] {
  if (!workspace) return report ? setupLines(report) : [];
  const untrusted = notTrusted(workspace.name);
  if (report?.from === 'commit' && !workspace.trust) return setupLines({ from: 'nowhere', why: untrusted });
  const isStale = workspace.trust && report?.from === 'nowhere' && report.why === untrusted;
  if (report && !isStale) return setupLines(report);
  if (!workspace.trust) return [];
  if (!canLoad) return setupLines({ from: 'nowhere', why: CANNOT_LOAD });
  return [
    "Gets the skills, commands, subagents, hooks and MCP servers that the repository has committed for it. The list shows here after this agent's next turn.",
  ];
}

export const CANNOT_LOAD = 'only Claude Code, Codex and Gemini CLI can load it';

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
