import { privateKeysIn, type Span } from './private-keys.ts';
import { isSecretName, secretsIn, type Variables } from './variables.ts';

/** `secrets` are the values that it hides, beside what it knows by its shape. */
export type Mask = ((text: string) => string) & { secrets?: ReturnType<typeof secretsIn> };

const HIDDEN = '[secret]';
const NOTE = `masked as ${HIDDEN}. The true text is what will be used.`;
/** A mask can give the text beside it the boundary that a shape needs. */
const MAX_PASSES = 4;

// An agent can write any shape. So none holds a character that a shell acts on, and a mask stands for part of one word.
const TOKEN_SHAPES = new RegExp(
  `(?:\\b|(?<=\\\\[nrt]))(?:${[
    /(?:xox[abeprs]|xapp)-[\w-]{10,}/,
    /sk-(?:ant|proj|svcacct)-[\w-]{16,}/,
    /sk-[A-Za-z0-9]{32,}/,
    /(?:gh[opsur]|github_pat)_\w{20,}/,
    /AIza[\w-]{35,}/,
    /roomful_[\da-f]{48}\w*/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  ]
    .map((shape) => shape.source)
    .join('|')})`,
  'g',
);
/** From the scheme to the last `@` before the path. An image's digest is no host, and a control code means binary data. */
const URL_LOGIN = /(:\\?\/\\?\/[^\s\p{Cc}/?#:[]*:)([^\s\p{Cc}/?#"'`<>]+@)(?!sha\d+:)|([?&]password=)(?!=)([^\s&]+)/gu;
/** A database's password is often pasted in as it was generated, though a URL may not hold `/` or `#` there. */
const DATABASE_LOGIN =
  /((?:postgres(?:ql)?|mysql|mariadb|rediss?|mongodb|amqps?)(?:\+\w{1,20})?:\/\/[^\s/?#:[]*:)(?!\d+[/#])([\w+/=#!-]+)@/g;
const PLAIN_START = /^[\p{L}\p{N}_.~%+=!*^:@-]*/u;
/** The name before a value, as in `NAME=`, `"name": "`, `name is `, `<name>`, `--name ` and a table's `| NAME | `. */
const NAME_BEFORE = new RegExp(
  [
    /([\w-]+)(?:[\\"'`*\]]*[ \t]*(?::|:?=[=>]?|\b(?:is|was)(?: set to|:)?)\**(?:[ \t]|⟨tab⟩)*| (?=\W))[\\"'`*]*$/,
    /<([\w-]+)>$|(?:--|\bENV )([\w-]+) $/,
    /\| [`*]*([\w-]+)[`*]* \| [`*]*$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
/** Where a password has no name before it. */
const LOGIN_BEFORE =
  /(?:Bearer|IDENTIFIED BY|\bAUTH|requirepass|sshpass -p|redis-cli .*-a) ["']?$|(?:mysql|mariadb).* -p["']?$|(?: -u|--user)[ =]["']?[\w.@-]+:$|\bPwd=$/;
/** How much of a secret must end a text to count as one that was cut off. */
const SHORTEST_START = { phrase: 8, word: 16 };

/**
 * Hides the secrets in these environments, passwords in URLs, private keys and anything shaped like a well-known token.
 * It takes time in proportion to the text, and masking twice changes nothing more.
 */
export function createMask(environments: Variables[]): Mask {
  const { unique, common } = secretsIn(environments);
  const spansIn = (text: string): Span[] => [
    ...unique.flatMap((secret) => [...occurrencesOf(secret, text), ...partialAtEnd(secret, text)]),
    ...common.flatMap((secret) => occurrencesOf(secret, text).filter((span) => isUsedAsPassword(text, span))),
    ...Array.from(text.matchAll(TOKEN_SHAPES), ({ 0: token, index }): Span => [index, index + token.length]),
    ...urlPasswordsIn(text),
    ...Array.from(
      text.matchAll(DATABASE_LOGIN),
      ({ 0: all, 1: user = '', index }): Span => [index + user.length, index + all.length - 1],
    ),
    ...privateKeysIn(text),
  ];
  const mask: Mask = (text) => {
    let masked = text;
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const next = hide(masked, spansIn(masked));
      if (next === masked) break;
      masked = next;
    }
    return masked;
  };
  return Object.assign(mask, { secrets: { unique, common } });
}

/** Serializes a value, masking each string before JSON escapes it. A question says how many parts were masked. */
export function maskedJson(value: unknown, mask: Mask): string {
  return JSON.stringify(value, (_, each: unknown) => {
    if (typeof each === 'string') return mask(each);
    return isQuestion(each) ? maskQuestion(each, mask) : each;
  });
}

interface Question {
  text: string;
  code?: string;
}

/** Masks a question and notes how many parts are masked. It counts in the result, to include a worker's masks. */
export function maskQuestion<Shape extends Question>(question: Shape, mask: Mask): Shape {
  const [text, code] = [mask(question.text), question.code && mask(question.code)];
  const count = text.endsWith(NOTE) ? 0 : `${text}\n${code}`.split(HIDDEN).length - 1;
  const note = count > 0 ? `\n${count === 1 ? '1 part is' : `${count} parts are`} ${NOTE}` : '';
  return { ...question, text: text + note, ...(code && { code }) };
}

function isQuestion(value: unknown): value is Question {
  if (typeof value !== 'object' || value === null) return false;
  return 'kind' in value && value.kind === 'question' && 'text' in value && typeof value.text === 'string';
}

function hide(text: string, spans: Span[]): string {
  let [masked, done] = ['', 0];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= done) masked += text.slice(done, start) + HIDDEN;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

function occurrencesOf(secret: string, text: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
    spans.push([at, at + secret.length]);
  return spans;
}

/** Finds a secret cut off by the text's end. A key's first line is no secret, and the others are found by shape. */
function partialAtEnd(secret: string, text: string): Span[] {
  if (secret.includes('-----BEGIN')) return [];
  const opening = openingOf(secret);
  for (let at = text.indexOf(opening, text.length - secret.length); at >= 0; at = text.indexOf(opening, at + 1))
    if (secret.startsWith(text.slice(at))) return [[at, text.length]];
  return [];
}

/** The least of a secret that a text must hold for any of it to be masked. */
export function openingOf(secret: string): string {
  const firstWord = secret.search(/\s/) + 1 || secret.length;
  return secret.slice(0, Math.min(SHORTEST_START.word, Math.max(SHORTEST_START.phrase, firstWord)));
}

function isUsedAsPassword(text: string, [start, end]: Span): boolean {
  if (/^(?:[\w/-]|[.:][\w/])/.test(text.slice(end, end + 2))) return false;
  const before = text.slice(Math.max(0, start - 60), start);
  if (text[end] === '@' && /\/\/[^\s/:]*:$/.test(before)) return true;
  const [, ...names] = (/[=:>"'`* \t⟩]$/.test(before) && NAME_BEFORE.exec(before)) || [];
  // In most files, a bare `key` is a map's.
  return LOGIN_BEFORE.test(before) || (names[0] !== 'key' && isSecretName(names.join('')));
}

/** A password is masked only up to a character such as `$` or `;`, since what follows that may run. */
function urlPasswordsIn(text: string): Span[] {
  return [...text.matchAll(URL_LOGIN)].flatMap(({ 1: user, 2: login, 3: key, 4: value, index }): Span[] => {
    const plain = PLAIN_START.exec(login ?? value ?? '')?.[0] ?? '';
    const isWhole = login !== undefined && plain.includes('@');
    const password = isWhole ? plain.slice(0, plain.lastIndexOf('@')) : plain;
    const isPort = login !== undefined && !isWhole && /^\d+$/.test(password);
    const start = index + (user ?? key ?? '').length;
    return isPort || /^(?:%[sv]?)?$/.test(password) ? [] : [[start, start + password.length]];
  });
}
