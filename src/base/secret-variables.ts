export type Variables = Readonly<Record<string, string | undefined>>;

export interface Secrets {
  /** Values that mean nothing else, and so are masked wherever they stand. */
  unique: string[];
  /** Short values and ordinary words, such as `postgres`. They are masked only where they stand as a password. */
  common: string[];
}

const SECRET_NAME = /TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:\b|_)(?:KEY|PASS)\b|_PWD\b/i;
/** These say where a secret is or how it is used. */
const ABOUT_A_SECRET = /(?:FILE|PATH|DIR|NAME|TYPE|HELPER|HOST|REGION|TTL|EXPIRY|TIMEOUT|LIMIT|LENGTH)$/i;
const ADDRESS_NAME = /_(?:URL|URI|ENDPOINT)$/i;
/** Base64 can start with a slash too, but has capitals and no dot. */
const PATH = /^(?=.+\/)(?:~|\.{0,2})\/(?:[a-z\d_-]+\/[a-z\d_/-]+|[\w/-]*\.[\w./-]+)$/;
const SWITCH = /^(?:true|false|none|null|auto)$/i;
/** More lenient than in other text, as no agent wrote this. Digits and a slash after the colon are a port. */
const URL_PASSWORD = /:\/\/[^\s/:]*:(?!\d+[/?#,])((?:(?!:\/\/)\S){1,500})@/g;
const SHORTEST = { unique: 8, common: 4, part: 20 };

export function secretsIn(environments: Variables[]): Secrets {
  const values = environments
    .flatMap((environment) => Object.entries(environment))
    .flatMap(([name, value = '']) => [...urlPasswords(value), ...secretParts(name, value.trim())])
    // Logs are JSON, where a secret with a quote or a backslash is spelt differently.
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
  const distinct = [...new Set(values)].filter(({ length }) => length >= SHORTEST.common);
  return { unique: distinct.filter((value) => !isCommon(value)), common: distinct.filter(isCommon) };
}

export function namesSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name);
}

function secretParts(name: string, value: string): string[] {
  if (!namesSecret(name) || PATH.test(value) || SWITCH.test(value)) return [];
  if (/TOKENS|MAX|COUNT|BUDGET/i.test(name) && /^\d+$/.test(value)) return [];
  // A webhook's address holds its secret.
  if (ADDRESS_NAME.test(name) && value.includes('://')) return longWords(value, /[^\w%]+/);
  // A diff or an indented block puts other text between the lines.
  return [value, ...(value.includes('\n') ? longWords(value, /[\r\n]+/) : [])];
}

function longWords(value: string, between: RegExp): string[] {
  return value.split(between).filter((word) => word.length >= SHORTEST.part && /\d/.test(word) && !/\s/.test(word));
}

function urlPasswords(value: string): string[] {
  return [...value.matchAll(URL_PASSWORD)].flatMap(([, password = '']) => {
    try {
      return [password, decodeURIComponent(password)];
    } catch {
      return [password];
    }
  });
}

/** With no dictionary at hand, a word is a few letters that can be spoken. */
function isCommon(value: string): boolean {
  const isWord = /^(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/.test(value) && !/[^aeiouy]{5}/i.test(value);
  return isWord || value.length < SHORTEST.unique;
}
