import { join } from 'node:path';
import { z } from 'zod';
import type { AgentConfig } from '../../agents/agent.ts';
import { catalogRow, keepsSession, staysAlive } from '../../agents/catalog/catalog.ts';
import { fitsArgument } from '../../agents/drivers/exec/command-template.ts';
import type { StartingCli } from '../../agents/launch/launch.ts';
import type { RoomRules } from '../../router/model/agent.ts';
import { fingerprint } from '../../router/text/card.ts';
import { readJson, writeJson } from '../git/json-files.ts';
import { cliFiles } from './cli-files.ts';
import { writeContextFile } from './context-file.ts';
import { withoutFileMentions } from './file-mentions.ts';
import type { InstructionFolders } from './instruction-file.ts';
import { type OutputSeat, outputNote } from './output-note.ts';
import { type RepositoryInstructions, repositoryInstructions } from './repository-instructions.ts';

export interface BriefedSeat extends OutputSeat {
  rules?: RoomRules;
  instructionFolders(): InstructionFolders;
}

/** How the room's rules and the repository's instructions outlast a compaction. */
type Keeping =
  /** Codex holds them itself, and Claude Code asks for them afterwards. */
  | { by: 'codex' | 'claude' }
  /** The system prompt has these parts. */
  | { by: 'context-file'; pinned: string[]; restore: () => void }
  /** Nothing shows a compaction, so they are sent again. */
  | { by: 'repeating' }
  | { by: 'no-session' };

interface Folders {
  seat: string;
  cwd: string;
  home?: string;
}

/** Instructions can be twenty times as long as the room's rules, so they are not repeated in every turn. */
const REPEAT_EVERY_TURNS = 5;
const sentFile = z.object({ session: z.string(), fingerprint: z.string(), turns: z.int() });

/** Sees that the model of one process has the room's rules and the repository's instructions in each of its turns. */
export class SessionBriefing {
  readonly #agent: AgentConfig;
  readonly #keeping: Keeping;
  readonly #folders: Folders;
  readonly #instructions: RepositoryInstructions | undefined;
  /** Records which instructions the seat's session has had in a prompt, and how many turns ago. */
  readonly #sentFile: string;
  /** The note on the output folder, which holds for as long as the process does. */
  readonly #output: string | undefined;
  #hasFinishedTurn = false;

  private constructor(
    agent: AgentConfig,
    keeping: Keeping,
    folders: Folders,
    instructions?: RepositoryInstructions,
    output?: string,
  ) {
    this.#agent = agent;
    this.#folders = folders;
    this.#keeping = keeping;
    this.#instructions = instructions;
    this.#output = output;
    this.#sentFile = join(folders.seat, 'instructions-sent.json');
  }

  /** Reads the instructions once, as a CLI does with its own, and writes the CLI's context file if it has one. */
  static async open(seat: BriefedSeat, cli: StartingCli, seatFolder: string): Promise<SessionBriefing> {
    const { agent, rules } = seat;
    const folders = seat.instructionFolders();
    const instructions = agent.step
      ? undefined
      : await repositoryInstructions(folders, cliFiles(agent.type, cli, folders), cli.hidesFiles);
    const output = rules && outputNote(seat, cli.hidesFiles);
    const { driver } = catalogRow(agent.type);
    // A process that stays alive would keep a step's task into the next step.
    const pinned = present([...(rules?.briefing ?? []), !staysAlive(agent.type) && rules?.task]);
    let keeping: Keeping = { by: keepsSession(agent.type) ? 'repeating' : 'no-session' };
    // With `--bare`, Claude Code runs no hook.
    if (driver === 'codex' || (driver === 'claude' && !cli.args.includes('--bare'))) keeping = { by: driver };
    else {
      const restore = writeContextFile(agent.type, cli, present([...pinned, output, instructions?.text]));
      if (restore) keeping = { by: 'context-file', pinned, restore };
    }
    return new SessionBriefing(
      agent,
      keeping,
      { seat: seatFolder, cwd: folders.cwd, home: cli.env.HOME },
      instructions,
      output,
    );
  }

  /** The prompt, with whatever the model may otherwise lack in this turn. */
  complete(prompt: string, { rules, session }: { rules?: RoomRules; session?: string }): string {
    return withoutFileMentions(this.#withMissing(prompt, rules, session), this.#agent.type, this.#folders);
  }

  #withMissing(prompt: string, rules?: RoomRules, session?: string): string {
    const keeping = this.#keeping;
    const leftOut = rules?.briefing.filter((_, index) => rules.known.includes(index)) ?? [];
    switch (keeping.by) {
      case 'codex':
        return prompt;
      case 'claude':
        return withParts(prompt, [
          !this.#hasFinishedTurn && this.#output,
          this.#turnsSinceSent(session) === undefined && this.#instructions?.text,
        ]);
      case 'context-file':
        return withParts(
          prompt,
          leftOut.filter((part) => !keeping.pinned.includes(part)),
        );
      case 'repeating': {
        const isDue = (this.#turnsSinceSent(session) ?? 0) % REPEAT_EVERY_TURNS === 0;
        return withParts(prompt, [
          ...leftOut,
          this.#output,
          this.#instructions?.[isDue && !rules?.short ? 'text' : 'pointer'],
        ]);
      }
      case 'no-session':
        return withInstructions(prompt, this.#agent, this.#instructions, rules, this.#output);
    }
  }

  /** What a driver that sees compaction gives back to the model. */
  standing(rules?: RoomRules): Record<string, string> {
    const parts = (rules?.briefing ?? []).map((part, index) => [`roomful_rule_${index + 1}`, part]);
    return {
      ...Object.fromEntries(parts),
      ...(this.#output && { roomful_output: this.#output }),
      ...(rules?.task && { roomful_step: rules.task }),
      ...(this.#instructions && { repository_instructions: this.#instructions.text }),
    };
  }

  /** Notes that a turn has finished, so that its prompt is in the session, and undoes its changes to the rules. */
  record(session: string | undefined): void {
    this.#hasFinishedTurn = true;
    try {
      if (this.#keeping.by === 'context-file') this.#keeping.restore();
      if (!session || !this.#instructions || !['claude', 'repeating'].includes(this.#keeping.by)) return;
      const turns = this.#keeping.by === 'claude' ? 0 : (this.#turnsSinceSent(session) ?? 0) + 1;
      writeJson(this.#sentFile, { session, fingerprint: fingerprint(this.#instructions.text), turns });
    } catch {
      // A full disk must not cost the reply. At worst, the instructions are sent again.
    }
  }

  /** Counts from the first turn in which this session had these very instructions, if it has had them. */
  #turnsSinceSent(session: string | undefined): number | undefined {
    const sent = this.#instructions && readJson(this.#sentFile, sentFile);
    const isSame = sent && sent.session === session && sent.fingerprint === fingerprint(this.#instructions?.text);
    return isSame ? sent.turns : undefined;
  }
}

/** The prompt of an agent that is no process, and so loads no file and keeps no session. */
export async function promptWithInstructions(prompt: string, seat: BriefedSeat): Promise<string> {
  return withInstructions(prompt, seat.agent, await repositoryInstructions(seat.instructionFolders()), seat.rules);
}

/** A turn that would work without the instructions must not fail for their length. */
function withInstructions(
  prompt: string,
  { command = [], args }: AgentConfig,
  instructions?: RepositoryInstructions,
  rules?: RoomRules,
  output?: string,
): string {
  const choices = [!rules?.short && instructions?.text, instructions?.pointer];
  const isArgument = [...command, ...args].includes('{prompt}');
  const prompts = [...present(choices), undefined].map((text) => withParts(prompt, [output, text]));
  return prompts.find((each) => !isArgument || fitsArgument(each)) ?? prompt;
}

/** The parts go after the opening line, so that a script finds a prompt's start and its end as they always are. */
function withParts(prompt: string, parts: (string | false | undefined)[]): string {
  const end = prompt.includes('\n\n') ? prompt.indexOf('\n\n') : prompt.length;
  return [prompt.slice(0, end), ...present(parts)].join('\n\n') + prompt.slice(end);
}

function present(texts: (string | false | undefined)[]): string[] {
  return texts.flatMap((text) => text || []);
}
