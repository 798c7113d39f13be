import { expect, test } from 'vitest';
import { createMask } from '../../src/base/secrets.ts';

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
