import { type Colors, escapeTerminal } from '../../base/terminal.ts';
import type { BotMessage, Reply } from '../../router/model/views.ts';

/** Puts a bar in the margin of a bot message. Agents' text is indented, so it cannot pass for the bot's. */
export function renderBotMessage(
  { kind, title, text, code }: BotMessage,
  buttonWords: string[],
  colors: Colors,
): string {
  const { bold, cyan, dim, yellow } = colors;
  const prose = (line: string): string =>
    colors.isColorSupported ? line.replace(/`([^`]+)`/g, (_, inner: string) => cyan(inner)) : line;
  const lines = [
    ...linesOf(title).map((line) => bold(line)),
    ...linesOf(text).map(prose),
    ...linesOf(code).map((line) => `    ${cyan(line)}`),
    ...(buttonWords.length > 0 ? [`Type ${buttonWords.map((word) => bold(word)).join(' or ')}`] : []),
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
