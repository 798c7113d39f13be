import { z } from 'zod';
import { messageOf, SetupError } from '../../base/errors.ts';
import { proxyErrorIn } from '../../base/network/proxy-errors.ts';
import { truncateMiddle } from '../../base/truncate.ts';
import { duration } from '../../router/text/format.ts';
import { ForgeError, type ForgeFailure } from '../forge.ts';
import type { Call, Site } from './site.ts';

/** The forge answered with an error, and not for a rate limit. */
export class StatusError extends ForgeError {
  readonly status: number;

  constructor(message: string, failure: ForgeFailure, status: number) {
    super(message, failure);
    this.status = status;
  }
}

/** The result, or undefined if the forge answers with one of these statuses. */
export async function unless<Value>(statuses: number[], work: Promise<Value>): Promise<Value | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof StatusError && statuses.includes(error.status)) return undefined;
    throw error;
  }
}

export function statusError(site: Site, { to }: Call, { status, headers }: Response, reason: string): StatusError {
  const { tokenEnv, tokenPage, rights } = site;
  const host = hostOf(site);
  const said = reason ? `It said: "${reason}".` : `It answered HTTP ${status}.`;
  const error = (kind: 'token' | 'not-found' | 'refused' | 'down', message: string): StatusError =>
    new StatusError(message, { kind }, status);
  if (status === 401)
    return error(
      'token',
      `${host} does not accept the token in ${tokenEnv}: it is wrong, expired or revoked. Make a new one at ${tokenPage}, and put it in the bot's .env.`,
    );
  if (status === 403 && headers.has('x-github-sso'))
    return error(
      'token',
      `The token in ${tokenEnv} is not authorized for the organization's single sign-on. Choose Configure SSO for it at ${tokenPage}.`,
    );
  if (status === 403 && /token|scope|integration|permission/i.test(reason))
    return error(
      'token',
      `The token in ${tokenEnv} may not ${to}. ${said} It needs ${rights}. Change it at ${tokenPage}.`,
    );
  if (status === 404 || status === 410)
    return error(
      'not-found',
      `${host} found nothing when Roomful tried to ${to}. Check that it exists, that \`type\`, \`url\` and \`repository\` under \`forge\` are right, and that the token in ${tokenEnv} may see the repository.`,
    );
  if (status >= 500 || status === 408)
    return error('down', `${host} is down or failing: it answered HTTP ${status}. Try again when it is back.`);
  const fix = status === 403 ? "Check what the token's account may do there" : 'Put that right on the forge';
  return error('refused', `${host} did not let Roomful ${to}. ${said} ${fix}, then try again.`);
}

export function rateLimitError(site: Site, waitMs: number): ForgeError {
  return new ForgeError(
    `The token in ${site.tokenEnv} has reached the rate limit of ${hostOf(site)}. Try again in ${duration(waitMs)}. If this happens often, give Roomful an account of its own.`,
    { kind: 'rate-limit', waitMs },
  );
}

export function unreachableError(site: Site, error: unknown): ForgeError {
  const proxy = proxyErrorIn(error);
  if (proxy || error instanceof SetupError)
    return new ForgeError(proxy ? `${proxy.message}.` : messageOf(error), { kind: 'down' });
  const reason = codeOf(error);
  const fix = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(reason)
    ? "If its certificate is your company's, start Roomful with NODE_EXTRA_CA_CERTS set to the file of its authority."
    : 'Try again when it is back, or correct `url` under `forge`.';
  return new ForgeError(`${hostOf(site)} could not be reached (${reason}). ${fix}`, { kind: 'down' });
}

/** Why `fetch` failed, as in `ECONNREFUSED`. */
export function codeOf(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return cause instanceof Error && 'code' in cause ? String(cause.code) : messageOf(cause);
}

export class TimeoutError extends ForgeError {
  constructor(site: Site, ms: number) {
    super(`${hostOf(site)} gave no answer in ${duration(ms)}. Try again when it is back.`, { kind: 'down' });
  }
}

export function redirectError(site: Site, where: string): ForgeError {
  return new ForgeError(
    `${hostOf(site)} redirects ${where}, and the token goes only to the site in the config. If the site has moved, correct \`url\` under \`forge\`.`,
    { kind: 'refused' },
  );
}

/** A login page or a page for maintenance also ends here, so it may pass by itself. */
export function unreadableError(site: Site, { to }: Call, problem: string): ForgeError {
  return new ForgeError(
    `When Roomful tried to ${to}, ${hostOf(site)} sent an answer that ${problem}. If that lasts, check \`type\` and \`url\` under \`forge\`.`,
    { kind: 'down' },
  );
}

const errorBody = z.object({
  message: z.string().optional(),
  errors: z
    .array(
      z.union([
        z.string(),
        z.object({ message: z.string().optional(), field: z.string().optional(), code: z.string().optional() }),
      ]),
    )
    .nullish(),
});

/** The forge's own words for an error, on one line. */
export function reasonIn(body: string, { token }: Site): string {
  const { message, errors } = errorBody.safeParse(parseJson(body)).data ?? {};
  const details = (errors ?? []).map((each) =>
    typeof each === 'string' ? each : (each.message ?? [each.field, each.code].join(' ')),
  );
  const words = [message, ...details].filter(Boolean).join(': ');
  const line = words.replaceAll(token, '[secret]').replace(/[\s\p{C}]+/gu, ' ');
  return truncateMiddle(line.trim(), 400).replace(/\.$/, '');
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function hostOf({ url }: Site): string {
  return new URL(url).host;
}
