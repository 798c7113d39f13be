import { isUtf8 } from 'node:buffer';
import type { Mask } from './mask.ts';

/** Masks a file. Latin-1 maps bytes to characters one to one, so any file with no secret in it is unchanged. */
export function maskBytes(content: Uint8Array, mask: Mask): Buffer<ArrayBuffer> {
  const encoding = isUtf8(content) ? 'utf8' : 'latin1';
  return Buffer.from(mask(Buffer.from(content).toString(encoding)), encoding);
}
