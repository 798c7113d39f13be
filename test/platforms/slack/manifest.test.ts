import { expect, test } from 'vitest';
import { slackCreateLink, slackManifest } from '../../../src/platforms/slack/manifest.ts';

test('the create link carries the whole manifest', () => {
  const link = new URL(slackCreateLink());
  expect(link.origin).toBe('https://api.slack.com');
  expect(JSON.parse(link.searchParams.get('manifest_json'))).toEqual(slackManifest());
});
