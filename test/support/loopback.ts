import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

export type Certificate = ReturnType<typeof makeCertificate>;

/** A self-signed certificate for 127.0.0.1. A program trusts it if `NODE_EXTRA_CA_CERTS` names its `file`. */
export function makeCertificate(folder: string) {
  const [file, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=roomful-test';
  const more = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', file, '-keyout', keyFile];
  execFileSync('openssl', [...args.split(' '), ...more], { stdio: 'ignore' });
  return { file, cert: readFileSync(file), key: readFileSync(keyFile) };
}

/** Starts an HTTP server on a free port of loopback, with TLS if it is given a certificate. */
export async function listen(tls?: Certificate) {
  const server = tls ? createTlsServer({ cert: tls.cert, key: tls.key }) : createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, origin: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
