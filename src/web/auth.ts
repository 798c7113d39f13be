import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import { Hono, type MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { SignIn, SignIns } from './sign-ins.ts';

declare module 'hono' {
  interface ContextVariableMap {
    /** Absent for a caller on the socket, or with the token itself. */
    signIn?: SignIn;
  }
}

/** What a request on the TCP port has to match. */
export interface PortAuth {
  token: string;
  signIns: SignIns;
  host: string;
  origins: string[];
}

/** Refuses other sites' pages, including a site whose name has been pointed at this address. */
export function requireSameSite({ host, origins }: PortAuth): MiddlewareHandler {
  const names = ['localhost', host.toLowerCase(), ...origins.map((origin) => new URL(origin).hostname)];
  return (c, next) => {
    const hostHeader = c.req.header('host')?.toLowerCase() ?? '';
    const name = hostHeader.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1');
    if (!isIP(name) && !names.includes(name))
      refuse(403, 'That host name is not known here. List its address under web.origins.');
    const origin = c.req.header('origin');
    if (origin !== undefined && origin !== `http://${hostHeader}` && !origins.includes(origin))
      refuse(403, 'Requests from that origin are refused. List it under web.origins.');
    return next();
  };
}

/** Requires the token or a sign-in key. Not as a cookie, which a browser also sends to every other port of the host. */
export function requireToken({ token, signIns }: PortAuth): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return (c, next) => {
    // A browser's EventSource cannot set a header.
    const inQuery = c.req.method === 'GET' && c.req.path.endsWith('/events') ? c.req.query('token') : undefined;
    const given = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? inQuery ?? '';
    c.set('signIn', signIns.find(given));
    if (c.get('signIn') || timingSafeEqual(digest(given), digest(token))) return next();
    c.header('WWW-Authenticate', 'Bearer');
    return refuse(401, 'The token is missing or wrong. Send it as "Authorization: Bearer TOKEN".');
  };
}

/** For a caller that has passed `requireToken`. A key cannot make another, which would outlast its sign-out. */
export function signInRoutes({ signIns }: PortAuth): Hono {
  return new Hono()
    .post('/sign-in', (c) => c.json({ key: c.get('signIn')?.key ?? signIns.begin() }))
    .post('/sign-out', (c) => {
      const signIn = c.get('signIn');
      if (!signIn)
        refuse(400, 'The token itself cannot be signed out. Send the key of a sign-in, or change the token.');
      signIns.end(signIn.key);
      return c.json({});
    });
}

export function refuse(status: ContentfulStatusCode, message: string): never {
  throw new HTTPException(status, { message });
}
