import { isUtf8 } from 'node:buffer';
import type { Mask } from './mask.ts';

/** Latin-1 maps bytes to characters one to one, so a file with no secret in it is unchanged, whatever it is. */
export function maskBytes(content: Uint8Array, mask: Mask): Buffer<ArrayBuffer> {
  const encoding = isUtf8(content) ? 'utf8' : 'latin1';
  return Buffer.from(mask(Buffer.from(content).toString(encoding)), encoding);
}
