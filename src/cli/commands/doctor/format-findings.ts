import type { Invocation } from '../../../base/invocation.ts';
import { colorsFor, escapeTerminal } from '../../../base/terminal.ts';
import type { Finding } from '../../../platforms/doctor-findings.ts';

/** One row for each finding, with its fix on a line of its own. */
export function formatFindings({ env }: Invocation, findings: Finding[]): string[] {
  const { dim, green, red, yellow } = colorsFor(process.stdout, env);
  const marks = { ok: green('✓'), warning: yellow('!'), failed: red('✗'), off: dim('-'), unchecked: dim('?') };
  const width = Math.max(...findings.map(({ name }) => name.length));
  const indent = ' '.repeat(width + 4);
  return findings.map(({ name, status, detail, fix }) => {
    const said = status === 'unchecked' ? `Not checked. ${detail}` : detail;
    const text = escapeTerminal([said, fix].filter(Boolean).join('\n')).replaceAll('\n', `\n${indent}`);
    const line = `${escapeTerminal(name).padEnd(width)}  ${text}`;
    return `${marks[status]} ${status === 'off' ? dim(line) : line}`;
  });
}
