import { dirname } from 'node:path';
import { readRegularFile } from '../../../base/read-file.ts';
import type { DriverContext } from '../driver.ts';

/** Tells which of a repository's MCP servers did not start. Gemini says so only in its log, as a session opens. */
export function reportFailedServers({ env, repository = [], serverFailed }: DriverContext): void {
  const file = env.GEMINI_DEBUG_LOG_FILE;
  const servers = repository.filter(({ kind, leftOut }) => kind === 'MCP server' && !leftOut);
  if (!file || servers.length === 0) return;
  const log = logAt(file);
  // Gemini logs this once it has tried its servers, and not if it may start none.
  const triedNone = !log.includes('MCP context refresh');
  for (const { name } of servers) {
    const notices = [`discovery for MCP server '${name}'`, `ensuring MCP server '${name}'`, `/mcp auth ${name}\n`];
    if (triedNone || notices.some((notice) => log.includes(notice))) serverFailed?.(name);
  }
}

/** Tells which events have had a hook fail. Gemini also says that only in its log. */
export function reportFailedHooks({ env, repository = [], hookFailed }: DriverContext): void {
  const file = env.GEMINI_DEBUG_LOG_FILE;
  if (!file || !repository.some(({ kind, leftOut }) => kind === 'hook' && !leftOut)) return;
  for (const [, event = ''] of logAt(file).matchAll(/Hook execution for (\w+): \d+ succeeded, [1-9]\d* failed/g))
    hookFailed?.(event);
}

function logAt(file: string): string {
  try {
    return readRegularFile(file, { within: dirname(file) }) ?? '';
  } catch {
    // The log of a long session outgrows what may be read, which must not fail its turn.
    return '';
  }
}
