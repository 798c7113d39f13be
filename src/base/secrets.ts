export type Mask = (text: string) => string;

const HIDDEN = '[secret]';
const SECRET_NAME = /TOKEN|SECRET|PASSW|CREDENTIAL|(?:^|_)KEY$|APIKEY/i;
/** Hiding a shorter value would garble ordinary words. */
const SHORTEST_SECRET = 8;

const TOKEN_SHAPES = new RegExp(
  [
    /\b(?:xox[abeprs]|xapp)-[\w-]{10,}/,
    /\bsk-(?:ant|proj|svcacct)-[\w-]{16,}/,
    /\bsk-[A-Za-z0-9]{32,}/,
    /\b(?:gh[opsur]|github_pat)_\w{20,}/,
    /\bAIza[\w-]{35}/,
    /\broomful_[\da-f]{48}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);

/** Hides the values of secret-looking variables in these environments, and anything shaped like a well-known token. */
export function createMask(environments: Readonly<Record<string, string | undefined>>[]): Mask {
  const secrets = environments
    .flatMap((environment) => Object.entries(environment))
    .flatMap(([name, value = '']) => (SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? [value] : []))
    // Logs are JSON, where a secret with a quote or a backslash is spelt differently.
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  const distinct = [...new Set(secrets)];
  return (text) =>
    distinct.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text).replace(TOKEN_SHAPES, HIDDEN);
}

/** Each string is masked by itself: in JSON's spelling, "\n" before a token would hide its shape. */
export function maskedJson(value: unknown, mask: Mask): string {
  return JSON.stringify(value, (_, each: unknown) => (typeof each === 'string' ? mask(each) : each));
}
