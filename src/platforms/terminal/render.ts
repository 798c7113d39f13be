import { type Colors, escapeTerminal } from '../../base/terminal.ts';
import type { BotMessage, Reply } from '../../router/model/views.ts';

/** The bot's own words stand behind a bar at the margin. Agents' words are indented, so they cannot pass for them. */
export function renderBotMessage({ kind, title, text, code }: BotMessage, choices: string[], colors: Colors): string {
  const { bold, cyan, dim, yellow } = colors;
  const prose = (line: string): string =>
    colors.isColorSupported ? line.replace(/`([^`]+)`/g, (_, inner: string) => cyan(inner)) : line;
  const lines = [
    ...linesOf(title).map((line) => bold(line)),
    ...linesOf(text).map(prose),
    ...linesOf(code).map((line) => `    ${cyan(line)}`),
    ...(choices.length > 0 ? [`Type ${choices.map((word) => bold(word)).join(' or ')}`] : []),
  ];
  const bar = kind === 'question' ? yellow('┃') : dim('┃');
  return ['', ...lines.map((line) => `${bar} ${line}`)].join('\n');
}

export function indent(text: string): string {
  return escapeTerminal(text).replace(/^(?=.)/gm, '  ');
}

export function renderFooter({ footer, ping = [] }: Reply, { dim }: Colors): string {
  const text = [...ping.map(({ name }) => `→ ${name}`), footer].filter(Boolean).join(' · ');
  return text && dim(indent(text));
}

export function oneLine(text: string): string {
  return escapeTerminal(text).replace(/\s+/g, ' ');
}

function linesOf(text: string | undefined): string[] {
  return text ? escapeTerminal(text).split('\n') : [];
}
