import { messageOf } from '../../base/errors.ts';
import { commandHint, type Invocation } from '../../base/invocation.ts';
import { escapeTerminal } from '../../base/terminal.ts';
import { openStoreToRead, storeName } from '../../bot/open-store.ts';
import { loadSetup } from '../../config/load.ts';
import { renderTranscript } from '../../export/render.ts';
import { readTranscript } from '../../export/transcript.ts';
import type { ExportFormat } from '../../router/model/settings.ts';
import { printError } from '../print-error.ts';

export async function exportRoom(invocation: Invocation, room: string, format: ExportFormat): Promise<void> {
  const setup = loadSetup(invocation.env, invocation.configFile);
  const { mask } = setup;
  const store = await openStoreToRead(setup);
  try {
    const transcript = store && (await readTranscript(store.log(room).batches(), mask));
    if (!transcript)
      return fail(
        `There is no room "${room}" in ${storeName(setup)}. ${commandHint(invocation, 'rooms')} lists the ids.`,
      );
    const text = await renderTranscript(transcript, format);
    // A message may hold escape codes, which a terminal would obey.
    process.stdout.write(process.stdout.isTTY ? escapeTerminal(text) : text);
  } catch (error) {
    fail(mask(`Room ${room} cannot be read (${messageOf(error)}). Its data is kept; other rooms are not affected.`));
  } finally {
    await store?.close();
  }
}

function fail(message: string): void {
  printError(message);
  process.exitCode = 1;
}
