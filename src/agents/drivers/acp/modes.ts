import type { LoadSessionResponse } from '@agentclientprotocol/sdk';
import type { LevelOptions } from '../../catalog/row.ts';

interface SessionSettings {
  setMode(modeId: string): Promise<unknown>;
  setOption(configId: string, value: string): Promise<unknown>;
}

/** Keeps a session in the mode of its access level. The agent may leave that to plan, until its turn ends. */
export class AcpModes {
  readonly #session: SessionSettings;
  readonly #level: LevelOptions | undefined;
  /** The level's mode. Without one, the agent may be in any. */
  #required: string | undefined;
  #first: string | undefined;
  #current: string | undefined;

  constructor(session: SessionSettings, level: LevelOptions | undefined) {
    this.#session = session;
    this.#level = level;
  }

  async open(modes: LoadSessionResponse['modes'], isFull: boolean): Promise<void> {
    // Some agents start in a mode that does not ask.
    const asks = !isFull && modes?.availableModes.some(({ id }) => id === 'default');
    this.#required = this.#level?.mode ?? (asks ? 'default' : undefined);
    this.#first = modes?.currentModeId;
    this.#current = this.#first;
    await this.#switchTo(this.#required);
    await this.#setOptions();
  }

  /** Notes the mode that the agent says it is in, and returns whether that is news. */
  note(mode: string): boolean {
    const isNew = mode !== this.#current;
    this.#current = mode;
    return isNew;
  }

  get isPlanning(): boolean {
    return this.#current === PLANNING;
  }

  /** Undoes what a change of mode may have widened. */
  async keepLevel(): Promise<void> {
    if (this.isPlanning) return;
    await this.#switchTo(this.#required);
    await this.#setOptions();
  }

  /** Ends a plan mode that the last turn left on, as a new process would. */
  beginTurn(): Promise<void> {
    return this.#switchTo(this.#required ?? (this.isPlanning ? this.#first : undefined));
  }

  async #switchTo(mode: string | undefined): Promise<void> {
    if (mode === undefined || mode === this.#current) return;
    this.#current = mode;
    await this.#session.setMode(mode);
  }

  async #setOptions(): Promise<void> {
    for (const [id, value] of Object.entries(this.#level?.options ?? {})) await this.#session.setOption(id, value);
  }
}

const PLANNING = 'plan';
