import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createMask } from '../../../src/base/secrets/mask.ts';
import { showInvisible } from '../../../src/router/text/invisible-characters.ts';
import { BEGIN, END, keyLines, pem } from '../../support/private-keys.ts';

const mask = createMask([{ DB_PASSWORD: 'pa"ss\\word!', OPENAI_API_KEY: 'short', EDITOR: 'a-long-editor' }]);

test('the value of a secret-looking variable is hidden, also as JSON spells it', () => {
  expect(mask('a pa"ss\\word! b')).toBe('a [secret] b');
  expect(mask(JSON.stringify({ text: 'pa"ss\\word!' }))).toBe('{"text":"[secret]"}');
});

test.each([
  `xoxb-${'1'.repeat(12)}-dummy`,
  `sk-ant-${'a'.repeat(20)}`,
  `ghp_${'a'.repeat(36)}`,
  `-----BEGIN RSA PRIVATE KEY-----\nZHVtbXk=\n-----END RSA PRIVATE KEY-----`,
])('a token of a well-known shape is hidden without being configured: %s', (token) => {
  expect(mask(`(${token})`)).toBe('([secret])');
});

test('ordinary words are left alone', () => {
  const text = 'A short task-runner for a-long-editor, with sk-learn';
  expect(mask(text)).toBe(text);
});

const LINES = keyLines();
const KEY = pem(LINES);
const each = (margin: string, text: string, end = '') => text.replace(/^.*$/gm, (line) => margin + line + end);
const leaked = (text: string, lines = LINES) => lines.filter((line) => text.includes(line.slice(0, 12)));

describe('a private key', () => {
  test.each(
    Object.entries({
      deleted: `@@ -1,28 +0,0 @@\n${each('-', KEY)}`,
      added: `@@ -0,0 +1,28 @@\n${each('+', KEY)}`,
      'replaced between its first and last line': ` ${BEGIN}\n${each('-', LINES.join('\n'))}\n${each('+', LINES.toReversed().join('\n'))}\n ${END}`,
      'in the middle of a hunk': `@@ -5,7 +5,6 @@ ${LINES[2]}\n ${LINES[3]}\n ${LINES[4]}\n-${LINES[5]}\n+${LINES[6]}\n ${LINES[7]}`,
      'in the middle of an indented hunk': `@@ -5,7 +5,6 @@ tls:\n${each('     ', LINES.slice(3, 9).join('\n'))}`,
      'around a line that was put into it': `@@ -5,2 +5,3 @@\n ${LINES[3]}\n+some words\n ${LINES[4]}`,
      'in the text that an edit replaces': `@@ -1,1 +1,1 @@\n-${LINES[3]}\n+${LINES[4]}`,
      'at its tail in a hunk': `@@ -26,3 +26,4 @@ ${LINES.at(-3)}\n ${LINES.at(-2)}\n ${LINES.at(-1)}\n ${END}\n+more`,
      "in a later hunk's heading": `@@ -40,3 +40,4 @@ ${LINES.at(-1)}\n \n+ more`,
      'at its tail': `${LINES.slice(-4).join('\n')}\n${END}`,
      'in YAML': `key: |\n${each('    ', KEY)}\nnext: 1`,
      'in JSON': JSON.stringify({ private_key: `${KEY}\n` }),
      'in JSON twice': JSON.stringify(JSON.stringify({ private_key: KEY })),
      'in JSON with escaped slashes': JSON.stringify(KEY).replaceAll('/', '\\/'),
      'in joined strings': each('  "', KEY, '\\n" +'),
      'in calls': each('pem.append("', KEY, '\\n");'),
      'in HTML': KEY.replaceAll('\n', '<br>'),
      'in a quotation': each('> ', KEY),
      'in comments': each('// ', KEY),
      'in the output of grep': KEY.split('\n')
        .map((line, n) => `key.pem:${n}:${line}`)
        .join('\n'),
      'written by echo': each('echo "', KEY, '" >> key.pem'),
      'with CRLF': KEY.replaceAll('\n', '\r\n'),
      'with CRLF in a request': showInvisible(each('+', KEY, '\r')),
      'on one line': KEY.replaceAll('\n', ' '),
      'with no breaks': KEY.replaceAll('\n', ''),
      encrypted: pem([
        'Proc-Type: 4,ENCRYPTED',
        'DEK-Info: AES-128-CBC,0A1B2C3D4E5F60710A1B2C3D4E5F6071',
        '',
        ...LINES,
      ]),
      "of PGP's": pem(['Version: GnuPG v2', 'Comment: mine', '', ...LINES, '=Ab3d'], 'PGP PRIVATE KEY BLOCK'),
      'cut off': KEY.slice(0, 310),
    }),
  )('is masked %s', (_, text) => {
    expect(leaked(text)).not.toEqual([]);
    expect(leaked(mask(text))).toEqual([]);
    expect(mask(mask(text))).toBe(mask(text));
  });

  test('is masked whatever its length and width', () => {
    for (let seed = 0; seed < 300; seed++) {
      const lines = keyLines(seed, 48 + seed, seed % 2 ? 64 : 70);
      const long = lines.filter(({ length }) => length >= 12);
      expect(leaked(mask(each('-', pem(lines, 'OPENSSH PRIVATE KEY'))), long)).toEqual([]);
    }
  });

  test("is masked as Node writes it, and a diff's marks stay", () => {
    const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
    expect(mask(`before\n${String(key)}after`)).toBe('before\n[secret]\nafter');
    expect(mask(each('+', KEY))).toBe(`+${BEGIN}\n+[secret]\n+${END}`);
  });

  test.each([
    `ls # ${BEGIN}\ntouch second\ngit push origin main`,
    `A key starts with ${BEGIN} and then comes base64, as in commit ${'3f2a'.repeat(10)}`,
    `ls # ${BEGIN}\ntouch second\n# ${END}`,
    ...['reboot', 'halt', 'bin/deployProd', 'PATH=', `${'/'.repeat(53)}sbin/reboot`].map((word) => pem([word])),
    pem(LINES, 'CERTIFICATE'),
    `@@ -20,4 +20,4 @@\n ${LINES[0]}\n -----END CERTIFICATE-----`,
    `@@ -0,0 +1,26 @@\n${each('+', LINES.join('\n'))}`,
    `@@ -4,1 +4,1 @@ someLongFunctionName\n-${'3f2a'.repeat(16)}\n+${'4e1b'.repeat(16)}`,
  ])('is not seen in %j', (text) => {
    expect(mask(text)).toBe(text);
  });

  test('hides no command among its lines, and no line behind a comment', () => {
    expect(mask(pem([LINES[0], 'powerOFF', 'rm x']))).toBe(pem(['[secret]', 'powerOFF', 'rm x']));
    expect(mask(`ls # ${KEY}`)).toBe(`ls # ${pem(['[secret]'])}`);
  });
});

test.each([
  ['DATABASE_URL=postgres://app:hunter2@db/shop', 'DATABASE_URL=postgres://app:[secret]@db/shop'],
  ['redis://:p%40ss!w@cache:6379', 'redis://:[secret]@cache:6379'],
  ['"https://me@x.test:p@ss@git.test/a@b"', '"https://me@x.test:[secret]@git.test/a@b"'],
  ['jdbc:mysql://db/shop?user=a&password=hunter2&ssl=1', 'jdbc:mysql://db/shop?user=a&password=[secret]&ssl=1'],
  ['postgres://app:ab/cd+e#f=@db/shop', 'postgres://app:[secret]@db/shop'],
  ['redis://cache:6379/0#me@x redis://:%(pw)s@cache if(a&&password===b)'],
  ['\xff://\x01a:b\x02@ in a picture'],
  ['curl http://a:b;reboot;@x.test', 'curl http://a:[secret];reboot;@x.test'],
  ['curl http://a:b$HOME@x.test', 'curl http://a:[secret]$HOME@x.test'],
  ['curl http://a:b@one.test;@two.test', 'curl http://a:[secret]@one.test;@two.test'],
  ['postgres://app:$PASSWORD@db http://a:$(id)@x.test postgres://%s:%s@%s'],
  ['http://one.test:4873/@scope/name http://one.test:80\\@two.test docker://alpine:3.19@sha256:0a ssh://git@x.test:22'],
])('in %s only a password is masked', (text, masked = text) => {
  expect(mask(text)).toBe(masked);
});

describe('of the variables', () => {
  const known = createMask([
    {
      POSTGRES_PASSWORD: 'postgres',
      DATABASE_URL: 'postgres://app:s3cr%24t-9000@db/shop',
      SIGNING_SECRET: 'correct horse battery',
      TOKEN_URL: 'https://auth.test/oauth/token',
      SECRET_HOOK_URL: 'https://hooks.test/services/a1b2c3d4e5f6g7h8i9j0k1',
      DB_PASSWORD_FILE: 'secrets/db-password',
      GOOGLE_APPLICATION_CREDENTIALS: '/etc/shop/google.json',
      MAX_TOKENS: '10000000',
    },
  ]);

  test.each([
    ['POSTGRES_PASSWORD=postgres psql -U postgres', 'POSTGRES_PASSWORD=[secret] psql -U postgres'],
    ['{"user": "postgres", "password": "postgres"}', '{"user": "postgres", "password": "[secret]"}'],
    ['postgres://postgres:postgres@postgres/postgres', 'postgres://postgres:[secret]@postgres/postgres'],
    ['--password postgres, so the password is postgres.', '--password [secret], so the password is [secret].'],
    ['It is s3cr$t-9000 or s3cr%24t-9000', 'It is [secret] or [secret]'],
    ['https://hooks.test/services/a1b2c3d4e5f6g7h8i9j0k1', 'https://hooks.test/services/[secret]'],
    ['So far: correct horse ', 'So far: [secret]'],
    ['secretKeyRef: { secretName: postgres, key: postgres }'],
    ['echo $PASSWORD | postgres; PGPASSWORD=$DB_PASSWORD postgres; PGPASSWORD="" postgres'],
    ['docker restart postgres # image: postgres:16, a correct answer'],
    ['https://auth.test/oauth/token secrets/db-password /etc/shop/google.json 10000000'],
  ])('only secrets are masked in %s', (text, masked = text) => {
    expect(known(text)).toBe(masked);
  });

  test.each([
    'mysql -uroot -p%',
    'curl -u admin:% x.test',
    '<password>%</password>',
    'password  = "%"',
    'password:\t%',
    'config["password"] == "%"',
    'The password is **%**',
    'DB_PASSWORD is set to `%`',
    '| `DB_PASSWORD` | % |',
    'ENV DB_PASSWORD %',
    "IDENTIFIED BY '%'",
    'Uid=sa;Pwd=%;',
  ])('a word stands as a password in %s', (text) => {
    expect(known(text.replace('%', 'postgres'))).toBe(text.replace('%', '[secret]'));
  });

  test.each([
    ['DB_PASSWORD', 'correcthorse'],
    ['ACCOUNT_PASSWORD', '83749201'],
    ['API_TOKEN_LOCALHOST', 'a1b2c3d4e5f6'],
    ['HOOK_SECRET_URL', 'a1b2c3d4e5f6', 'https://hooks.test/in?t='],
    ['HOOK_SECRET_URL', 'abcDEFghiJKLmno', 'https://hooks.test/'],
  ])('%s is masked wherever %s stands', (name, secret, before = '') => {
    expect(createMask([{ [name]: before + secret }])(`It is ${secret}.`)).toBe('It is [secret].');
  });

  test.each([
    [{ DATABASE_URL: 'postgres://my_store:my_store@db/shop' }, 'my_store'],
    [{ DATABASE_URL: 'postgres://app:shop_dev@db/shop_dev' }, 'shop_dev'],
    [{ POSTGRES_USER: 'shop-admin', POSTGRES_PASSWORD: 'shop-admin' }, 'shop-admin'],
    [{ ELASTICSEARCH_PASSWORD: 'elasticsearch' }, 'elasticsearch'],
  ])('the password in %j is also a name, and stays as one', (variables, name) => {
    expect(createMask([variables])(`cd ${name}; PGPASSWORD=${name}`)).toBe(`cd ${name}; PGPASSWORD=[secret]`);
  });

  test('masking twice changes nothing more', () => {
    const pieces = [BEGIN, END, ...LINES.slice(-3), 'postgres', 'correct horse battery', `ghp_${'a'.repeat(20)}`];
    const glue = ['\n', '\n+', ' ', '\\n', '@@ -5 +5 @@', 'x://', ':', '@', 'password=', '[secret]', 'a', ';'];
    const texts = fc.array(fc.constantFrom(...pieces, ...glue), { maxLength: 14 }).map((all) => all.join(''));
    fc.assert(
      fc.property(texts, (text) => known(known(text)) === known(text)),
      { seed: 13, numRuns: 2000 },
    );
  });

  // Work that grew with the square of the length would outlast the test.
  test.each([`${BEGIN}\n`, `${BEGIN} aB3d `, 'x://a:', ':@', '\\', 'A', ' ', '@@ a ', 'postgres ', `${LINES[0]} `])(
    'a megabyte of %j is masked',
    (piece) => {
      expect(known(`${BEGIN} x://a:${piece.repeat(1e6 / piece.length)}`)).toContain('x://a:');
    },
  );
});

test('a password with a capital is masked everywhere, unless a variable has that word', () => {
  const mask = createMask([{ DB_PASSWORD: 'Sunshine', POSTGRES_PASSWORD: 'Postgres' }]);
  expect(mask('Postgres: connect("admin", "Sunshine")')).toBe('Postgres: connect("admin", "[secret]")');
});
