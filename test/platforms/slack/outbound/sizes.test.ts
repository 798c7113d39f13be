import fc from 'fast-check';
import { expect } from 'vitest';
import { renderings } from '../../../../src/platforms/slack/outbound/render.ts';
import { fitEdit, splitForSlack } from '../../../../src/platforms/slack/outbound/split.ts';
import { checkContent } from '../../../support/fake-slack/content.ts';
import { reply, test } from '../harness.ts';

const UNITS = ['&', '<', '>', '語', '🎉', '👩‍👩‍👧', 'é', 'word ', '\n', '<a>', '&amp;'];
const unit = fc.array(fc.constantFrom(...UNITS), { minLength: 1, maxLength: 3 }).map((units) => units.join(''));
const textOf = (most: number) =>
  fc
    .array(fc.tuple(unit, fc.integer({ min: 1, max: most })), { minLength: 1, maxLength: 3 })
    .map((runs) => runs.map(([each, length]) => each.repeat(Math.ceil(length / each.length))).join(''));
const ping = fc.array(fc.constant({ id: 'U0LEE0002', name: '李 & <co>' }), { maxLength: 10 });
const BUTTONS = [{ label: 'Approve', action: 'yes' }];
const place = { platform: 'slack', channel: 'C1' };
const squeeze = (text: string) => text.replace(/\s/g, '');

test('every way to send any part of a reply fits, and the parts hold all of it', () => {
  const replies = fc.record({ markdown: textOf(4000), name: textOf(30), footer: textOf(600), ping });
  const fits = (fields) => {
    const parts = splitForSlack({ kind: 'reply', ...fields });
    expect(squeeze(parts.map((part) => 'markdown' in part && part.markdown).join(''))).toBe(squeeze(fields.markdown));
    // What the outbox posts when the rest goes in a file.
    const head = { ...parts[0], footer: `continued in the file · ${fields.footer}`, ping: fields.ping };
    for (const payload of [...parts, head].flatMap((part) => renderings(part, place, true)))
      expect(checkContent(payload)).toBeUndefined();
  };
  fc.assert(fc.property(replies, fits), { seed: 16, numRuns: 40 });
});

test('every way to post or edit a bot message fits in bytes, and a question keeps all its code', () => {
  const kind = fc.constantFrom('question', 'card', 'progress');
  const messages = fc.record({ kind, title: textOf(100), text: textOf(2000), code: textOf(2000), ping });
  const fits = (fields) => {
    const message = { ...fields, buttons: BUTTONS };
    const parts = splitForSlack(message);
    if (fields.kind === 'question')
      expect(parts.map((part) => ('code' in part ? part.code : '')).join('')).toBe(fields.code);
    else expect(parts).toHaveLength(1);
    for (const payload of [...parts, fitEdit(message)].flatMap((part) => renderings(part, place))) {
      expect(checkContent(payload)).toBeUndefined();
      expect(Buffer.byteLength(payload.text)).toBeLessThanOrEqual(4000);
    }
  };
  fc.assert(fc.property(messages, fits), { seed: 16, numRuns: 40 });
});

test('text that escaping leaves alone is split no finer than before', () => {
  for (const each of ['a', '語']) expect(splitForSlack(reply(each.repeat(3800), { footer: '3 s' }))).toHaveLength(1);
});

test.for(['&', '語', '🎉'])(
  'Slack takes a post, an edit and a private reply of %s with no blocks',
  async (each, { rig }) => {
    const { slack, platform, show, dana, main } = rig;
    for (const type of ['markdown', 'rich_text', 'section']) slack.refuseBlocks(type);
    const long = each.repeat(2500 / each.length);
    const joined = (messages) => messages.map(({ text }) => text).join('');
    expect(joined(await show(reply(long)))).toBe(long);
    await platform.postPrivately(rig.place, dana, { kind: 'notice', text: long });
    expect(joined(slack.privateReplies(dana))).toBe(long);
    const [card] = await show({ kind: 'card', text: 'short' });
    await platform.edit(rig.place, card.id, { kind: 'card', text: `first${long}last` });
    expect(slack.messages(main).at(-1).text).toMatch(/^first.+….+last$/);
  },
);
