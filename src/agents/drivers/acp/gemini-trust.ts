import { dirname } from 'node:path';
import { type Clock, sleep } from '../../../base/clock.ts';
import { readRegularFile } from '../../../base/read-file.ts';
import { type DriverContext, LOG_DELAY_MS } from '../driver.ts';

/** Tells which of a repository's MCP servers did not start. Gemini says so only in its log, as a session opens. */
export async function reportFailedServers({ env, clock, repository = [], serverFailed }: DriverContext): Promise<void> {
  const file = env.GEMINI_DEBUG_LOG_FILE;
  const servers = repository.filter(({ kind, leftOut }) => kind === 'MCP server' && !leftOut);
  if (!file || servers.length === 0) return;
  const log = await logAt(file, clock);
  // Gemini logs this once it has tried its servers, and not if it may start none.
  const triedNone = !log.includes('MCP context refresh');
  for (const { name } of servers) {
    const notices = [`discovery for MCP server '${name}'`, `ensuring MCP server '${name}'`, `/mcp auth ${name}\n`];
    if (triedNone || notices.some((notice) => log.includes(notice))) serverFailed?.(name);
  }
}

/** Tells which events have had a hook fail. Gemini also says that only in its log. */
export async function reportFailedHooks({ env, clock, repository = [], hookFailed }: DriverContext): Promise<void> {
  const file = env.GEMINI_DEBUG_LOG_FILE;
  if (!file || !repository.some(({ kind, leftOut }) => kind === 'hook' && !leftOut)) return;
  const log = await logAt(file, clock);
  for (const [, event = ''] of log.matchAll(/Hook execution for (\w+): \d+ succeeded, [1-9]\d* failed/g))
    hookFailed?.(event);
}

async function logAt(file: string, clock: Clock): Promise<string> {
  await sleep(clock, LOG_DELAY_MS);
  try {
    return readRegularFile(file, { within: dirname(file) }) ?? '';
  } catch {
    // The log of a long session outgrows what may be read, which must not fail its turn.
    return '';
  }
}
