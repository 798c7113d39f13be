import { renderTranscript } from '../../export/render.ts';
import { readTranscript } from '../../export/transcript.ts';
import type { FileRef, RoomState } from '../../router/state.ts';
import { hostOf } from '../host-lookup.ts';
import type { Services } from '../services.ts';

/** Reads a file that a room posts. Resolves to nothing if the host keeps no files, or the room has no log. */
export async function readFileContent(
  services: Services,
  state: RoomState,
  source: FileRef['source'],
): Promise<Uint8Array | undefined> {
  if ('text' in source) return Buffer.from(source.text);
  if ('copy' in source) return hostOf(services, state).files?.read(state.id, source.copy);
  const transcript = await readTranscript(services.store.log(state.id).batches(), services.mask);
  return transcript && Buffer.from(await renderTranscript(transcript, source.transcript));
}
