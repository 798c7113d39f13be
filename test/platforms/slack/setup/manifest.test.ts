import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { slackCreateLink, slackManifest } from '../../../../src/platforms/slack/setup/manifest.ts';

test('the create link carries the whole manifest', () => {
  const link = new URL(slackCreateLink());
  expect(link.origin).toBe('https://api.slack.com');
  expect(JSON.parse(link.searchParams.get('manifest_json'))).toEqual(slackManifest());
});

const schema = process.env.SLACK_MANIFEST_SCHEMA;
if (schema) {
  test("the manifest passes Slack's schema, which SLACK_MANIFEST_SCHEMA names", () => {
    const ajv = new Ajv({ strict: false, validateFormats: false });
    const check = ajv.compile(JSON.parse(readFileSync(schema, 'utf8')));
    check(slackManifest());
    expect(check.errors).toBeNull();
    expect(check({ ...slackManifest(), unknown: true })).toBe(false);
  });
}
