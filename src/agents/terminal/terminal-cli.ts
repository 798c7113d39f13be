import { z } from 'zod';
import type { Usage } from '../../router/model/agent.ts';
import type { TerminalMessage } from '../../router/takeover/state.ts';
import type { CliSetup, CliSetupContext } from '../settings/cli-setup.ts';
import type { ModelSource } from '../usage/prices.ts';

/** What it takes to run one CLI in a person's terminal, and to learn afterwards what happened there. */
export interface TerminalCli {
  /** Adds what the driver would have set over its protocol, and answers the dialogs of a first run. `added` are the folders that `folderFlag` names. */
  adjust(setup: CliSetup, context: CliSetupContext, added: string[]): CliSetup;
  /** The folder with the session files, below the seat's home. */
  sessions: string;
  /** Passes the lines that `reader` wants, which spares parsing the rest. */
  wanted: RegExp;
  reader(file: SessionFile): SessionReader;
}

/** One session file, which its agent could write, and so may hold anything. */
export interface SessionFile {
  path: string;
  /** What was recorded before this time is not the terminal's. */
  since: number;
  source: ModelSource;
  /** A later message of the agent's replaces this one, unless the person has written in between. */
  say: (message: TerminalMessage & { at: number }) => void;
}

export interface SessionReader {
  take(record: unknown): void;
  /** A subagent's file has no `session`, and only its usage counts. */
  end(): { session?: string; usage: Usage };
}

export const timestamp = z.iso.datetime({ offset: true }).transform(Date.parse);

/** The text of a message's content, which is a string or a list of parts. */
export const contentText = z.union([
  z.string(),
  z
    .array(z.object({ text: z.string().optional() }))
    .transform((parts) => parts.flatMap(({ text }) => text ?? []).join('\n')),
]);
