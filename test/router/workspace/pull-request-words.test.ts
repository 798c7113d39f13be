import { describe, expect, test } from 'vitest';
import { descriptionOf, proposalOf } from '../../../src/router/pull-requests/proposal.ts';
import { auditOf, linesOf, mask } from '../../export/audit/support.ts';
import { lee } from '../test-room.ts';
import { PULL, PullRequestRoom } from './pull-request-room.ts';

const OPEN = 'Open pull request';
const CREDITS = { people: ['Dana'], agents: ['claude'] };

describe('the description', () => {
  const { state } = new PullRequestRoom().job();
  const describing = (summary: string, credits = CREDITS) =>
    descriptionOf(proposalOf(state, { title: 'A', summary }, credits), mask, 'https://chat.test/1');

  test('has the summary, the check, the credits and the link, and nothing else', () => {
    expect(describing('## Why\n<!-- Say why. -->\nFixes #12 in /shop/a.ts.').split('\n\n')).toEqual([
      '## Why\nFixes #12 in a.ts.',
      '---',
      'The check passed.',
      'Asked for by Dana. Written by claude in Roomful.',
      '[The conversation](https://chat.test/1)',
    ]);
  });

  test('is masked before it is escaped', () => {
    const token = `ghp_${'a'.repeat(30)}`;
    expect(describing(`hunter2-secret ${token}`, { people: [token], agents: [] })).not.toMatch(/hunter2|aaaa/);
  });

  test("keeps Roomful's own lines out of a comment or a fence that the agent leaves open", () => {
    expect(describing('<!-- a\n```\nb')).toMatch(/^<\u200B!-- a\n```\nb\n```\n\n---\n\nThe check passed/);
  });

  test.each([
    [[], 'No check is set up, so none was run.'],
    [['pre-commit'], 'The pre-commit hook passed. No check is set up, so none was run.'],
  ])('does not speak of a check where there is none, and the hooks are %j', (hooks, words) => {
    const work = { ...state.work, checkout: { ...state.work.checkout, hooks } };
    const other = { ...state, work, settings: { ...state.settings, check: undefined } };
    expect(proposalOf(other, { title: 'A', summary: '' }, CREDITS).facts[0]).toBe(words);
  });
});

describe('the audit', () => {
  const line = (what: string) => `${what}: Dana (U1) > Lee Park (U2)`;

  test('has each step of one click, and what was opened', async () => {
    const room = new PullRequestRoom().job().click(OPEN, undefined, lee).work();
    expect(await linesOf(room)).toEqual(['commit done', 'push done', 'pull-request done'].map(line));
    expect((await auditOf(room)).at(-1)).toMatchObject({
      what: 'open a pull request from roomful/r1 into main',
      detail: expect.stringContaining('The check passed.'),
      url: PULL.url,
    });
  });

  test('tells the step that failed from those that were done', async () => {
    const room = new PullRequestRoom().job().click(OPEN, undefined, lee).until('open').failTask();
    expect(await linesOf(room)).toEqual(['commit done', 'push done', 'pull-request failed'].map(line));
  });

  test.each([
    ['a stop', (room) => room.command('stop')],
    ['a change of the config', (room) => room.configure({ forge: undefined })],
  ])('has the commit that was made before %s', async (_, interrupt) => {
    const room = interrupt(new PullRequestRoom().job().click(OPEN, undefined, lee)).work();
    expect(await linesOf(room)).toEqual([line('commit done')]);
  });
});

test('an approver elsewhere gets the whole question, with the diff and the buttons that work there', () => {
  const room = new PullRequestRoom().job();
  const [{ post, view }] = room.state.questions;
  room.input({ type: 'approvers-found', post, found: { present: [], absent: [lee], removed: [] } });
  const copy = room.outboxItems.find(({ op }) => op === 'direct');
  expect(copy).toMatchObject({ evidence: { diff: {} }, view: { text: expect.stringContaining('The diff is above.') } });
  expect(copy.view.code).toBe(view.code);
  room.click(OPEN, copy.view, lee).work();
  expect(room.outboxItems.find(({ op }) => op === 'settle-direct').panel.text).toContain('opened #42');
});
