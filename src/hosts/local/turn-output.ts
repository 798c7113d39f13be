import type { Stats } from 'node:fs';
import { relative } from 'node:path';
import { type AgentError, refusal } from '../../agents/failures.ts';
import type { Access } from '../../router/model/agent.ts';
import { readMarkers } from '../../router/text/markers.ts';
import { listOutput } from '../workspace/output-folder.ts';

const MAX_GROWTH = 1e9;
const FILES_NAMED = 5;

/** What is written to the room's output folder during one turn. */
export class TurnOutput {
  readonly #folder: string;
  readonly #access: Access;
  readonly #before: Map<string, Stats> | undefined;

  constructor(folder: string, access: Access) {
    this.#folder = folder;
    this.#access = access;
    this.#before = listOutput(folder)?.files;
  }

  /** The folder shares a disk with every room's log. From `auto` up, an agent is trusted with that disk anyway. */
  overflow(): AgentError | undefined {
    if (!this.#before || this.#access === 'auto' || this.#access === 'full') return undefined;
    const files = listOutput(this.#folder)?.files;
    if (files && bytesOf(files) - bytesOf(this.#before) <= MAX_GROWTH) return undefined;
    return refusal(
      `The turn wrote ${files ? `more than ${MAX_GROWTH / 1e9} GB` : 'too many files'} to the output folder, so it was stopped.`,
      `Ask for a smaller result. What it wrote is still in ${this.#folder}.`,
    );
  }

  /** People in chat cannot look into the folder, so they are told of what a reply leaves there. */
  unattached(reply: string): string[] {
    const before = this.#before;
    if (!before) return [];
    const written = [...(listOutput(this.#folder)?.files ?? [])]
      .filter(([path, { size, mtimeMs }]) => size > 0 && before.get(path)?.mtimeMs !== mtimeMs)
      .map(([path]) => JSON.stringify(relative(this.#folder, path).slice(-100)));
    if (written.length === 0 || readMarkers(reply, 'markdown').files.length > 0) return [];
    const more = written.length > FILES_NAMED ? ` and ${written.length - FILES_NAMED} more` : '';
    const names = written.slice(0, FILES_NAMED).join(', ') + more;
    return [`The reply attaches nothing, but the output folder has new content in ${names}. Ask for a file to get it.`];
  }
}

function bytesOf(files: Map<string, Stats>): number {
  return [...files.values()].reduce((sum, { size }) => sum + size, 0);
}
