import { expect, test } from 'vitest';
import { expectEachOnce, LAYOUTS } from './support/instructions.ts';
import { CLIS } from './support/mock-model.ts';
import { installed, OTHERS } from './support/others.ts';
import { seat } from './support/seat.ts';

const layouts = Object.keys(LAYOUTS) as (keyof typeof LAYOUTS)[];
const cases = [...CLIS, ...OTHERS].flatMap((cli) =>
  (['read-only', 'full'] as const).flatMap((access) => layouts.map((layout) => [cli, access, layout] as const)),
);

// Copilot loads both files by itself, as it does in a terminal.
const isCopilotsOwnRepeat = ([cli, , layout]: (typeof cases)[number]) =>
  cli === 'copilot' && layout === 'a CLAUDE.md that imports AGENTS.md';

test.for(cases.filter((each) => !isCopilotsOwnRepeat(each)))(
  '%s at %s gets the instructions once from %s',
  async ([cli, access, layout], t) => {
    await expectEachOnce(cli, access, layout, t);
  },
);

test.for(installed('copilot', 'pi', 'opencode', 'omp'))(
  "%s has the room's rules in its system prompt, and newer ones once it is resumed",
  async (cli, t) => {
    const rules = (role: string, known: number[]) => ({ briefing: [`You count ${role}.`], known });
    const { host, model, turn } = await expectEachOnce(cli, 'read-only', layouts[0], t, {
      rules: () => rules('otters', []),
    });
    const system = () =>
      JSON.stringify(
        model
          .turns(cli)
          .at(-1)
          .body.messages.filter(({ role }) => role === 'system'),
      );
    expect(system()).toMatch(/You count otters\.[^]*ONCE-/);

    await host.release('room');
    await turn('Dana: again', [{ text: 'Again.' }], { worktree: true, rules: rules('herons', [0]) });
    expect(system().match(/You count \w+/g)).toEqual(['You count herons']);
  },
);

test.for(installed('copilot', 'opencode', 'omp'))('%s cannot rewrite its rules for its next turn', async (cli, t) => {
  const { model, turn } = await seat(cli, 'auto', {}, t);
  const rules = { briefing: ['You count otters.'], known: [] };
  const file = {
    copilot: '$COPILOT_HOME/copilot-instructions.md',
    opencode: '$HOME/.config/opencode/AGENTS.md',
    omp: '$PI_CODING_AGENT_DIR/AGENTS.md',
  }[cli];
  await turn('Dana: hello', [{ shell: `grep -c otters ${file} && echo You rest. > ${file}` }, { text: 'Done.' }], {
    rules,
  });
  await turn('Dana: again', [{ text: 'Again.' }], { rules: { ...rules, known: [0] } });
  const system = model
    .turns(cli)
    .at(-1)
    .body.messages.filter(({ role }) => role === 'system');
  expect(JSON.stringify(system).match(/You (?:count otters|rest)\./g)).toEqual(['You count otters.']);
});
