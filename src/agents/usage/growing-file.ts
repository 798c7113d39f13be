import { constants } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { openWithoutLinks } from '../../base/open-without-links.ts';

const MB = 2 ** 20;
const PIECE_BYTES = MB / 4;
const MAX_RECORD_LENGTH = 4 * MB;
/** As much as a CLI may print in a turn. */
export const MAX_TURN_BYTES = 128 * MB;

/** Reads the records that a CLI appends to a file. Its agent can write there too, so the reading has limits. */
export class GrowingFile {
  readonly #file: FileHandle;
  readonly #ending: string;
  #offset = 0;
  #unfinished = '';
  #bytesLeft = MAX_TURN_BYTES;

  /** Opens a regular file at a real path, whose records each close with `ending`. Undefined for anything else. */
  static async open(path: string, ending: string): Promise<GrowingFile | undefined> {
    const file = await openWithoutLinks(path, constants.O_RDONLY).catch(() => undefined);
    if (file && (await file.stat()).isFile()) return new GrowingFile(file, ending);
    await file?.close();
    return undefined;
  }

  private constructor(file: FileHandle, ending: string) {
    this.#file = file;
    this.#ending = ending;
  }

  resetLimit(): void {
    this.#bytesLeft = MAX_TURN_BYTES;
  }

  async skipToEnd(): Promise<void> {
    this.#offset = (await this.#file.stat()).size;
    this.#unfinished = '';
  }

  /** Passes on each new record that matches `wanted` and is JSON. */
  async read(wanted: RegExp, listener: (record: unknown) => void): Promise<void> {
    const { size } = await this.#file.stat();
    this.#offset = Math.min(this.#offset, size);
    while (this.#offset < size && this.#bytesLeft > 0) {
      const piece = Buffer.alloc(Math.min(PIECE_BYTES, size - this.#offset));
      const { bytesRead } = await this.#file.read(piece, 0, piece.length, this.#offset);
      if (bytesRead === 0) return;
      this.#offset += bytesRead;
      this.#bytesLeft -= bytesRead;
      // In Latin-1 a piece can end anywhere. Only a whole record is read as UTF-8.
      const records = (this.#unfinished + piece.toString('latin1', 0, bytesRead)).split(this.#ending);
      const last = records.pop() ?? '';
      this.#unfinished = last.length > MAX_RECORD_LENGTH ? '' : last;
      for (const record of records) if (wanted.test(record)) listener(parse(record + this.#ending));
    }
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(Buffer.from(text, 'latin1').toString());
  } catch {
    return undefined;
  }
}
