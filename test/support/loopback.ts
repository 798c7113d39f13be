import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

export type Certificate = ReturnType<typeof makeCertificate>;

/** A self-signed certificate for 127.0.0.1. A program trusts it if `NODE_EXTRA_CA_CERTS` names its `file`. */
export function makeCertificate(folder: string) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  // Node reads certificates but makes none, so this spells out the fields of RFC 5280, section 4.1.
  const algorithm = sequence(oid(ECDSA_WITH_SHA256));
  const name = sequence(der(0x31, sequence(oid(COMMON_NAME), der(0x0c, Buffer.from('roomful-test')))));
  const address = sequence(oid(SUBJECT_ALT_NAME), der(0x04, sequence(der(0x87, [127, 0, 0, 1]))));
  const [version, serial] = [der(0xa0, der(0x02, [2])), der(0x02, [1])];
  const validity = sequence(...['000101000000Z', '491231000000Z'].map((time) => der(0x17, Buffer.from(time))));
  const spki = publicKey.export({ type: 'spki', format: 'der' });
  const fields = sequence(version, serial, algorithm, name, validity, name, spki, der(0xa3, sequence(address)));
  const signature = der(0x03, [0], sign('sha256', fields, privateKey));
  const cert = new X509Certificate(sequence(fields, algorithm, signature)).toString();
  const file = join(folder, 'cert.pem');
  writeFileSync(file, cert);
  return { file, cert, key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
}

const [ECDSA_WITH_SHA256, COMMON_NAME, SUBJECT_ALT_NAME] = ['2a8648ce3d040302', '550403', '551d11'];
const oid = (hex: string) => der(0x06, Buffer.from(hex, 'hex'));
const sequence = (...parts: Buffer[]) => der(0x30, ...parts);

function der(tag: number, ...parts: (Buffer | number[])[]) {
  const content = parts.flatMap((part) => [...part]);
  const { length } = content;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.from([tag, ...size, ...content]);
}

/** Starts an HTTP server on a free port of loopback, with TLS if it is given a certificate. */
export async function listen(tls?: Certificate) {
  const server = tls ? createTlsServer({ cert: tls.cert, key: tls.key }) : createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, origin: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** `buffer` of node:stream/consumers goes by way of a Blob, which costs more than all else that a fake does. */
export async function readBody(request: IncomingMessage) {
  const chunks: Buffer[] = [];
  request.on('data', (chunk) => chunks.push(chunk));
  await once(request, 'end');
  return Buffer.concat(chunks);
}
