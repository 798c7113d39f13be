export type Variables = Readonly<Record<string, string | undefined>>;

interface Secrets {
  /** Values that mean nothing else, and so are masked wherever they stand. */
  unique: string[];
  /** Short values and ordinary words, such as `postgres`. They are masked only where they stand as a password. */
  common: string[];
}

const SECRET_NAME = /TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:\b|_)(?:KEY|PASS)\b|_PWD\b/i;
/** Names that say where a secret is or how it is used. */
const ABOUT_A_SECRET =
  /(?:[_-]|TOKEN|SECRET|PASSWORD|CREDENTIALS?|KEY)(?:FILE|USER)?(?:FILE|PATH|DIR|NAME|TYPE|HELPER|HOST|REGION|TTL|EXPIRY|TIMEOUT|LIMIT|LENGTH)$/i;
const AMOUNT_NAME = /TOKENS|(?:^|_)(?:MAX|COUNT|BUDGET)(?:_|$)/i;
/** The value of such a variable is no secret, even where it also serves as a password. */
const PUBLIC_NAME = /(?:USER|NAME|_DB|DATABASE|HOST)$/i;
const WORDS = /^[A-Z]?[a-z]{1,14}(?:[_-][a-z]{1,14}){0,3}$/;
const ADDRESS_NAME = /_(?:URL|URI|ENDPOINT)$/i;
/** Base64 can start with a slash too, but has capitals and no dot. */
const PATH = /^(?=.+\/)(?:~|\.{0,2})\/(?:[a-z\d_-]+\/[a-z\d_/-]+|[\w/-]*\.[\w./-]+)$/;
const SWITCH = /^(?:true|false|none|null|auto)$/i;
/** More lenient than in other text, as no agent wrote this. Digits and a slash after the colon are a port. */
const URL_PASSWORD = /:\/\/[^\s/:]*:(?!\d+[/?#,])((?:(?!:\/\/)\S){1,500})@/g;
const SHORTEST = { unique: 8, common: 4, part: 20, uniqueWord: 12 };

export function secretsIn(environments: Variables[]): Secrets {
  const variables = environments.flatMap((environment) => Object.entries(environment));
  const names = new Set(variables.flatMap(([name, value = '']) => publicNames(name, value)));
  const isCommon = (value: string): boolean =>
    value.length < SHORTEST.unique || isWord(value) || (names.has(value.toLowerCase()) && WORDS.test(value));
  const values = variables
    .flatMap(([name, value = '']) => [
      ...urlPasswords(value),
      ...proxyPasswords(name, value.trim()),
      ...secretParts(name, value.trim()),
      ...headerSecrets(name, value),
    ])
    // Logs are JSON, where a secret with a quote or a backslash is spelt differently.
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
  const distinct = [...new Set(values)].filter(({ length }) => length >= SHORTEST.common);
  return { unique: distinct.filter((value) => !isCommon(value)), common: distinct.filter(isCommon) };
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name);
}

function secretParts(name: string, value: string): string[] {
  if (!isSecretName(name) || PATH.test(value) || SWITCH.test(value)) return [];
  if (AMOUNT_NAME.test(name) && /^\d+$/.test(value)) return [];
  // A webhook's address holds its secret.
  if (ADDRESS_NAME.test(name) && value.includes('://')) return randomParts(value);
  // A diff or an indented block puts other text between the lines.
  return [value, ...(value.includes('\n') ? longLines(value) : [])];
}

/** The keys in a list of `Name: value` headers, as in `ANTHROPIC_CUSTOM_HEADERS`. */
function headerSecrets(name: string, value: string): string[] {
  if (!name.endsWith('_HEADERS')) return [];
  const headers = [...value.matchAll(/([\w-]+) *[:=] *(?:(?:Bearer|Basic) +)?([^\s,]+)/gi)];
  return headers.flatMap(([, header = '', secret = '']) =>
    /auth/i.test(header) || isSecretName(header) ? secret : [],
  );
}

function longLines(value: string): string[] {
  return value.split(/[\r\n]+/).filter((line) => line.length >= SHORTEST.part && /\d/.test(line) && !/\s/.test(line));
}

function randomParts(address: string): string[] {
  const parts = address.replace(/^.*?:\/\/[^/?#]*/, '').split(/[^\w%-]+/);
  return parts.filter((part) => part.length >= SHORTEST.unique && /[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]|\d{12}/.test(part));
}

/** What a variable calls a service, an account or a database. A password for development often repeats one. */
function publicNames(name: string, value: string): string[] {
  const inAddress = value.includes('://') ? value.replace(URL_PASSWORD, (all) => all.replace(/(?<=.):.*/, '@')) : '';
  return [...name.toLowerCase().split('_'), PUBLIC_NAME.test(name) ? value : '', ...inAddress.split(/[:/@?]/)];
}

function urlPasswords(value: string): string[] {
  return [...value.matchAll(URL_PASSWORD)].flatMap(([, password = '']) => [password, decoded(password)]);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A proxy's address may lack its scheme, and `curl -v` prints its login in Base64. */
function proxyPasswords(name: string, value: string): string[] {
  const login = /_PROXY$/i.test(name) && /^(?:\w+:\/\/)?([^:]*):(?!\/\/)(.+)@/.exec(value);
  if (!login) return [];
  const [, user = '', password = ''] = login;
  const bytes = new TextEncoder().encode(`${decoded(user)}:${decoded(password)}`.slice(0, 1000));
  return [password, decoded(password), btoa(String.fromCharCode(...bytes))];
}

/** With no dictionary at hand, a word is a few letters of one case that can be spoken. */
function isWord(value: string): boolean {
  return value.length < SHORTEST.uniqueWord && /^(?:[a-z]+|[A-Z]+)$/.test(value) && !/[^aeiouy]{5}/i.test(value);
}
