import { createHash } from 'node:crypto';

/** Lines shaped like a private key's, the same for each seed. They are no key. */
export function keyLines(seed: string | number = 0, bytes = 1217, width = 64): string[] {
  const content = createHash('shake256', { outputLength: bytes }).update(String(seed)).digest('base64');
  return content.match(new RegExp(`.{1,${width}}`, 'g'));
}

export const BEGIN = '-----BEGIN PRIVATE KEY-----';
export const END = '-----END PRIVATE KEY-----';

export function pem(lines = keyLines(), label = 'PRIVATE KEY'): string {
  return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`].join('\n');
}
