import { lstat, opendir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Mask } from '../../base/secrets/mask.ts';
import { truncateMiddle } from '../../base/truncate.ts';
import type { TerminalMessage, TerminalRecord } from '../../router/takeover/state.ts';
import { tokensIn } from '../../router/text/format.ts';
import { GrowingFile, MAX_TURN_BYTES } from '../usage/growing-file.ts';
import type { ModelSource } from '../usage/prices.ts';
import { addUsage, NO_USAGE } from '../usage/totals.ts';
import type { SessionFile, TerminalCli } from './terminal-cli.ts';

export const MOST_MESSAGES = 100;
export const LONGEST_MESSAGE = 10_000;
/** A third of a prompt's limit, so that the room's own messages still fit. */
const MOST_CHARACTERS = 100_000;
const MOST_ENTRIES = 10_000;
const MOST_BYTES = 4 * MAX_TURN_BYTES;
/** The id goes on a command line. */
const SESSION_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

interface ReadOptions extends Pick<SessionFile, 'since'> {
  /** The real path of the folder that holds the seat's folders for the CLI. */
  home: string;
  source: ModelSource;
  mask: Mask;
}

type Said = TerminalMessage & { at: number; session?: string };

/** Reads what a seat's sessions have gained since a time. Its agent could write there, so no link is followed. */
export async function readSessions(
  cli: TerminalCli,
  { home, since, source, mask }: ReadOptions,
): Promise<TerminalRecord> {
  const { paths, problem } = await changedFiles(join(home, cli.sessions), since);
  let all: Said[] = [];
  let count = 0;
  let usage = NO_USAGE;
  let incomplete = false;
  let unread = problem;
  for (const path of paths) {
    const said: Said[] = [];
    let saidCount = 0;
    const say: SessionFile['say'] = (message) => {
      if (message.text.trim() === '') return;
      if (message.from === 'agent' && said.at(-1)?.from === 'agent') said.pop();
      else saidCount++;
      if (said.push({ ...message, text: shortened(mask(message.text)) }) > MOST_MESSAGES) said.shift();
    };
    const reader = cli.reader({ path, since, source, say });
    const file = await GrowingFile.open(path, '\n');
    if (!file) unread ??= 'a session file does not open.';
    try {
      await file?.read(cli.wanted, (record) => reader.take(record));
    } finally {
      await file?.close();
    }
    const { session, usage: used } = reader.end();
    usage = addUsage(usage, used);
    incomplete ||= used.incomplete === true;
    if (session === undefined || !SESSION_ID.test(session)) continue;
    count += saidCount;
    all = [...all, ...said.map((each) => ({ ...each, session }))].sort((a, b) => a.at - b.at).slice(-MOST_MESSAGES);
  }
  let characters = 0;
  const kept = all.slice(all.findLastIndex(({ text }) => (characters += text.length) > MOST_CHARACTERS) + 1);
  // A prompt with no reply may have been paid for.
  incomplete ||= kept.at(-1)?.from === 'person';
  return {
    messages: kept.map(({ from, text }) => ({ from, text })),
    omitted: count - kept.length,
    session: kept.at(-1)?.session,
    usage: tokensIn(usage) > 0 ? { ...usage, ...(incomplete && { incomplete }) } : undefined,
    problem: unread,
  };
}

function shortened(text: string): string {
  const whole = text.trim().toWellFormed();
  return whole.length > LONGEST_MESSAGE
    ? `${truncateMiddle(whole, LONGEST_MESSAGE)}\n(Its middle is left out.)`
    : whole;
}

async function changedFiles(top: string, since: number): Promise<{ paths: string[]; problem?: string }> {
  const paths: string[] = [];
  const left = { entries: MOST_ENTRIES, bytes: MOST_BYTES };
  let problem: string | undefined;
  const visit = async (path: string): Promise<void> => {
    const stats = await lstat(path).catch(() => undefined);
    if (stats?.isDirectory()) {
      for await (const { name } of await opendir(path)) {
        if (left.entries-- > 0) await visit(join(path, name));
        else return void (problem ??= 'the folder of its sessions has too many files.');
      }
    } else if (stats?.isSymbolicLink() && stats.ctimeMs >= since) problem ??= 'a link has been put among its sessions.';
    else if (stats?.isFile() && stats.ctimeMs >= since && path.endsWith('.jsonl')) {
      left.bytes -= Math.min(stats.size, MAX_TURN_BYTES);
      if (stats.size > MAX_TURN_BYTES || left.bytes < 0) problem ??= 'its sessions are too large.';
      if (left.bytes >= 0) paths.push(path);
    }
  };
  await visit(top);
  return { paths, problem };
}
