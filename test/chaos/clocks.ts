import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemClock } from '../../src/base/clock.ts';
import { tempFolder } from '../support/folders.ts';

/** The platforms' clock, and the bot's, which `clock.js` reads from a file. */
export class Clocks {
  readonly file = join(tempFolder(), 'shifts.json');
  readonly outside = { ...systemClock, now: () => Date.now() + this.#slept };
  readonly #shifts = { wall: 0, monotonic: 0 };
  #slept = 0;

  constructor() {
    this.step(0);
  }

  /** Sets the bot's wall clock alone. */
  step(ms: number) {
    this.#shifts.wall += ms;
    writeFileSync(`${this.file}.new`, JSON.stringify(this.#shifts));
    renameSync(`${this.file}.new`, this.file);
  }

  /** Lets time pass for everyone. The bot's monotonic clock counts it on macOS, and not on Linux. */
  pass(ms: number, counted: boolean) {
    this.#slept += ms;
    if (counted) this.#shifts.monotonic += ms;
    this.step(ms);
  }
}
